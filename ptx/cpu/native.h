// Instructions that x86 has and LLVM's portable IR lacks. In the warp form, each is a call of a function
// without a body.
#pragma once

#include "ptx/cpu/lanes.h"

namespace heddle::ptx::cpu {

/// Takes over from the library, and so must come before it is linked.
void useNativeFunctions(llvm::Module& module, Level level);
/// Estimates approximate reciprocal roots, instead of dividing by a root.
void useNativeEstimates(llvm::Function& kernel, Level level);

/// Null unless the call is one of those. A scalar goes through the same code, so that it rounds alike.
Value* widenNative(Lanes& lanes, const llvm::CallInst& call, llvm::ArrayRef<Value*> operands);

} // namespace heddle::ptx::cpu
