#include "ptx/cpu/meetings.h"

#include "ptx/cpu/cohorts.h"
#include "ptx/cpu/warp_form.h"
#include "ptx/passes/waits.h"

#include <llvm/ADT/DepthFirstIterator.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

/// A polling loop can split a warp, whose parts then read a changing word at different times.
InstructionUniformity uniformityOverTime(const Instruction& instruction) {
    const auto* load = dyn_cast<LoadInst>(&instruction);
    return load && !load->isSimple() ? InstructionUniformity::NeverUniform : uniformityInWarp(instruction);
}

/// The calls that do not have all the lanes which may yet come to any of them.
SmallVector<CallInst*> reachedApart(SmallVector<CallInst*> calls, Function& warp, Divergence& divergence) {
    df_iterator_default_set<const BasicBlock*> ahead;
    for (const CallInst* call : calls)
        for ([[maybe_unused]] const BasicBlock* block : inverse_depth_first_ext(call->getParent(), ahead)) {
        }
    Cohorts cohorts(warp, divergence, [&](const BasicBlock* block) { return ahead.contains(block); });
    erase_if(calls, [&](const CallInst* call) { return cohorts.hasAllLanes(*call->getParent()); });
    return calls;
}

} // namespace

Meetings findMeetings(Function& warp) {
    SmallVector<CallInst*> barriers = callsTo(warp, Builtin::Barrier);
    append_range(barriers, callsTo(warp, Builtin::Arrive));
    SmallVector<CallInst*> operations = warpOperationsOf(warp);
    erase_if(operations, takesWhoeverIsThere);
    if (barriers.empty() && operations.empty())
        return {};

    Divergence divergence(warp, uniformityOverTime);
    if (!reachedApart(barriers, warp, divergence).empty())
        return {false, operations};
    return {true, reachedApart(operations, warp, divergence)};
}

} // namespace heddle::ptx::cpu
