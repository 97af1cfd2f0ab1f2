#include "ptx/cpu/operations.h"

#include "ptx/cpu/native.h"
#include "ptx/cpu/warp_form.h"
#include "ptx/ir/builtins.h"
#include "ptx/ir/warp_function.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include <ctime>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

/// The same operation on other operands. Folding keeps what derives from the lane number constant.
Value* repeat(IRBuilder<>& ir, const Instruction& original, ArrayRef<Value*> operands, Type* type) {
    Instruction* copy = ir.Insert(original.clone(), original.getName());
    copy->mutateType(type);
    for (auto [index, operand] : enumerate(operands))
        copy->setOperand(index, operand);
    if (Constant* folded = ConstantFoldInstruction(copy, original.getDataLayout())) {
        copy->eraseFromParent();
        return folded;
    }
    return type->isVoidTy() ? nullptr : copy;
}

Value* shuffle(Lanes& lanes, Value* values, Value* sources) {
    IRBuilder<>& ir = lanes.ir;
    if (!values->getType()->isVectorTy())
        return values;
    if (!sources->getType()->isVectorTy())
        return ir.CreateFreeze(ir.CreateExtractElement(values, ir.CreateAnd(sources, 31)));
    // A lane may read one that is not active, and must get garbage that is not poison.
    values = ir.CreateFreeze(values);
    sources = ir.CreateAnd(sources, 31);
    if (isa<Constant>(sources))
        return ir.CreateShuffleVector(values, values, sources);

    if (lanes.level == Level::V4) {
        auto half = [&](Value* vector, unsigned which) {
            return ir.CreateShuffleVector(vector, createSequentialMask(16 * which, 16, 0));
        };
        auto permute = [&](unsigned which) -> Value* {
            return ir.CreateIntrinsic(
                Intrinsic::x86_avx512_vpermi2var_d_512,
                {half(values, 0), half(ir.CreateFreeze(sources), which), half(values, 1)});
        };
        return concatenateVectors(ir, {permute(0), permute(1)});
    }
    Value* table = lanes.scratch(2);
    ir.CreateAlignedStore(values, table, Align(64));
    return lanes.forEachLane(sources, [&](ArrayRef<Value*> source) {
        return ir.CreateLoad(ir.getInt32Ty(), ir.CreateGEP(ir.getInt32Ty(), table, source[0]));
    });
}

