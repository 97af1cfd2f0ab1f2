// The sweep. Each block of the warp form has a mask of the lanes that are pending at it. A warp visits the
// blocks in one fixed order and skips the empty ones; a branch divides its mask among its successors, and
// lanes meet again at the first block that they share. This needs no structure in the control flow.
// Where there is some, the cohorts tell a block's mask beforehand, and its bookkeeping folds away.
#include "ptx/cpu/widen.h"

#include "ptx/cpu/memory.h"
#include "ptx/cpu/operations.h"
#include "ptx/cpu/warp_form.h"
#include "ptx/passes/schedule.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

/// The mask, given that it is not zero.
Value* whenNotEmpty(Value* mask) {
    using namespace PatternMatch;
    Value* lanes = nullptr;
    while (match(mask, m_Select(m_Value(), m_Value(lanes), m_Zero())) ||
           match(mask, m_Select(m_Value(), m_Zero(), m_Value(lanes))))
        mask = lanes;
    return mask;
}

class Sweep {
public:
    Sweep(Function& warp, Function& widened, Start start, const Circumstances& circumstances)
        : lanes_(warp, widened, circumstances), divergence_(lanes_.divergence), cohorts_(lanes_.cohorts),
          ir_(lanes_.ir) {
        Value* mask = widened.getArg(StartParameter);
        if (start == Start::GivenOrResumed)
            mask = ir_.CreateOr(mask, widened.getArg(ResumeParameter));
        masks_[&warp.getEntryBlock()] = start == Start::AllLanes ? ir_.getInt32(~0U) : mask;
        if (!warp.getReturnType()->isVoidTy())
            result_ = lanes_.newSlot(Constant::getNullValue(warp.getReturnType()), nullptr, "result");
    }

    void run() {
        emitSteps(nullptr);
        ir_.CreateRet(result_ ? lanes_.load(result_) : nullptr);
        lanes_.promoteSlots();
    }

private:
    /// What edges leave for a block: the lanes, and their values for its phis.
    struct Inbox {
        AllocaInst* pending = nullptr;
        SmallVector<AllocaInst*> phis;
        ConstantInt* known = nullptr; ///< the lanes, if any come, where the one edge here says so
        bool written = false;         ///< by an edge, since the block last ran
    };

    Inbox& inboxOf(const BasicBlock& block) {
        Inbox& inbox = inboxes_[&block];
        if (inbox.pending)
            return inbox;
        // A header's inbox fills during one round for the next.
        const Cycle* cycle = divergence_.cycles().getCycle(&block);
        if (cycle && cycle->getHeader() == &block)
            cycle = cycle->getParentCycle();
        inbox.pending = lanes_.newSlot(ir_.getInt32(0), cycle, "pending." + block.getName());
        for (const PHINode& phi : block.phis()) {
            Type* type = divergence_.varies(phi) ? Lanes::vectorOf(phi.getType()) : phi.getType();
            inbox.phis.push_back(lanes_.newSlot(UndefValue::get(type), cycle, phi.getName()));
        }
        return inbox;
    }

    /// Where a block is skipped, so is all that it dominates. Each guard therefore stays open as long as it
    /// can.
    void emitSteps(const Cycle* cycle) {
        struct Guard {
            const BasicBlock* block;
            BasicBlock* past; ///< null if the block is sure to run
        };
        SmallVector<Guard> guards;
        auto closeGuard = [&] {
            Guard guard = guards.pop_back_val();
            masks_.erase(guard.block);
            if (guard.past)
                continueAt(guard.past);
        };
        SmallVector<Step> steps = scheduleOf(divergence_.cycles(), cycle);
        bool firstRuns = !cycle || cycle->isReducible();
        if (firstRuns)
            emitBlock(*steps.front().block);
        for (const Step& step : drop_begin(steps, firstRuns)) {
            while (!guards.empty() && !cohorts_.dominators().dominates(guards.back().block, step.block))
                closeGuard();
            bool isSure = cohorts_.sourceOf(*step.block) ==
                          (guards.empty() ? steps.front().block : guards.back().block);
            guards.push_back({step.block, isSure ? nullptr : skipUnlessPending(step)});
            if (step.cycle)
                emitCycle(*step.cycle);
            else
                emitBlock(*step.block);
            // A cycle with several entries can run without its header.
            if (step.cycle && !step.cycle->isReducible())
                closeGuard();
        }
        while (!guards.empty())
            closeGuard();
    }

    /// Returns the block to skip to.
    BasicBlock* skipUnlessPending(const Step& step) {
        BasicBlock* run = lanes_.newBlock(step.block->getName());
        BasicBlock* past = lanes_.newBlock("past." + step.block->getName());
        ir_.CreateCondBr(ir_.CreateIsNotNull(pendingAt(step)), run, past);
        ir_.SetInsertPoint(run);
        return past;
    }

    Value* maskOf(const BasicBlock& block) {
        Value* mask = masks_.lookup(&block);
        if (!mask)
            mask = masks_.lookup(&cohorts_.leaderOf(block));
        if (!mask)
            mask = inboxOf(block).known;
        return masks_[&block] = mask ? mask : lanes_.load(inboxOf(block).pending);
    }

