#pragma once

#include "device/device.h"
#include "ptx/abi/cpu.h"

#include <variant>

namespace heddle::device::cpu {

/// A worker is a multiprocessor, with the limits of compute capability 8.6.
inline constexpr uint32_t threadsPerWorker = 1536;
inline constexpr uint32_t blocksPerWorker = 16;
inline constexpr uint32_t sharedBytesPerWorker = abi::sharedWindowBytes;
inline constexpr uint32_t sharedBytesPerBlock = 99 * 1024;

class CpuKernel final : public Kernel {
public:
    using Entry = std::variant<abi::WarpEntry*, abi::Region*>;

    /// The code must last as long as `owner`.
    CpuKernel(Entry code, const abi::KernelResources& resources, std::shared_ptr<void> owner = {},
              std::string symbol = {});

    /// Throws Error (InvalidCode).
    static std::unique_ptr<CpuKernel> load(const abi::CompiledKernel& code);

    uint32_t registersPerThread() const override;
    uint32_t residentBlocks(uint32_t threadsPerBlock, uint32_t dynamicSharedBytes) const override;

    Entry entry() const { return entry_; }
    const abi::KernelResources& resources() const { return resources_; }

private:
    Entry entry_;
    abi::KernelResources resources_;
    std::shared_ptr<void> owner_;
};

} // namespace heddle::device::cpu