Value* readTime(Lanes& lanes) {
    IRBuilder<>& ir = lanes.ir;
    FunctionCallee clock = ir.GetInsertBlock()->getModule()->getOrInsertFunction(
        "clock_gettime", ir.getInt32Ty(), ir.getInt32Ty(), ir.getPtrTy());
    Value* time = lanes.scratch(0);
    ir.CreateCall(clock, {ir.getInt32(CLOCK_REALTIME), time});
    auto field = [&](size_t offset) {
        return ir.CreateLoad(ir.getInt64Ty(), ir.CreatePtrAdd(time, ir.getInt64(offset)));
    };
    return ir.CreateAdd(ir.CreateMul(field(offsetof(timespec, tv_sec)), ir.getInt64(1'000'000'000)),
                        field(offsetof(timespec, tv_nsec)));
}

Value* widenBuiltin(Lanes& lanes, Builtin builtin, ArrayRef<Value*> operands) {
    IRBuilder<>& ir = lanes.ir;
    switch (builtin) {
    case Builtin::Lane:
        return Lanes::ramp(ir.getInt32Ty(), 1);
    case Builtin::ActiveMask:
        return lanes.mask();
    case Builtin::InMask:
        return lanes.toFlags(operands[0]);
    case Builtin::Shuffle:
        return shuffle(lanes, operands[0], operands[1]);
    case Builtin::Time:
        return readTime(lanes);
    case Builtin::Ballot: {
        Value* votes = ir.CreateAnd(lanes.toMask(lanes.splat(operands[0])), lanes.mask());
        return ir.CreateAnd(operands[1]->getType()->isVectorTy() ? lanes.splat(votes) : votes, operands[1]);
    }
    default:
        llvm_unreachable("the warp form has no other builtins");
    }
}

/// x86 has no vector division of integers. An f64 quotient of 32-bit operands truncates to the right one, and
/// cannot trap on the garbage in other lanes.
Value* divideThroughDoubles(Lanes& lanes, Instruction::BinaryOps operation, Value* a, Value* b) {
    IRBuilder<>& ir = lanes.ir;
    bool isSigned = operation == Instruction::SDiv || operation == Instruction::SRem;
    auto real = [&](Value* value) {
        return ir.CreateCast(isSigned ? Instruction::SIToFP : Instruction::UIToFP, value,
                             Lanes::vectorOf(ir.getDoubleTy()));
    };
    Value* quotient = ir.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI,
                                    ir.CreateFDiv(real(a), real(b)), a->getType());
    return operation == Instruction::SDiv || operation == Instruction::UDiv
               ? quotient
               : ir.CreateSub(a, ir.CreateMul(quotient, b));
}

/// Where x86 has no rotation, LLVM 22 builds one from a shift by the width less the amount. That is undefined
/// in a lane whose amount it later finds to be zero, so those lanes take their result from elsewhere.
Value* mendRotation(IRBuilder<>& ir, CallInst& shift) {
    Value* amount = ir.CreateAnd(shift.getArgOperand(2), shift.getType()->getScalarSizeInBits() - 1);
    return ir.CreateSelect(ir.CreateIsNull(amount),
                           shift.getArgOperand(shift.getIntrinsicID() == Intrinsic::fshl ? 0 : 1), &shift);
}

Value* widenIntrinsic(Lanes& lanes, const IntrinsicInst& call, MutableArrayRef<Value*> operands) {
    bool mayRotate = is_contained({Intrinsic::fshl, Intrinsic::fshr}, call.getIntrinsicID()) &&
                     !isa<Constant>(operands[2]);
    for (auto [index, operand] : enumerate(operands))
        if (!isVectorIntrinsicWithScalarOpAtArg(call.getIntrinsicID(), index, nullptr))
            operand = lanes.splat(operand);
    CallInst* wide =
        lanes.ir.CreateIntrinsic(Lanes::vectorOf(call.getType()), call.getIntrinsicID(), operands,
                                 isa<FPMathOperator>(call) ? call.getFastMathFlags() : FastMathFlags());
    bool hasRotation = lanes.level == Level::V4 && call.getType()->getScalarSizeInBits() >= 32;
    return mayRotate && !hasRotation ? mendRotation(lanes.ir, *wide) : wide;
}

} // namespace

Value* widenOperation(Lanes& lanes, const Instruction& instruction) {
    if (isa<IntToPtrInst, AssumeInst>(instruction)) // an access takes its address from behind the inttoptr
        return nullptr;
    if (isa<ExtractValueInst>(instruction)) // the front end takes only the old value from a cmpxchg
        return lanes.vector(instruction.getOperand(0));

    const auto* call = dyn_cast<CallInst>(&instruction);
    SmallVector<Value*> operands;
    for (const Use& use : call ? call->args() : instruction.operands())
        operands.push_back(lanes.operand(use));
    if (std::optional<Builtin> builtin = builtinOf(instruction))
        return widenBuiltin(lanes, *builtin, operands);
    if (Value* result = call ? widenNative(lanes, *call, operands) : nullptr)
        return result;
    // Not an ActiveMask operand: in a cycle that lanes enter at several places, every value counts as
    // varying.
    if (isWarpCall(instruction))
        operands[StartParameter] = lanes.mask();

    IRBuilder<>& ir = lanes.ir;
    Type* type = instruction.getType();
    if (none_of(operands, [](const Value* operand) { return operand->getType()->isVectorTy(); }))
        return repeat(ir, instruction, operands, type);
    if (call && isTriviallyVectorizable(call->getIntrinsicID()))
        return widenIntrinsic(lanes, cast<IntrinsicInst>(*call), operands);

    bool divides = instruction.isIntDivRem() && !isa<ConstantInt>(operands[1]);
    if (call || (divides && type->getIntegerBitWidth() > 32))
        return lanes.forEachLane(operands,
                                 [&](ArrayRef<Value*> own) { return repeat(ir, instruction, own, type); });
    for (Value*& operand : operands)
        operand = lanes.splat(operand);
    if (divides)
        return divideThroughDoubles(lanes, cast<BinaryOperator>(instruction).getOpcode(), operands[0],
                                    operands[1]);
    return repeat(ir, instruction, operands, Lanes::vectorOf(type));
}

} // namespace heddle::ptx::cpu
