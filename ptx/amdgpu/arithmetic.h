// Arithmetic that the front end spells out for any target, and that AMD's GPUs have instructions for.
#pragma once

#include "ptx/abi/amdgpu.h"

#include <llvm/IR/Module.h>

namespace heddle::ptx::amdgpu {

/// Replaces calls to the device library. It must come before linkLibrary.
void useNativeFunctions(llvm::Module& module, const abi::Amdgpu& gpu);

/// Replaces operations for which LLVM would pick long or wrong code.
void useNativeOperations(llvm::Function& kernel);

} // namespace heddle::ptx::amdgpu
