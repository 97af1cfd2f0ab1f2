// The state of the whole process: whether the driver is initialised, and its devices.
#pragma once

#include "libcuda/core/device.h"

#include <vector>

namespace heddle::cuda::driver {

/// The version of CUDA whose driver this is.
inline constexpr int version = CUDA_VERSION;

using OpenDevices = std::vector<std::unique_ptr<device::Device>>();

/// Only the first call opens the devices. If that fails it says why on stderr, and every call throws alike.
void initialise(OpenDevices* openDevices);
bool initialised();
/// Whether this process was forked after its parent called cuInit. It then has none of the devices' threads,
/// and any lock may be held for ever. As on NVIDIA's driver, its calls fail.
bool forked();

/// Empty until the driver is initialised.
std::span<const std::unique_ptr<Device>> devices();
Device& deviceAt(CUdevice ordinal);

} // namespace heddle::cuda::driver
