// What the compiler is asked for and what it gives: all that a device needs to know about it.
#pragma once

#include "ptx/abi/cpu_form.h"

#include <cstdint>
#include <string>

namespace heddle::abi {

struct Target {
    enum class Kind { Cpu, Amdgpu };

    Kind kind = Kind::Cpu;
    std::string processor;       ///< LLVM's name: `x86-64-v4`, `gfx1100`
    CpuForm form = CpuForm::Any; ///< the blocks that the code must serve; AMDGPU code serves all
    bool checksMemory = false;   ///< CPU only: see check.h

    CpuForm formFor(Dim3 block) const {
        return kind == Kind::Cpu && form != CpuForm::General ? cpuFormFor(block) : form;
    }
};

struct KernelResources {
    uint32_t argumentBytes = 0; ///< the LaunchHeader and the parameters
    /// Dynamic shared memory starts at this offset, so a block needs this much and the launch's dynamic size.
    /// An AMDGPU code object already declares this part.
    uint32_t staticSharedBytes = 0;
    /// AMDGPU only: what the code object declares beyond that, for our own use.
    uint32_t reservedSharedBytes = 0;
    uint32_t localBytes = 0; ///< per thread
    uint32_t frameBytes = 0; ///< CPU only: per warp, after its WarpState; a multiple of 64
    uint32_t services = 0;   ///< the bit of each Service that it may use
    bool polls = false;      ///< some loop may wait for another thread to write memory
    bool usesStack = false;  ///< its code holds a stack, whose size follows from the stack limit
    bool inRegions = false;  ///< CPU only: its symbol is a Region, not a WarpEntry

    uint32_t fixedSharedBytes() const { return staticSharedBytes + reservedSharedBytes; }
};

struct CompiledKernel {
    std::string symbol; ///< the kernel's name in `object`
    std::string object; ///< an ELF shared object
    KernelResources resources;
};

} // namespace heddle::abi
