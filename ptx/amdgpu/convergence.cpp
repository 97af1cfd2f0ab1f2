#include "ptx/amdgpu/convergence.h"

#include "ptx/amdgpu/uniformity.h"
#include "ptx/ir/builtins.h"
#include "ptx/ir/warp_function.h"
#include "ptx/passes/cut.h"
#include "ptx/passes/divergence.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;

namespace {

bool isBarrier(const Instruction& instruction) {
    return builtinOf(instruction) == Builtin::Barrier;
}

bool mayWriteShared(const Instruction& instruction) {
    if (isWarpCall(instruction))
        return instruction.getType()->isVoidTy();
    if (!isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction))
        return false;
    unsigned to =
        instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0)->getType()->getPointerAddressSpace();
    return to == space::shared || to == space::generic;
}

/// What threads can meet on one side of a branch, up to the first barrier or the place where all sides join.
struct Side {
    SmallSetVector<const BasicBlock*, 8> blocks;
    SmallSetVector<const Instruction*, 2> barriers;
    SmallSetVector<const Instruction*, 4> warpOperations;
    bool writesShared = false;

    Side(const BasicBlock* start, const BasicBlock* join) {
        if (start != join)
            blocks.insert(start);
        for (size_t i = 0; i < blocks.size(); ++i) // NOLINT(modernize-loop-convert): it grows
            if (scan(*blocks[i]))
                for (const BasicBlock* next : successors(blocks[i]))
                    if (next != join)
                        blocks.insert(next);
    }

    /// False if the block has a barrier.
    bool scan(const BasicBlock& block) {
        auto barrier = find_if(block, isBarrier);
        for (const Instruction& instruction : make_range(block.begin(), barrier)) {
            if (isWarpOperation(instruction))
                warpOperations.insert(&instruction);
            writesShared |= mayWriteShared(instruction);
        }
        if (barrier != block.end())
            barriers.insert(&*barrier);
        return barrier == block.end();
    }
};

/// Threads that leave for good are no matter. The others must all come to one barrier, in one round of any
/// loop.
bool barriersAgree(const BasicBlock& /*branch*/, ArrayRef<Side> sides, const BasicBlock* join,
                   const CycleInfo& cycles) {
    SmallSetVector<const Instruction*, 2> barriers;
    for (const Side& side : sides)
        barriers.insert_range(side.barriers);
    if (barriers.empty())
        return true;

    Side after(join, nullptr);
    if (!after.barriers.empty())
        return false;
    if (count_if(sides, [](const Side& side) { return !side.barriers.empty(); }) == 1)
        // What the others write before they exit must be there when the barrier opens.
        return !after.writesShared &&
               none_of(sides, [](const Side& side) { return side.barriers.empty() && side.writesShared; });
    const Cycle* cycle = cycles.getCycle(barriers.front()->getParent());
    return barriers.size() == 1 && (!cycle || none_of(sides, [&](const Side& side) {
               return side.blocks.contains(cycle->getHeader());
           }));
}

bool couldBePartners(const Instruction* one, const Instruction* other) {
    const auto* a = cast<CallInst>(one);
    const auto* b = cast<CallInst>(other);
    const Value* membersOfA = membersOf(*a);
    const Value* membersOfB = membersOf(*b);
    if (builtinOf(*membersOfA) == Builtin::ActiveMask || builtinOf(*membersOfB) == Builtin::ActiveMask)
        return false;
    return a->getCalledFunction() == b->getCalledFunction() &&
           (membersOfA == membersOfB || !isa<Constant>(membersOfA) || !isa<Constant>(membersOfB));
}

/// Looks for `if (c) { __syncwarp(); } else { __syncwarp(); }` and its like.
bool warpOperationsAgree(const Side& left, const Side& right) {
    auto onlyOn = [](const Side& side, const Side& other) {
        return make_filter_range(side.warpOperations, [&](const Instruction* call) {
            return !other.warpOperations.contains(call);
        });
    };
    return none_of(onlyOn(left, right), [&](const Instruction* one) {
        return any_of(onlyOn(right, left),
                      [&](const Instruction* other) { return couldBePartners(one, other); });
    });
}

/// Looks for `for (...) { if (c) continue; __syncwarp(); }`, where lanes that skip a warp operation may come
/// to it a round later. They cannot if `c` never changes, or if a barrier lies on their way. Members that are
/// worked out in the loop are taken to be those of that round.
bool roundsAgree(const BasicBlock& branch, ArrayRef<Side> sides, const BasicBlock* join,
                 const CycleInfo& cycles) {
    const Cycle* loop = cycles.getCycle(&branch);
    while (loop && loop->getParentCycle())
        loop = loop->getParentCycle();
    auto changes = [&](const Value* value) {
        const auto* instruction = dyn_cast<Instruction>(value);
        return instruction && loop->contains(instruction->getParent()) && !isCheapToRecompute(*instruction);
    };
    if (!loop || !join || !loop->contains(join) || !changes(branch.getTerminator()->getOperand(0)) ||
        all_of(sides, [](const Side& side) { return side.warpOperations.empty(); }))
        return true;

    Side after(join, nullptr);
    return none_of(sides, [&](const Side& side) {
        return any_of(side.warpOperations, [&](const Instruction* call) {
            return after.warpOperations.contains(call) && !changes(membersOf(*call));
        });
    });
}

using BranchTest = bool (*)(const BasicBlock& branch, ArrayRef<Side> sides, const BasicBlock* join,
                            const CycleInfo& cycles);

bool allDivergentBranches(Function& kernel, Divergence::Classifier group, BranchTest test) {
    Divergence divergence(kernel, group);
    PostDominatorTree postDominators(kernel);
    return all_of(kernel, [&](const BasicBlock& block) {
        if (!divergence.branchVaries(block))
            return true;
        const BasicBlock* join = postDominators.getNode(&block)->getIDom()->getBlock();
        SmallVector<Side, 2> sides;
        for (const BasicBlock* start :
             SmallSetVector<const BasicBlock*, 2>(succ_begin(&block), succ_end(&block)))
            sides.emplace_back(start, join);
        return test(block, sides, join, divergence.cycles());
    });
}

bool membersStayTogether(const BasicBlock& branch, ArrayRef<Side> sides, const BasicBlock* join,
                         const CycleInfo& cycles) {
    for (auto [index, side] : enumerate(sides))
        for (const Side& other : sides.take_front(index))
            if (!warpOperationsAgree(side, other))
                return false;
    return roundsAgree(branch, sides, join, cycles);
}

} // namespace

LockStep testLockStep(Function& kernel) {
    LockStep verdict;
    SmallVector<CallInst*> barriers = callsTo(kernel, Builtin::Barrier);
    verdict.suitsBarriers =
        callsTo(kernel, Builtin::Arrive).empty() && all_of(make_pointee_range(barriers), isBlockBarrier) &&
        (barriers.empty() || allDivergentBranches(kernel, uniformityInBlock, barriersAgree));
    verdict.suitsWarpOperations = none_of(instructions(kernel), isWarpOperation) ||
                                  allDivergentBranches(kernel, uniformityInWarp, membersStayTogether);
    verdict.suitsAlignedWarps = verdict.suitsWarpOperations ||
                                allDivergentBranches(kernel, uniformityInAlignedWarp, membersStayTogether);
    return verdict;
}

} // namespace heddle::ptx::amdgpu
