#include "ptx/cpu/regions.h"

#include "ptx/cpu/cohorts.h"
#include "ptx/cpu/frame.h"
#include "ptx/passes/cut.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

using Blocks = SetVector<BasicBlock*>;

class RegionCutter {
public:
    RegionCutter(Function& warp, SmallVector<CallInst*> barriers)
        : warp_(warp), barriers_(std::move(barriers)), ir_(warp.getContext()) {
        // From the end, so that each split moves few instructions.
        SmallVector<BasicBlock*> heads;
        for (CallInst* barrier : reverse(barriers_))
            heads.push_back(barrier->getParent()->splitBasicBlock(barrier, "barrier"));
        heads.push_back(warp.getEntryBlock().getSingleSuccessor());
        for (BasicBlock* head : reverse(heads))
            blocks_.push_back(reachedFrom(head));
    }

    /// A loop's first stretch is usually in two regions. A row of barriers that may each be skipped is worse.
    bool isAffordable() const {
        uint64_t copied = 0;
        for (const Blocks& region : blocks_)
            for (const BasicBlock* block : region)
                copied += block->size();
        return copied <= 3 * uint64_t{warp_.getInstructionCount()} + 1000;
    }

    SmallVector<Region> cut(abi::KernelResources& resources) {
        SmallVector<Region> regions(blocks_.size());
        loadArgumentsFirst(warp_);
        if (!barriers_.empty())
            cutAtBarriers(regions, resources);
        for (auto [region, blocks] : zip_equal(regions, blocks_))
            copy(blocks, region);
        warp_.eraseFromParent();
        return regions;
    }

private:
    /// How a block that ends at a barrier leaves its region.
    struct Exit {
        unsigned successor;
        Value* result;
    };

    static Blocks reachedFrom(BasicBlock* head) {
        Blocks blocks;
        blocks.insert(head);
        for (size_t i = 0; i < blocks.size(); ++i)
            for (BasicBlock* next : successors(blocks[i]))
                if (builtinOf(next->front()) != Builtin::Barrier)
                    blocks.insert(next);
        return blocks;
    }

    void cutAtBarriers(MutableArrayRef<Region> regions, abi::KernelResources& resources) {
        // What a loop computes is then stored once, on the way out.
        DominatorTree dominators(warp_);
        LoopInfo loops(dominators);
        for (Loop* loop : loops)
            formLCSSARecursively(*loop, dominators, &loops, nullptr);
        study(regions);

        BasicBlock& entry = warp_.getEntryBlock();
        entry.getTerminator()->eraseFromParent();
        ir_.SetInsertPoint(&entry);
        SwitchInst* dispatch = ir_.CreateSwitch(warp_.getArg(StartParameter), blocks_.front().front());
        for (unsigned number = 1; number < regions.size(); ++number) {
            cutAt(*barriers_[number - 1], number, regions[number]);
            dispatch->addCase(ir_.getInt32(number), blocks_[number].front());
        }

        FrameLayout frame(warp_, resources);
        auto newSlot = [&](const Value& value, Type* type) {
            return scalars_.contains(&value) ? frame.newScalar(type) : frame.newLaneArray(type);
        };
        repairCuts(warp_, newSlot, [&](const Value* value) { return scalars_.contains(value); });
    }

    /// Finds the regions that may have lost lanes, and the values that one scalar can stand for. Lanes may
    /// leave a cycle that has several entries at different times, with no phi to show it.
    void study(MutableArrayRef<Region> regions) {
        Divergence divergence(warp_, uniformityInWarp);
        Cohorts cohorts(warp_, divergence);
        for (auto [region, blocks] : zip_equal(regions, blocks_))
            region.hasAllLanes = cohorts.hasAllLanes(*blocks.front());

        for (const BasicBlock& block : warp_) {
            const Cycle* cycle = divergence.cycles().getCycle(&block);
            while (cycle && cycle->isReducible())
                cycle = cycle->getParentCycle();
            for (const Instruction& instruction : block)
                if (!cycle && !divergence.varies(instruction))
                    scalars_.insert(&instruction);
        }
    }

