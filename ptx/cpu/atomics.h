#pragma once

#include "ptx/cpu/address.h"

namespace heddle::ptx::cpu {

/// Widens an atomicrmw or a cmpxchg, and gives the values from before. Null if nothing uses them.
Value* widenUpdate(Lanes& lanes, const llvm::Instruction& update);

} // namespace heddle::ptx::cpu
