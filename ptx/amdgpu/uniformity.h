// Classifiers for Divergence: what is the same for all threads of a block, or of a warp.
#pragma once

#include <llvm/ADT/Uniformity.h>
#include <llvm/IR/Instruction.h>

namespace heddle::ptx::amdgpu {

llvm::InstructionUniformity uniformityInBlock(const llvm::Instruction& instruction);

llvm::InstructionUniformity uniformityInWarp(const llvm::Instruction& instruction);

/// For blocks whose width is a multiple of 32, where `threadIdx.y` and `threadIdx.x / 32` name a warp.
llvm::InstructionUniformity uniformityInAlignedWarp(const llvm::Instruction& instruction);

} // namespace heddle::ptx::amdgpu
