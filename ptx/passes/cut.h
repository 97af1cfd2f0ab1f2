// Cutting a function at the places where a thread leaves it and comes back later.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace heddle::ptx {

/// Ends the instruction's block just before it, with no terminator, and points the builder there. Returns the
/// block that now starts with the instruction and has no predecessor.
llvm::BasicBlock* cutBefore(llvm::Instruction& instruction, llvm::IRBuilderBase& ir);

/// Splits the entry block after its allocas in the same way, so that they stay ahead of every path.
llvm::BasicBlock* cutAfterAllocas(llvm::Function& function, llvm::IRBuilderBase& ir);

/// Whether a few instructions give the value again, anywhere in its function.
bool isCheapToRecompute(const llvm::Instruction& instruction);

/// Gives a pointer that is valid everywhere, at which a value will be kept as the type.
using SlotMaker = llvm::function_ref<llvm::Value*(const llvm::Value&, llvm::Type*)>;

using ValueTest = llvm::function_ref<bool(const llvm::Value*)>;

/// Restores SSA form once the cut pieces have their new edges. A use that its definition no longer dominates
/// computes the value again if that is cheap, and otherwise loads it from a slot that the definition stores
/// to. By default a slot is an alloca. Where some values are much cheaper to keep than others, those others
/// are computed again from them.
void repairCuts(llvm::Function& function, SlotMaker newSlot = nullptr, ValueTest isCheapToKeep = nullptr);

} // namespace heddle::ptx
