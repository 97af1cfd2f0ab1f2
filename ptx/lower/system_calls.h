// The functions that a module only declares, and that the driver provides: vprintf, malloc and their like.
#pragma once

#include "ptx/syntax/tree.h"

#include <llvm/IR/Function.h>

namespace heddle::ptx {

bool isSystemCall(const Function& function);

/// Gives `lowered`, which is as Program::functionFor describes, its body. Returns the abi::Service bits that
/// it needs. Throws Error if the module declares the function wrongly.
uint32_t defineSystemCall(const Function& function, llvm::Function& lowered, bool checksMemory);

/// Whether it is an entry of NVIDIA's device runtime that serves dynamic parallelism.
bool isDynamicParallelism(const Function& function);

} // namespace heddle::ptx
