// `.ftz` on f32. In PTX it belongs to an instruction, and on AMD's GPUs it is a mode of the kernel.
#pragma once

#include <llvm/IR/Module.h>

namespace heddle::ptx::amdgpu {

/// For a module as the front end left it, but with the library linked. Approximations with `.ftz` become the
/// hardware's, which always flush. If no instruction is left that keeps subnormals, as after nvcc's
/// `-use_fast_math`, the kernel runs in the mode that flushes them.
void chooseSubnormalMode(llvm::Module& module);

/// In that mode, arithmetic flushes its operands by itself. This waits until constants are known, because
/// LLVM does not always respect the mode when it folds them.
void dropFlushesOfOperands(llvm::Function& kernel);

} // namespace heddle::ptx::amdgpu
