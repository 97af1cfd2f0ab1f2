#include "ptx/passes/waits.h"

#include "ptx/ir/builtins.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace heddle::ptx {

using namespace llvm;
using abi::Wait;

namespace {

constexpr unsigned roundsPerTurn = 8;

Value* emitWait(IRBuilderBase& ir, Wait kind, Value* value = nullptr, Value* group = nullptr,
                Value* selector = nullptr) {
    auto orZero = [&](Value* operand) {
        return operand ? ir.CreateZExt(operand, ir.getInt32Ty()) : ir.getInt32(0);
    };
    return callBuiltin(
        ir, Builtin::Wait,
        {ir.getInt32(static_cast<unsigned>(kind)), orZero(value), orZero(group), orZero(selector)});
}

void takeTurns(Function& kernel, ArrayRef<BackEdge> edges) {
    IRBuilder<> ir(&kernel.getEntryBlock().front());
    AllocaInst* rounds = ir.CreateAlloca(ir.getInt32Ty(), nullptr, "rounds");
    ir.CreateStore(ir.getInt32(0), rounds);
    for (const BackEdge& edge : edges) {
        Instruction* jump = SplitBlockPredecessors(edge.to, edge.from, ".again")->getTerminator();
        ir.SetInsertPoint(jump);
        Value* count = ir.CreateAdd(ir.CreateLoad(ir.getInt32Ty(), rounds), ir.getInt32(1));
        ir.CreateStore(count, rounds);
        Value* isUp = ir.CreateIsNull(ir.CreateAnd(count, roundsPerTurn - 1));
        ir.SetInsertPoint(SplitBlockAndInsertIfThen(isUp, jump, false));
        emitWait(ir, Wait::Turn);
    }
    DominatorTree dominators(kernel);
    PromoteMemToReg(rounds, dominators);
}

void meetIfApart(CallInst& call, Wait kind) {
    if (takesWhoeverIsThere(&call))
        return;
    Value* members = membersOf(call);

    IRBuilder<> ir(&call);
    Value* elsewhere =
        ir.CreateAnd(callBuiltin(ir, Builtin::Live), ir.CreateNot(callBuiltin(ir, Builtin::ActiveMask)));
    Instruction* together = nullptr;
    Instruction* apart = nullptr;
    SplitBlockAndInsertIfThenElse(ir.CreateIsNull(ir.CreateAnd(members, elsewhere)), &call, &together,
                                  &apart);
    together->getParent()->setName("together");
    apart->getParent()->setName("apart");

    ir.SetInsertPoint(&call);
    PHINode* result = ir.CreatePHI(ir.getInt32Ty(), 2);
    call.replaceAllUsesWith(result);
    call.moveBefore(together->getIterator());
    result->addIncoming(&call, together->getParent());
    ir.SetInsertPoint(apart);
    Value* source = kind == Wait::Shuffle ? call.getArgOperand(1) : nullptr;
    result->addIncoming(emitWait(ir, kind, call.getArgOperand(0), members, source), apart->getParent());
}

/// The shuffles and ballots that lanes can reach from these places, before a barrier gathers their warp
/// again.
SmallVector<CallInst*> warpOperationsFrom(SetVector<Instruction*> places) {
    SmallVector<CallInst*> found;
    for (size_t i = 0; i < places.size(); ++i) {
        Instruction* instruction = places[i];
        if (isWarpOperation(*instruction))
            found.push_back(cast<CallInst>(instruction));
        if (instruction->isTerminator())
            for (BasicBlock* next : successors(instruction))
                places.insert(&next->front());
        else if (builtinOf(*instruction) != Builtin::Barrier)
            places.insert(instruction->getNextNode());
    }
    return found;
}

} // namespace

bool takesWhoeverIsThere(const CallInst* operation) {
    const Value* members = membersOf(*operation);
    return builtinOf(*members) == Builtin::ActiveMask &&
           cast<Instruction>(members)->getParent() == operation->getParent();
}

SmallVector<CallInst*> warpOperationsOf(Function& kernel) {
    SmallVector<CallInst*> calls = callsTo(kernel, Builtin::Shuffle);
    append_range(calls, callsTo(kernel, Builtin::Ballot));
    return calls;
}

void insertWaits(Function& kernel, ArrayRef<BackEdge> pollingEdges, ArrayRef<CallInst*> separated) {
    SetVector<Instruction*> partings(separated.begin(), separated.end());
    for (const BackEdge& edge : pollingEdges)
        partings.insert(&edge.to->front());
    SmallVector<CallInst*> mayBeApart = warpOperationsFrom(std::move(partings));
    if (!pollingEdges.empty())
        takeTurns(kernel, pollingEdges);

    lowerBuiltin(kernel, Builtin::Barrier, [](IRBuilderBase& ir, CallInst& call) {
        Value* barrier = call.getArgOperand(0);
        bool counts = !call.use_empty() || call.getArgOperand(2) != ir.getFalse();
        if (barrier == ir.getInt32(0) && isBlockBarrier(call) && !counts)
            return emitWait(ir, Wait::Barrier);
        return emitWait(ir, Wait::NamedBarrier, call.getArgOperand(2), call.getArgOperand(1), barrier);
    });
    lowerBuiltin(kernel, Builtin::Arrive, [](IRBuilderBase& ir, CallInst& call) {
        emitWait(ir, Wait::Arrival, nullptr, call.getArgOperand(1), call.getArgOperand(0));
        return nullptr;
    });
    for (CallInst* call : mayBeApart)
        meetIfApart(*call, builtinOf(*call) == Builtin::Shuffle ? Wait::Shuffle : Wait::Ballot);
}

} // namespace heddle::ptx
