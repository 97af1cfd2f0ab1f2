#include "ptx/cpu/frame.h"
#include "ptx/cpu/warp_form.h"
#include "ptx/passes/cut.h"
#include "ptx/passes/waits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace heddle::ptx::cpu {

using namespace llvm;
using abi::Wait;
using abi::WarpState;

namespace {

/// The frame starts with a mask for each wait in the code, of the lanes that stopped there.
uint64_t stoppedAt(size_t wait) {
    return sizeof(WarpState) + wait * sizeof(abi::LaneMask);
}

/// Returns the mask from before.
Value* updateMask(IRBuilderBase& ir, uint64_t offset, Instruction::BinaryOps operation, Value* lanes) {
    Value* word = fieldOf(ir, WarpParameter, offset);
    Value* before = ir.CreateLoad(ir.getInt32Ty(), word);
    ir.CreateStore(ir.CreateBinOp(operation, before, lanes), word);
    return before;
}

/// Each way to a return gets a block of its own, which can run as soon as lanes take it. Otherwise they would
/// count as alive until the very end of the sweep, and every shuffle would wait for them.
void recordExits(Function& warp) {
    bool isWatched = !callsTo(warp, Builtin::Live).empty();
    SmallVector<BasicBlock*> exits;
    for (BasicBlock& block : warp)
        if (isa<ReturnInst>(block.getTerminator()))
            exits.push_back(&block);

    IRBuilder<> ir(warp.getContext());
    for (BasicBlock* exit : exits) {
        SmallVector<BasicBlock*> ways{exit};
        SmallSetVector<BasicBlock*, 4> sources(pred_begin(exit), pred_end(exit));
        if (isWatched && exit->size() == 1 && !sources.empty())
            for (BasicBlock* from : drop_begin(sources))
                ways.push_back(SplitBlockPredecessors(exit, from, ".early"));
        for (BasicBlock* way : ways) {
            way->getTerminator()->eraseFromParent();
            ir.SetInsertPoint(way);
            updateMask(ir, offsetof(WarpState, live), Instruction::And,
                       ir.CreateNot(callBuiltin(ir, Builtin::ActiveMask)));
            ir.CreateRetVoid();
        }
    }
}

/// Returns the block at which the lanes go on.
BasicBlock* suspend(CallInst& wait, size_t number) {
    IRBuilder<> ir(wait.getContext());
    BasicBlock* resume = cutBefore(wait, ir);
    Wait kind = kindOf(wait);
    if (kind != Wait::Turn && kind != Wait::Barrier) {
        ir.CreateStore(wait.getArgOperand(1), laneArray(ir, offsetof(WarpState, value)));
        ir.CreateStore(wait.getArgOperand(2), laneArray(ir, offsetof(WarpState, group)));
        ir.CreateStore(wait.getArgOperand(3), laneArray(ir, offsetof(WarpState, selector)));
    }
    Value* lanes = callBuiltin(ir, Builtin::ActiveMask);
    updateMask(ir, offsetof(WarpState, waiting) + static_cast<size_t>(kind) * sizeof(abi::LaneMask),
               Instruction::Or, lanes);
    updateMask(ir, stoppedAt(number), Instruction::Or, lanes);
    ir.CreateRetVoid();

    ir.SetInsertPoint(&wait);
    wait.replaceAllUsesWith(ir.CreateLoad(ir.getInt32Ty(), laneArray(ir, offsetof(WarpState, result))));
    wait.eraseFromParent();
    return resume;
}

/// Sends the lanes of a first call to the start, and those of a later one to where they stopped. The start is
/// the last successor, which LLVM's cycle analysis visits first, so that loops keep their own headers.
void dispatch(Function& warp, ArrayRef<BasicBlock*> resumes) {
    BasicBlock& entry = warp.getEntryBlock();
    BasicBlock* start = entry.getSingleSuccessor();
    auto newBlock = [&](const Twine& name) {
        return BasicBlock::Create(warp.getContext(), name, &warp, start);
    };
    entry.getTerminator()->eraseFromParent();

    IRBuilder<> ir(&start->front());
    for (size_t number = 0; number < resumes.size(); ++number)
        ir.CreateStore(ir.getInt32(0), fieldOf(ir, WarpParameter, stoppedAt(number)));

    ir.SetInsertPoint(&entry);
    BasicBlock* next = newBlock("dispatch");
    ir.CreateCondBr(ir.CreateIsNull(warp.getArg(StartParameter)), next, start);
    for (auto [number, resume] : enumerate(resumes)) {
        ir.SetInsertPoint(next);
        Value* stopped =
            updateMask(ir, stoppedAt(number), Instruction::And, ir.CreateNot(warp.getArg(ResumeParameter)));
        if (number + 1 == resumes.size()) {
            ir.CreateBr(resume);
        } else {
            next = newBlock("dispatch");
            ir.CreateCondBr(callBuiltin(ir, Builtin::InMask, {stopped}), resume, next);
        }
    }
}

} // namespace

void suspendAtWaits(Function& warp, abi::KernelResources& resources) {
    recordExits(warp);
    SmallVector<CallInst*> waits = callsTo(warp, Builtin::Wait);
    if (waits.empty())
        return;
    // The dispatch tries them in this order, and a wait within a warp is seldom taken.
    partition(waits, [](const CallInst* wait) { return kindOf(*wait) < Wait::Shuffle; });
    SmallVector<BasicBlock*> resumes;
    for (CallInst* wait : waits)
        resumes.push_back(suspend(*wait, resumes.size()));
    dispatch(warp, resumes);

    FrameLayout frame(warp, resources, waits.size() * sizeof(abi::LaneMask));
    repairCuts(warp, [&](const Value&, Type* type) { return frame.newLaneArray(type); });
}

} // namespace heddle::ptx::cpu
