// The loop over a block's warps, around each region's widened body.
#include "ptx/cpu/regions.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace heddle::ptx::cpu {

using namespace llvm;
using abi::WarpState;

namespace {

class WarpLoop {
public:
    WarpLoop(const Region& region, ArrayRef<Function*> functions, Function& own)
        : region_(region), functions_(functions), function_(own), ir_(own.getContext()) {}

    void emit(uint64_t warpBytes) {
        Value* warps = function_.getArg(StartParameter);
        BasicBlock* entry = newBlock("entry");
        loop_ = newBlock("each.warp");
        BasicBlock* done = newBlock("all.warps");
        BranchInst::Create(loop_, entry);

        ir_.SetInsertPoint(loop_);
        PHINode* left = carry(warps, "left");
        Value* index = ir_.CreateBinaryIntrinsic(Intrinsic::cttz, left, ir_.getTrue());
        Value* warp =
            ir_.CreateAdd(function_.getArg(WarpParameter),
                          ir_.CreateMul(ir_.CreateZExt(index, ir_.getInt64Ty()), ir_.getInt64(warpBytes)));
        size_t lanes = region_.hasAllLanes ? offsetof(WarpState, lanes) : offsetof(WarpState, live);
        CallInst* result = ir_.CreateCall(region_.body, {function_.getArg(BlockParameter), warp,
                                                         ir_.CreateLoad(ir_.getInt32Ty(), field(warp, lanes)),
                                                         function_.getArg(VotesParameter)});
        Value* rest = ir_.CreateAnd(left, ir_.CreateSub(left, ir_.getInt32(1)));
        left->addIncoming(rest, loop_);

        Value* successor = ir_.CreateTrunc(result, ir_.getInt32Ty());
        Value* exits = ir_.CreateIsNull(successor);
        Value* zero = ir_.getInt32(0);
        Value* exited = accumulate(Instruction::Or, ir_.CreateSelect(exits, ir_.CreateXor(left, rest), zero));
        Value* votes =
            accumulate(Instruction::Add, ir_.CreateTrunc(ir_.CreateLShr(result, 32), ir_.getInt32Ty()));
        // The warps agree if no bit is set in one's number and clear in another's.
        Value* ones = accumulate(Instruction::Or, successor);
        Value* zeros = accumulate(Instruction::Or, ir_.CreateSelect(exits, zero, ir_.CreateNot(successor)));
        bool mayDisagree = region_.successors.size() > 1;
        if (mayDisagree)
            ir_.CreateStore(functionOf(successor), field(warp, offsetof(WarpState, next)));
        ir_.CreateCondBr(ir_.CreateIsNotNull(rest), loop_, done);

        ir_.SetInsertPoint(done);
        Value* alive = region_.successors.empty() ? zero : ir_.CreateXor(warps, exited);
        Value* goesOn = ir_.CreateIsNotNull(alive);
        if (mayDisagree)
            goesOn = ir_.CreateAnd(goesOn, ir_.CreateIsNull(ir_.CreateAnd(ones, zeros)));
        returnStop(ir_.CreateSelect(goesOn, functionOf(ones), ConstantPointerNull::get(ir_.getPtrTy())),
                   alive, votes);

        InlineFunctionInfo info;
        InlineFunction(*result, info, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
    }

private:
    BasicBlock* newBlock(const Twine& name) { return BasicBlock::Create(ir_.getContext(), name, &function_); }

    Value* field(Value* warp, uint64_t offset) {
        return ir_.CreateIntToPtr(ir_.CreateAdd(warp, ir_.getInt64(offset)), ir_.getPtrTy());
    }

    PHINode* carry(Value* first, const Twine& name) {
        PHINode* phi = PHINode::Create(first->getType(), 2, name, loop_->begin());
        phi->addIncoming(first, &function_.getEntryBlock());
        return phi;
    }

    Value* accumulate(Instruction::BinaryOps operation, Value* term) {
        PHINode* before = carry(ir_.getInt32(0), "so.far");
        Value* after = ir_.CreateBinOp(operation, before, term);
        before->addIncoming(after, loop_);
        return after;
    }

    /// For the number of one of the region's successors.
    Value* functionOf(Value* number) {
        Value* chosen = nullptr;
        for (unsigned successor : region_.successors)
            chosen = chosen ? ir_.CreateSelect(ir_.CreateICmpEQ(number, ir_.getInt32(successor)),
                                               functions_[successor], chosen)
                            : functions_[successor];
        return chosen ? chosen : ConstantPointerNull::get(ir_.getPtrTy());
    }

    /// The System V ABI returns an abi::Stop in two registers.
    void returnStop(Value* next, Value* warps, Value* votes) {
        Value* fields[] = {next, ir_.CreateOr(ir_.CreateZExt(warps, ir_.getInt64Ty()),
                                              ir_.CreateShl(ir_.CreateZExt(votes, ir_.getInt64Ty()), 32))};
        ir_.CreateAggregateRet(fields, 2);
    }

    const Region& region_;
    ArrayRef<Function*> functions_;
    Function& function_;
    IRBuilder<> ir_;
    BasicBlock* loop_ = nullptr;
};

} // namespace

Function& loopOverWarps(ArrayRef<Region> regions, const abi::KernelResources& resources) {
    Module& module = *regions.front().body->getParent();
    IRBuilder<> ir(module.getContext());
    SmallVector<Function*> functions;
    for (const Region& region : regions) {
        functions.push_back(&newWarpForm(module, StructType::get(ir.getPtrTy(), ir.getInt64Ty())));
        functions.back()->setAttributes(region.body->getAttributes());
        functions.back()->setName("region");
    }
    for (auto [region, function] : zip_equal(regions, functions)) {
        WarpLoop(region, functions, *function).emit(sizeof(WarpState) + resources.frameBytes);
        region.body->eraseFromParent();
    }
    return *functions.front();
}

} // namespace heddle::ptx::cpu