    void cutAt(CallInst& barrier, unsigned number, const Region& region) {
        BasicBlock* before = barrier.getParent()->getSinglePredecessor();
        before->getTerminator()->eraseFromParent();
        ir_.SetInsertPoint(before);
        if (!region.hasAllLanes)
            ir_.CreateStore(callBuiltin(ir_, Builtin::ActiveMask),
                            warpField(ir_, offsetof(abi::WarpState, live)));
        Value* result = ir_.getInt64(number);
        if (barrier.getArgOperand(2) != ir_.getFalse()) {
            Value* ballot = callBuiltin(ir_, Builtin::Ballot, {barrier.getArgOperand(2), ir_.getInt32(~0U)});
            Value* count =
                ir_.CreateZExt(ir_.CreateUnaryIntrinsic(Intrinsic::ctpop, ballot), ir_.getInt64Ty());
            result = ir_.CreateOr(ir_.CreateShl(count, 32), result);
        }
        ir_.CreateRetVoid();
        exits_[before] = {number, result};

        // The parameter means something else in the next region, so the value must not seem to be anywhere.
        ir_.SetInsertPoint(&barrier);
        Value* votes = ir_.CreateFreeze(warp_.getArg(VotesParameter), "votes");
        scalars_.insert(votes);
        scalars_.erase(&barrier);
        barrier.replaceAllUsesWith(votes);
        barrier.eraseFromParent();
    }

    void copy(const Blocks& blocks, Region& region) {
        region.body = &newWarpForm(*warp_.getParent(), ir_.getInt64Ty());
        ValueToValueMapTy copies;
        for (auto [original, own] : zip_equal(warp_.args(), region.body->args()))
            copies[&original] = &own;
        SmallVector<BasicBlock*> copied{CloneBasicBlock(&warp_.getEntryBlock(), copies, "", region.body)};
        copied.front()->getTerminator()->eraseFromParent();
        BranchInst::Create(blocks.front(), copied.front());
        for (BasicBlock* block : blocks) {
            copies[block] = copied.emplace_back(CloneBasicBlock(block, copies, "", region.body));
            for (PHINode& phi : copied.back()->phis())
                phi.removeIncomingValueIf(
                    [&](unsigned i) { return !blocks.contains(phi.getIncomingBlock(i)); },
                    /*DeletePHIIfEmpty=*/false);
            if (!isa<ReturnInst>(block->getTerminator()))
                continue;
            Exit exit = exits_.lookup_or(block, Exit{0, ir_.getInt64(0)});
            if (exit.successor != 0)
                region.successors.push_back(exit.successor);
            copied.back()->getTerminator()->eraseFromParent();
            ReturnInst::Create(warp_.getContext(), exit.result, copied.back());
        }
        remapInstructionsInBlocks(copied, copies);
    }

    Function& warp_;
    SmallVector<CallInst*> barriers_;
    IRBuilder<> ir_;
    SmallVector<Blocks, 0> blocks_; ///< of each region, with its head first
    DenseMap<const BasicBlock*, Exit> exits_;
    DenseSet<const Value*> scalars_;
};

} // namespace

SmallVector<Region> cutIntoRegions(Function& warp, abi::KernelResources& resources) {
    SmallVector<CallInst*> barriers = callsTo(warp, Builtin::Barrier);
    auto isPlain = [](const CallInst* barrier) {
        const auto* number = dyn_cast<ConstantInt>(barrier->getArgOperand(0));
        return number && number->isZero() && isBlockBarrier(*barrier);
    };
    if (!all_of(barriers, isPlain) || !callsTo(warp, Builtin::Arrive).empty())
        return {};
    RegionCutter cutter(warp, std::move(barriers));
    return cutter.isAffordable() ? cutter.cut(resources) : SmallVector<Region>();
}

} // namespace heddle::ptx::cpu
