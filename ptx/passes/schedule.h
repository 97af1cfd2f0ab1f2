#pragma once

#include <llvm/Analysis/CycleAnalysis.h>

namespace heddle::ptx {

/// A block, or a whole cycle by its header.
struct Step {
    const llvm::BasicBlock* block;
    const llvm::Cycle* cycle; ///< null for a single block
};

/// The blocks to which lanes can go from a step.
llvm::SmallVector<const llvm::BasicBlock*> successorsOf(const Step& step);

/// The order in which a warp visits what lies directly in a cycle, or at the function's top level if the
/// cycle is null. Every edge goes forward, except those back to the cycle's header, which comes first.
llvm::SmallVector<Step> scheduleOf(const llvm::CycleInfo& cycles, const llvm::Cycle* cycle);

} // namespace heddle::ptx
