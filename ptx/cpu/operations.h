#pragma once

#include "ptx/cpu/lanes.h"

namespace heddle::ptx::cpu {

/// Takes any instruction but a phi, a terminator or a memory access. Null if it has no value.
Value* widenOperation(Lanes& lanes, const llvm::Instruction& instruction);

} // namespace heddle::ptx::cpu
