#include "ptx/cpu/warp_form.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

uint64_t dimensionOf(const CallInst& call) {
    return cast<ConstantInt>(call.getArgOperand(0))->getZExtValue();
}

/// LLVM would convert lane by lane.
Value* convertSaturating(IRBuilderBase& ir, Value* real, IntegerType* type, bool isSigned) {
    unsigned bits = type->getBitWidth();
    double limit = std::ldexp(1.0, static_cast<int>(bits) - isSigned);
    auto constant = [&](double value) { return ConstantFP::get(real->getType(), value); };
    Value* result = isSigned ? ir.CreateFPToSI(real, type) : ir.CreateFPToUI(real, type);
    result = ir.CreateSelect(ir.CreateFCmpOGE(real, constant(limit)),
                             ir.getInt(isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits)),
                             result);
    if (isSigned)
        result = ir.CreateSelect(ir.CreateFCmpOLT(real, constant(-limit)),
                                 ir.getInt(APInt::getSignedMinValue(bits)), result);
    return ir.CreateSelect(isSigned ? ir.CreateFCmpUNO(real, real) : ir.CreateFCmpULT(real, constant(0)),
                           ir.getIntN(bits, 0), result);
}

void expandForVectors(Instruction& instruction) {
    if (auto* fence = dyn_cast<FenceInst>(&instruction)) {
        // A block runs on one host thread.
        LLVMContext& context = fence->getContext();
        bool isWithinBlock = fence->getSyncScopeID() == context.getOrInsertSyncScopeID("workgroup") ||
                             fence->getSyncScopeID() == context.getOrInsertSyncScopeID("wavefront");
        fence->setSyncScopeID(isWithinBlock ? SyncScope::SingleThread : SyncScope::System);
        return;
    }
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    Intrinsic::ID id = call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
    if (id == Intrinsic::fptosi_sat || id == Intrinsic::fptoui_sat) {
        IRBuilder<> ir(call);
        call->replaceAllUsesWith(convertSaturating(
            ir, call->getArgOperand(0), cast<IntegerType>(call->getType()), id == Intrinsic::fptosi_sat));
        call->eraseFromParent();
    }
}

} // namespace

void fuseMultiplyAdds(Function& kernel) {
    auto productIn = [](const Use& term) {
        auto* product = dyn_cast<BinaryOperator>(term);
        bool fuses = product && product->getOpcode() == Instruction::FMul && product->hasAllowContract();
        return fuses && product->hasOneUse() ? product : nullptr;
    };
    for (Instruction& sum : make_early_inc_range(instructions(kernel))) {
        bool subtracts = sum.getOpcode() == Instruction::FSub;
        if ((!subtracts && sum.getOpcode() != Instruction::FAdd) || !sum.hasAllowContract())
            continue;
        sum.setHasAllowContract(false);
        const Use* term = find_if(sum.operands(), productIn);
        if (term == sum.op_end())
            continue;
        IRBuilder<> ir(&sum);
        Instruction* product = productIn(*term);
        Value* factor = product->getOperand(0);
        Value* addend = sum.getOperand(1 - term->getOperandNo());
        if (Value*& subtrahend = term->getOperandNo() == 1 ? factor : addend; subtracts)
            subtrahend = ir.CreateFNeg(subtrahend);
        sum.replaceAllUsesWith(ir.CreateFMA(factor, product->getOperand(1), addend));
        sum.eraseFromParent();
    }
}

void lowerScalarOperations(Function& warp, const abi::KernelResources& resources, bool hasRedZones) {
    for (Instruction& instruction : make_early_inc_range(instructions(warp)))
        expandForVectors(instruction);

    lowerBuiltin(warp, Builtin::ThreadIndex, [](IRBuilderBase& ir, CallInst& call) {
        uint64_t offset = offsetof(abi::WarpState, threadIndex) + dimensionOf(call) * sizeof(abi::LaneValues);
        return loadInvariant(ir, ir.getInt32Ty(), laneArray(ir, offset), 0);
    });
    lowerBuiltin(warp, Builtin::BlockIndex, [](IRBuilderBase& ir, CallInst& call) {
        uint64_t offset = offsetof(abi::BlockState, index) + dimensionOf(call) * sizeof(uint32_t);
        return loadInvariant(ir, ir.getInt32Ty(), fieldOf(ir, BlockParameter, offset), 0);
    });
    lowerBuiltin(warp, Builtin::Live, [](IRBuilderBase& ir, CallInst&) {
        return ir.CreateLoad(ir.getInt32Ty(), fieldOf(ir, WarpParameter, offsetof(abi::WarpState, live)));
    });

    auto lowerWindowTest = [&](Builtin builtin, unsigned addressSpace,
                               function_ref<Value*(IRBuilderBase&)> size) {
        lowerBuiltin(warp, builtin, [&](IRBuilderBase& ir, CallInst& call) {
            Value* offset = ir.CreateSub(call.getArgOperand(0), windowOf(ir, addressSpace));
            return ir.CreateICmpULT(offset, ir.CreateZExt(size(ir), ir.getInt64Ty()));
        });
    };
    lowerWindowTest(Builtin::IsShared, space::shared, [&](IRBuilderBase& ir) {
        Value* dynamic = loadInvariant(ir, ir.getInt32Ty(), argumentsOf(ir),
                                       offsetof(abi::LaunchHeader, dynamicSharedBytes));
        return ir.CreateAdd(
            dynamic, ir.getInt32(resources.staticSharedBytes + (hasRedZones ? abi::sharedRedZonesBytes : 0)));
    });
    lowerWindowTest(Builtin::IsLocal, space::local, [&](IRBuilderBase& ir) {
        Value* bytes = ir.getInt32(resources.localBytes);
        for (unsigned dimension = 0; dimension < 3; ++dimension)
            bytes = ir.CreateMul(bytes, blockSize(ir, argumentsOf(ir), dimension));
        return bytes;
    });

    // A loop that sleeps gives up its turn, which is all the sleep there is.
    lowerBuiltin(warp, Builtin::Sleep, [](IRBuilderBase&, CallInst&) { return nullptr; });
    lowerBuiltin(warp, Builtin::Clock, [](IRBuilderBase& ir, CallInst&) {
        return ir.CreateIntrinsic(Intrinsic::readcyclecounter, {});
    });
}

} // namespace heddle::ptx::cpu
