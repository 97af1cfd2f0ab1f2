#pragma once

#include "ptx/abi/compiled_kernel.h"
#include "ptx/syntax/tree.h"

#include <llvm/IR/Function.h>

namespace heddle::ptx {

/// Adds a kernel, and the functions that it may call, to an empty module as per-thread IR. It fills in the
/// resources that are the same on every target. Throws Error.
llvm::Function& lowerKernel(const Outline& outline, const Function& kernel, llvm::Module& module,
                            abi::KernelResources& resources, bool checksMemory = false);

} // namespace heddle::ptx
