#pragma once

#include "ptx/passes/divergence.h"

namespace heddle::ptx::cpu {

/// Which blocks the sweep runs with the same lanes. A cohort is a set of lanes that moves as one: it passes a
/// uniform branch whole, and forms again where the sides of a varying branch join. It is named by its leader,
/// the first block that it runs.
class Cohorts {
public:
    using Filter = llvm::function_ref<bool(const llvm::BasicBlock*)>;

    /// Lanes that go to a block that does not matter are forgotten, as if they had never been there. Nothing
    /// that follows such a block may matter.
    Cohorts(llvm::Function& function, Divergence& divergence, Filter matters = nullptr);

    const llvm::BasicBlock& leaderOf(const llvm::BasicBlock& block) const;
    bool hasAllLanes(const llvm::BasicBlock& block) const { return leaderOf(block).isEntryBlock(); }

    /// The earlier block whose lanes all come to this one, and no others. Null if there is none.
    const llvm::BasicBlock* sourceOf(const llvm::BasicBlock& block) const { return sources_.lookup(&block); }
    /// Whether lanes that take this edge find no others at its end.
    bool arrivesAlone(const llvm::BasicBlock& from, const llvm::BasicBlock& to) const;

    /// Whether the lanes that enter the cycle all run the same number of rounds, and leave the same way.
    bool staysTogether(const llvm::Cycle& cycle) const { return together_.contains(&cycle); }
    /// Whether some lanes may have left a cycle around `from` for `to`, while others run `from` again.
    bool lanesWaitBetween(const llvm::BasicBlock& from, const llvm::BasicBlock& to) const;

    const llvm::DominatorTree& dominators() const { return dominators_; }

private:
    struct Node;

    std::vector<Node> graphOf(const llvm::Cycle* level, Divergence& divergence, Filter matters);
    void analyse(const llvm::Cycle* level, Divergence& divergence, Filter matters);

    const llvm::CycleInfo& cycles_;
    llvm::DominatorTree dominators_;
    llvm::DenseMap<const llvm::BasicBlock*, const llvm::BasicBlock*> leaders_, sources_;
    llvm::DenseSet<const llvm::BasicBlock*> oneEdge_;
    llvm::DenseSet<const llvm::Cycle*> together_;
};

} // namespace heddle::ptx::cpu
