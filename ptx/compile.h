// Compiles PTX. The work happens in a worker process, so that LLVM stays out of the caller's.
// All of these may be called from several threads at once, and throw Error. Work that takes long shows its
// progress on a terminal.
#pragma once

#include "ptx/abi/compiled_kernel.h"
#include "ptx/error.h"
#include "ptx/module.h"

#include <filesystem>

namespace heddle::ptx {

/// CUDA's default for CU_LIMIT_STACK_SIZE.
inline constexpr uint32_t defaultStackLimit = 1024;

/// One kernel and the functions that it calls, from the disk cache if it is there. The stack limit matters
/// only to a kernel that turns out to use a stack.
abi::CompiledKernel compileKernel(const Module& module, const Kernel& kernel, const abi::Target& target,
                                  uint32_t stackLimit = defaultStackLimit);

struct Precompiled {
    std::filesystem::path entry; ///< in the cache, unless that is full or cannot be written
    bool isNew;
};

/// Fills the disk cache with all that launches of the kernel are likely to ask it for.
std::vector<Precompiled> precompileKernel(const Module& module, const Kernel& kernel,
                                          const abi::Target& target);

/// Whether there is a disk cache. If its folder is unfit, the first use says why on stderr.
bool keepsKernels();

/// For each kernel of the module, why no target can compile it, or nothing. It is much faster than compiling.
std::vector<std::optional<Error>> checkKernels(const Module& module);

/// All kernels of the module, as one ELF shared object.
std::string compileModule(const Module& module, const abi::Target& target);

} // namespace heddle::ptx
