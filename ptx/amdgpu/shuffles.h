#pragma once

#include "ptx/abi/amdgpu.h"

#include <llvm/IR/IRBuilder.h>

namespace heddle::ptx::amdgpu {

/// A shuffle that needs no address, if its source depends only on Builtin::Lane and the GPU has an
/// instruction for that pattern. Otherwise null.
llvm::Value* emitFixedShuffle(llvm::IRBuilderBase& ir, llvm::Value* value, llvm::Value* source,
                              const abi::Amdgpu& gpu);

} // namespace heddle::ptx::amdgpu
