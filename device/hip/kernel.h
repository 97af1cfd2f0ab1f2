#pragma once

#include "device/hip/gpu.h"

namespace heddle::device::hip {

/// A code object with one kernel.
class HipKernel final : public Kernel {
public:
    /// `sharedLimit` is the most shared memory that a block can have.
    HipKernel(const Gpu& gpu, abi::CompiledKernel code, uint32_t sharedLimit);

    uint32_t registersPerThread() const override { return registers_; }
    uint32_t residentBlocks(uint32_t threadsPerBlock, uint32_t dynamicSharedBytes) const override;

    /// Whether a block of this size can run at all. HIP does not add the two kinds of shared memory up.
    bool fits(uint32_t threadsPerBlock, uint32_t dynamicSharedBytes) const {
        return threadsPerBlock <= maxThreads_ && sharedBytes(dynamicSharedBytes) <= sharedLimit_;
    }
    FunctionHandle function(abi::Dim3 block) const {
        return block.x % abi::warpSize == 0 ? aligned_ : ragged_;
    }
    const abi::KernelResources& resources() const { return code_.resources; }

private:
    struct Unload {
        const Library* library;
        void operator()(ModuleHandle module) const { library->hipModuleUnload.attempt(module); }
    };

    uint64_t sharedBytes(uint32_t dynamicBytes) const {
        return uint64_t{code_.resources.fixedSharedBytes()} + dynamicBytes;
    }

    const Gpu& gpu_;
    abi::CompiledKernel code_; ///< HIP keeps pointing into the object
    std::unique_ptr<OpaqueModule, Unload> module_;
    FunctionHandle aligned_ = nullptr;
    FunctionHandle ragged_ = nullptr; ///< the same, unless the kernel has a second entry point
    uint32_t sharedLimit_;
    uint32_t maxThreads_ = 0;
    uint32_t registers_ = 0;
};

} // namespace heddle::device::hip
