#include "ptx/amdgpu/arithmetic.h"

#include "ptx/ir/library.h"
#include "ptx/library/rounding.h"
#include "support/text.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

void useNativeApproximations(llvm::Module& module) {
    static constexpr std::pair<StringLiteral, Intrinsic::ID> natives[] = {
        {"ex2", Intrinsic::exp2}, {"lg2", Intrinsic::log2}, {"sin", Intrinsic::sin}, {"cos", Intrinsic::cos}};
    for (const auto& native : natives)
        replaceLibraryCalls(module, native.first, [&](IRBuilderBase& ir, ArrayRef<Value*> operands) {
            return ir.CreateUnaryIntrinsic(native.second, operands[0]);
        });
}

/// LLVM moves arithmetic across a change of the rounding mode, so the change and its one instruction are a
/// piece of assembly. LLVM does not look into that for hazards, so it holds its own waits: on gfx9 two states
/// between writes of the mode, and on gfx11 one for operands that a transcendental instruction made.
std::string directedFma(unsigned bits, Rounding rounding, unsigned generation) {
    constexpr Rounding modes[] = {Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::Zero};
    size_t mode = find(modes, rounding) - modes;
    unsigned field = bits == 32 ? 0 : 2;
    std::string fma = heddle::format("v_fma_f{} $0, $1, $2, $3", bits);
    if (generation >= 10)
        return heddle::format("{}s_round_mode {}\n{}\ns_round_mode 0",
                              generation == 11 ? "s_waitcnt_depctr 0xfff\n" : "", mode << field, fma);
    std::string set = heddle::format("s_setreg_imm32_b32 hwreg(HW_REG_MODE, {}, 2)", field);
    return heddle::format("s_nop 1\n{0}, {1}\n{2}\ns_nop 0\n{0}, 0\ns_nop 1", set, mode, fma);
}

void useRoundingModes(llvm::Module& module, const abi::Amdgpu& gpu) {
    for (StringRef name : {"fma_f32", "fma_f64"})
        replaceLibraryCalls(module, name, [&](IRBuilderBase& ir, ArrayRef<Value*> operands) -> Value* {
            Type* real = operands[0]->getType();
            auto rounding = static_cast<Rounding>(cast<ConstantInt>(operands[3])->getZExtValue());
            if (rounding == Rounding::NearestEven)
                return ir.CreateFMA(operands[0], operands[1], operands[2]);
            auto* code = InlineAsm::get(FunctionType::get(real, {real, real, real}, false),
                                        directedFma(real->getScalarSizeInBits(), rounding, gpu.generation()),
                                        "=v,v,v,v", false);
            CallInst* call = ir.CreateCall(code, operands.drop_back());
            call->setDoesNotAccessMemory();
            call->setDoesNotThrow();
            call->addFnAttr(Attribute::WillReturn);
            return call;
        });
}

/// These two become the `clamp` bit of the instruction before.
void useClamp(llvm::Module& module) {
    replaceLibraryCalls(module, "saturate_f32", [](IRBuilderBase& ir, ArrayRef<Value*> operands) {
        Type* real = ir.getFloatTy();
        return ir.CreateMinimumNum(ir.CreateMaximumNum(operands[0], ConstantFP::get(real, 0)),
                                   ConstantFP::get(real, 1));
    });
}

/// The hardware's conversion to 32 bits saturates, and gives zero for NaN. The fence keeps LLVM, to which
/// such a result is poison, from reasoning about the operand.
Value* convertNatively(IRBuilderBase& ir, IntrinsicInst& conversion) {
    Value* real = conversion.getArgOperand(0);
    match(real, m_Intrinsic<Intrinsic::trunc>(m_Value(real)));
    real = ir.CreateArithmeticFence(real, real->getType());
    bool isSigned = conversion.getIntrinsicID() == Intrinsic::fptosi_sat;
    return ir.CreateFreeze(isSigned ? ir.CreateFPToSI(real, ir.getInt32Ty())
                                    : ir.CreateFPToUI(real, ir.getInt32Ty()));
}

/// The front end's guard against overflow makes the divisor depend on the dividend, so that the reciprocal of
/// one that many divisions share is computed for each. AMD's GPUs divide magnitudes anyway, which cannot
/// overflow. Null for any other division.
Value* divideMagnitudes(IRBuilderBase& ir, Instruction& division) {
    Value* a = division.getOperand(0);
    Value* b = nullptr;
    Value* isUnsafe = nullptr;
    auto equals = [](Value* value, auto constant) {
        return m_SpecificICmp(ICmpInst::ICMP_EQ, m_Specific(value), constant);
    };
    if (!match(division.getOperand(1), m_Select(m_Value(isUnsafe), m_One(), m_Value(b))) ||
        !match(isUnsafe, m_Or(equals(b, m_Zero()), m_And(equals(a, m_SignMask()), equals(b, m_AllOnes())))))
        return nullptr;

    auto magnitude = [&](Value* value) {
        return ir.CreateBinaryIntrinsic(Intrinsic::abs, value, ir.getFalse());
    };
    Value* dividend = magnitude(a);
    Value* divisor =
        ir.CreateBinaryIntrinsic(Intrinsic::umax, magnitude(b), ConstantInt::get(b->getType(), 1));
    bool isQuotient = division.getOpcode() == Instruction::SDiv;
    Value* result = isQuotient ? ir.CreateUDiv(dividend, divisor) : ir.CreateURem(dividend, divisor);
    Value* sign = ir.CreateAShr(isQuotient ? ir.CreateXor(a, b) : a, a->getType()->getIntegerBitWidth() - 1);
    return ir.CreateSub(ir.CreateXor(result, sign), sign);
}

bool isExtremum(Value* value) {
    return match(value,
                 m_CombineOr(m_Intrinsic<Intrinsic::minimumnum>(), m_Intrinsic<Intrinsic::maximumnum>()));
}

/// LLVM 22 joins two of these into `v_min3` or `v_max3`, and then forgets to quiet signalling NaNs.
void quietOperands(IRBuilderBase& ir, IntrinsicInst& extremum) {
    for (Use& operand : extremum.args())
        if (!isExtremum(operand))
            operand.set(ir.CreateUnaryIntrinsic(Intrinsic::canonicalize, operand));
}

/// Null if the operation stays.
Value* replacementFor(Instruction& operation) {
    IRBuilder<> ir(&operation);
    if (is_contained({Instruction::SDiv, Instruction::SRem}, operation.getOpcode()))
        return divideMagnitudes(ir, operation);
    auto* call = dyn_cast<IntrinsicInst>(&operation);
    if (!call)
        return nullptr;
    if (isExtremum(call))
        quietOperands(ir, *call);
    bool converts = is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, call->getIntrinsicID());
    return converts && call->getType()->isIntegerTy(32) ? convertNatively(ir, *call) : nullptr;
}

} // namespace

void useNativeFunctions(llvm::Module& module, const abi::Amdgpu& gpu) {
    useNativeApproximations(module);
    useRoundingModes(module, gpu);
    useClamp(module);
}

void useNativeOperations(Function& kernel) {
    for (Instruction& operation : make_early_inc_range(instructions(kernel))) {
        if (Value* replacement = replacementFor(operation)) {
            operation.replaceAllUsesWith(replacement);
            operation.eraseFromParent();
        }
    }
}

} // namespace heddle::ptx::amdgpu
