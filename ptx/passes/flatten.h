#pragma once

#include <llvm/IR/Function.h>

namespace heddle::ptx {

/// Throws Error, without inlining anything, if the kernel would be far too large. Nearer to the limit only
/// flatten() can tell, because it simplifies as it goes.
void checkInlinedSize(llvm::Function& kernel);

/// Inlines all that the kernel calls, except library functions marked `noinline`, and turns Exit into a
/// return. With one function left, a barrier or a lock inside a callee needs nothing special on any target.
/// Recursion and `alloca` each get a stack of `stackBytes` in local memory. Throws Error if the kernel grows
/// too large. Returns whether the kernel has either stack.
bool flatten(llvm::Function& kernel, uint32_t stackBytes);

} // namespace heddle::ptx