    Value* pendingAt(const Step& step) {
        Value* lanes = lanes_.load(inboxOf(*step.block).pending);
        if (step.cycle)
            for (const BasicBlock* entry : drop_begin(step.cycle->getEntries()))
                lanes = ir_.CreateOr(lanes, lanes_.load(inboxOf(*entry).pending));
        return lanes;
    }

    void continueAt(BasicBlock* block) {
        block->moveAfter(ir_.GetInsertBlock());
        ir_.CreateBr(block);
        ir_.SetInsertPoint(block);
    }

    void emitCycle(const Cycle& cycle) {
        AllocaInst* pending = inboxOf(*cycle.getHeader()).pending;
        if (cohorts_.staysTogether(cycle))
            maskOf(*cycle.getHeader());

        BasicBlock* round = lanes_.newBlock("round");
        continueAt(round);
        emitSteps(&cycle);
        lanes_.endRound(cycle);
        BasicBlock* after = lanes_.newBlock("rounds.done");
        ir_.CreateCondBr(ir_.CreateIsNotNull(lanes_.load(pending)), round, after);
        ir_.SetInsertPoint(after);
    }

    void emitBlock(const BasicBlock& block) {
        Inbox& inbox = inboxOf(block);
        lanes_.enter(block, maskOf(block));
        ir_.CreateStore(ir_.getInt32(0), inbox.pending);
        inbox.written = false;
        for (auto [phi, slot] : zip_equal(block.phis(), inbox.phis))
            lanes_.define(phi, lanes_.load(slot));

        MemoryWidener memory(lanes_);
        for (const Instruction& instruction :
             make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator()))
            if (isAccess(instruction))
                memory.widen(instruction);
            else if (Value* widened = widenOperation(lanes_, instruction))
                lanes_.define(instruction, widened);
        if (result_ && isa<ReturnInst>(block.getTerminator()))
            ir_.CreateStore(
                ir_.CreateOr(lanes_.load(result_), lanes_.scalar(block.getTerminator()->getOperand(0))),
                result_);
        for (auto [successor, lanes] : divideMask(*block.getTerminator()))
            emitEdge(block, *successor, lanes);
        lanes_.leave();
    }

    SmallMapVector<const BasicBlock*, Value*, 2> divideMask(const Instruction& terminator) {
        SmallMapVector<const BasicBlock*, Value*, 2> shares;
        auto give = [&](const BasicBlock* successor, Value* lanes) {
            Value*& share = shares[successor];
            share = share ? ir_.CreateOr(share, lanes) : lanes;
        };

        Value* rest = lanes_.mask();
        if (const auto* branch = dyn_cast<BranchInst>(&terminator)) {
            for (unsigned side = 0; side < branch->getNumSuccessors(); ++side)
                give(branch->getSuccessor(side),
                     branch->isConditional() ? lanes_.lanesWhere(branch->getOperandUse(0), side == 0, rest)
                                             : rest);
        } else if (const auto* choice = dyn_cast<SwitchInst>(&terminator)) {
            Value* value = lanes_.operand(choice->getOperandUse(0));
            for (const auto& option : choice->cases()) {
                Value* fits = ir_.CreateICmpEQ(
                    value, ConstantInt::get(value->getType(), option.getCaseValue()->getValue()));
                Value* lanes = fits->getType()->isVectorTy()
                                   ? ir_.CreateAnd(lanes_.mask(), lanes_.toMask(fits))
                                   : ir_.CreateSelect(fits, lanes_.mask(), ir_.getInt32(0));
                give(option.getCaseSuccessor(), lanes);
                rest = ir_.CreateXor(rest, lanes);
            }
            give(choice->getDefaultDest(), rest);
        }
        return shares;
    }

    void emitEdge(const BasicBlock& from, const BasicBlock& to, Value* lanes) {
        Inbox& inbox = inboxOf(to);
        ir_.CreateStore(ir_.CreateOr(lanes_.load(inbox.pending), lanes), inbox.pending);
        bool lanesWait = cohorts_.lanesWaitBetween(from, to);
        if (auto* known = dyn_cast<ConstantInt>(whenNotEmpty(lanes));
            known && !known->isZero() && !lanesWait && to.getUniquePredecessor())
            inbox.known = known;
        bool othersMayWait =
            (std::exchange(inbox.written, true) || lanesWait) && !cohorts_.arrivesAlone(from, to);
        for (auto [phi, slot] : zip_equal(to.phis(), inbox.phis)) {
            const Value* incoming = phi.getIncomingValueForBlock(&from);
            Value* value = divergence_.varies(phi) ? lanes_.vector(incoming) : lanes_.scalar(incoming);
            ir_.CreateStore(othersMayWait ? lanes_.blend(lanes, value, lanes_.load(slot)) : value, slot);
        }
    }

    Lanes lanes_;
    Divergence& divergence_;
    const Cohorts& cohorts_;
    IRBuilder<>& ir_;
    DenseMap<const BasicBlock*, Inbox> inboxes_;
    DenseMap<const BasicBlock*, Value*> masks_; ///< of the blocks that are sure to have run
    AllocaInst* result_ = nullptr;
};

} // namespace

Function& widen(Function& warp, Start start, const Circumstances& circumstances) {
    Function& widened =
        *Function::Create(warp.getFunctionType(), Function::InternalLinkage, "", warp.getParent());
    widened.setDoesNotThrow();
    Sweep(warp, widened, start, circumstances).run();
    return widened;
}

} // namespace heddle::ptx::cpu
