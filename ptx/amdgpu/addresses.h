#pragma once

#include <llvm/IR/Function.h>

namespace heddle::ptx::amdgpu {

/// PTX computes addresses as integers, which hides from LLVM what they point to. This follows them back. A
/// generic access whose window is known gets that window's instructions, and an access to a local variable
/// names the variable, so that a small array can live in registers.
void recoverAddresses(llvm::Function& kernel);

/// A volatile access of 16 bytes must be one instruction, because programs publish a flag and a value with
/// it. LLVM splits an integer of that size, but not a vector.
void keepWideAccessesWhole(llvm::Function& kernel);

} // namespace heddle::ptx::amdgpu
