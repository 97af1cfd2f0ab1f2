#pragma once

#include "libcuda/core/module.h"

namespace heddle::cuda {

struct LaunchShape {
    abi::Dim3 grid, block;
    uint32_t dynamicSharedBytes = 0;
    bool cooperative = false;
};

/// Checks a launch and submits it. `arguments` and `extra` are cuLaunchKernel's `kernelParams` and `extra`.
/// Once the kernel is compiled, this takes nothing from the heap. The attributes matter only to a capture.
void launch(Stream& stream, Function& function, const LaunchShape& shape, void** arguments, void** extra,
            std::span<const CUlaunchAttribute> attributes = {});

/// Each launch has a greater abi::LaunchHeader::gridId than those that were made before it.
uint64_t latestGridId();

// The steps of a launch, for one that is kept for later.

void checkShape(const Function& function, const LaunchShape& shape);
std::vector<std::byte> parametersOf(const Function& function, void** arguments, void** extra);
KernelLaunch launchOf(Function& function, const LaunchShape& shape, std::span<const std::byte> parameters);

} // namespace heddle::cuda
