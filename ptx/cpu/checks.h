// The kernel's side of ptx/abi/check.h.
#pragma once

#include "ptx/cpu/warp_form.h"

namespace heddle::ptx::cpu {

/// Replaces each Builtin::Check of a warp form. Lanes pass or ask as a warp, so their masks stay as they
/// were.
void lowerChecks(llvm::Function& warp, abi::KernelResources& resources);
/// Defines the function through which they ask, once the warp forms are widened.
void connectChecks(llvm::Module& module, const abi::KernelResources& resources);

} // namespace heddle::ptx::cpu
