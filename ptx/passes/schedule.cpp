#include "ptx/passes/schedule.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

namespace heddle::ptx {

using namespace llvm;

namespace {

Step stepHolding(const CycleInfo& cycles, const Cycle* level, const BasicBlock* block) {
    const Cycle* cycle = cycles.getCycle(block);
    if (cycle == level)
        return {block, nullptr};
    while (cycle->getParentCycle() != level)
        cycle = cycle->getParentCycle();
    return {cycle->getHeader(), cycle};
}

} // namespace

/// The one to visit first, which is scheduled last, is at the back. Returns are scheduled early.
SmallVector<const BasicBlock*> successorsOf(const Step& step) {
    SmallVector<const BasicBlock*> blocks;
    if (step.cycle) {
        SmallVector<BasicBlock*> exits;
        step.cycle->getExitBlocks(exits);
        append_range(blocks, exits);
    } else {
        append_range(blocks, successors(step.block));
    }
    auto returns = [](const BasicBlock* block) { return isa<ReturnInst>(block->getTerminator()); };
    auto ordered = to_vector(make_filter_range(blocks, returns));
    append_range(ordered, make_filter_range(blocks, std::not_fn(returns)));
    return ordered;
}

SmallVector<Step> scheduleOf(const CycleInfo& cycles, const Cycle* cycle) {
    SmallVector<Step> order;
    SmallPtrSet<const BasicBlock*, 32> seen;
    SmallVector<std::pair<Step, SmallVector<const BasicBlock*>>> path;
    auto visit = [&](const BasicBlock* block) {
        if (cycle && !cycle->contains(block))
            return;
        if (Step step = stepHolding(cycles, cycle, block); seen.insert(step.block).second)
            path.emplace_back(step, successorsOf(step));
    };

    visit(cycle ? cycle->getHeader() : &cycles.getFunction()->getEntryBlock());
    while (!path.empty()) {
        if (path.back().second.empty())
            order.push_back(path.pop_back_val().first);
        else
            visit(path.back().second.pop_back_val());
    }
    std::ranges::reverse(order);
    return order;
}

} // namespace heddle::ptx
