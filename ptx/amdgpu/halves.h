#pragma once

#include <llvm/IR/Module.h>

namespace heddle::ptx::amdgpu {

/// Gives f16 and f16x2 the hardware's instructions, in a module as the front end left it.
void useNativeHalves(llvm::Module& module);

} // namespace heddle::ptx::amdgpu
