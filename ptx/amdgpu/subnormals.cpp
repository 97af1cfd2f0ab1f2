#include "ptx/amdgpu/subnormals.h"

#include "ptx/ir/builtins.h"
#include "ptx/ir/library.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

constexpr StringLiteral flushName = "flush_f32";

bool isFlush(const Value* value) {
    return isLibraryCall(*value, flushName);
}

Intrinsic::ID intrinsicOf(const Value* value) {
    const auto* call = dyn_cast<IntrinsicInst>(value);
    return call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

/// The one instruction that computes and flushes this result, or null.
Value* flushingApproximation(IRBuilderBase& ir, Value* result) {
    auto isApproximate = [](Value* value) {
        return cast<Instruction>(value)->hasMetadata(LLVMContext::MD_fpmath);
    };
    auto emit = [&](Intrinsic::ID instruction, Value* operand) {
        return ir.CreateUnaryIntrinsic(
            instruction, isFlush(operand) ? cast<CallInst>(operand)->getArgOperand(0) : operand);
    };
    // The operand is never subnormal: `.ftz` has flushed it, or `div.approx` has scaled it.
    Value* x = nullptr;
    if (match(result, m_Intrinsic<Intrinsic::exp2>(m_Value(x))))
        return emit(Intrinsic::amdgcn_exp2, x);
    if (match(result, m_Intrinsic<Intrinsic::log2>(m_Value(x))))
        return emit(Intrinsic::amdgcn_log, x);
    if (match(result, m_Sqrt(m_Value(x))) && isApproximate(result))
        return emit(Intrinsic::amdgcn_sqrt, x);
    if (match(result, m_FDiv(m_FPOne(), m_Value(x))) && isApproximate(result))
        return match(x, m_Sqrt(m_Value(x))) ? emit(Intrinsic::amdgcn_rsq, x) : emit(Intrinsic::amdgcn_rcp, x);
    return nullptr;
}

void useFlushingApproximations(Function& function) {
    SmallVector<WeakTrackingVH> replaced;
    for (Instruction& flush : instructions(function)) {
        if (!isFlush(&flush))
            continue;
        IRBuilder<> ir(&flush);
        if (Value* approximation = flushingApproximation(ir, flush.getOperand(0))) {
            flush.replaceAllUsesWith(approximation);
            replaced.push_back(&flush);
        }
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

bool alwaysFlushes(const Value* value) {
    return isFlush(value) ||
           is_contained({Intrinsic::amdgcn_exp2, Intrinsic::amdgcn_log, Intrinsic::amdgcn_sqrt,
                         Intrinsic::amdgcn_rsq, Intrinsic::amdgcn_rcp},
                        intrinsicOf(value));
}

bool isExtremum(const Value* value) {
    return is_contained(
        {Intrinsic::minimumnum, Intrinsic::maximumnum, Intrinsic::minimum, Intrinsic::maximum},
        intrinsicOf(value));
}

bool mayBeSubnormal(const Value* value) {
    if (const auto* constant = dyn_cast<ConstantFP>(value))
        return constant->getType()->isFloatTy() && constant->getValue().isDenormal();
    return value->getType()->getScalarType()->isFloatTy() && !alwaysFlushes(value) && !isa<FPExtInst>(value);
}

/// Whatever is subnormal as an f32 is zero as an f16.
bool roundsToHalf(const Value* value) {
    return isa<FPTruncInst>(value) && value->getType()->getScalarType()->isHalfTy();
}

bool isFlushedAfterwards(const Value* result) {
    return all_of(result->users(), [](const User* user) {
        return alwaysFlushes(user) || roundsToHalf(user) || (isExtremum(user) && isFlushedAfterwards(user));
    });
}

bool dependsOnMode(const Instruction& instruction) {
    bool reads = any_of(instruction.operand_values(), mayBeSubnormal);
    bool writes = mayBeSubnormal(&instruction) && !isFlushedAfterwards(&instruction);
    switch (instruction.getOpcode()) {
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FMul:
    case Instruction::FDiv:
    case Instruction::FCmp:
        return reads || writes;
    case Instruction::FPExt:
        return reads;
    case Instruction::FPTrunc:
        return writes;
    case Instruction::AtomicRMW: // NVIDIA's GPUs flush in global memory, and only there
        return reads && cast<AtomicRMWInst>(instruction).getPointerAddressSpace() != space::global;
    case Instruction::Call:
        break;
    default:
        return false;
    }

    const auto& call = cast<CallInst>(instruction);
    switch (call.getIntrinsicID()) {
    case Intrinsic::is_fpclass:
    case Intrinsic::fabs:
    case Intrinsic::copysign:
    case Intrinsic::trunc:
    case Intrinsic::roundeven:
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
        return false;
    case Intrinsic::floor:
    case Intrinsic::ceil:
        return reads;
    case Intrinsic::not_intrinsic: // a function is judged by its body
        return call.isInlineAsm() && (reads || writes);
    default:
        return !alwaysFlushes(&call) && (writes || (reads && !isExtremum(&call)));
    }
}

} // namespace

void chooseSubnormalMode(llvm::Module& module) {
    auto hasAny = [&](auto test) {
        return any_of(module, [&](Function& function) { return any_of(instructions(function), test); });
    };
    auto flushes = [](Instruction& instruction) { return isFlush(&instruction); };
    if (!hasAny(flushes))
        return;
    for_each(module, useFlushingApproximations);
    if (!hasAny(flushes) || hasAny(dependsOnMode))
        return;

    for (Function& function : module)
        if (!function.isDeclaration())
            function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    replaceLibraryCalls(module, flushName, [](IRBuilderBase& ir, ArrayRef<Value*> operands) {
        return ir.CreateUnaryIntrinsic(Intrinsic::canonicalize, operands[0]);
    });
}

void dropFlushesOfOperands(Function& kernel) {
    if (kernel.getDenormalMode(APFloat::IEEEsingle()) == DenormalMode::getIEEE())
        return;
    for (Instruction& operation : instructions(kernel))
        if (intrinsicOf(&operation) == Intrinsic::fma || isa<FCmpInst>(operation) ||
            is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, operation.getOpcode()))
            for (Use& operand : operation.operands())
                while (intrinsicOf(operand) == Intrinsic::canonicalize)
                    operand.set(cast<CallInst>(operand)->getArgOperand(0));
}

} // namespace heddle::ptx::amdgpu
