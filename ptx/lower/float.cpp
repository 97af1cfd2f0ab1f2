// Floating-point arithmetic in every format.
#include "ptx/ir/library.h"
#include "ptx/lower/real.h"

#include <llvm/IR/MDBuilder.h>

namespace heddle::ptx {
namespace {

namespace Intrinsic = llvm::Intrinsic;
using Reals = llvm::ArrayRef<Value*>;

/// Runs a computation on the bits of each lane, with `.ftz` applied to all that goes in and comes out.
template <Value* (*Compute)(Emitter&, Reals)>
void onBits(Emitter& e) {
    Type lane = e.type().lane();
    auto flush = [&](Value* value) { return e.has("ftz") ? flushSubnormal(e, value, lane) : value; };
    llvm::SmallVector<Value*> operands;
    for (size_t i = 1; i < e.operandCount(); ++i)
        operands.push_back(e.source(i));
    e.result(e.perLane(e.type(), operands, [&](Reals in) {
        return flush(Compute(e, llvm::to_vector(llvm::map_range(in, flush))));
    }));
}

template <Value* (*Compute)(Emitter&, Reals)>
Value* throughReals(Emitter& e, Reals in) {
    llvm::SmallVector<Value*> reals;
    for (auto [index, value] : llvm::enumerate(in)) // in mixed precision, the operands' types differ
        reals.push_back(decodeReal(e, value, e.operandType(index + 1).lane()));
    return encodeReal(e, Compute(e, reals), e.type().lane());
}

/// The same, for a computation on the lanes' values.
template <Value* (*Compute)(Emitter&, Reals)>
constexpr auto onReals = onBits<throughReals<Compute>>;

Value* realLike(const Value* like, double value) {
    return llvm::ConstantFP::get(like->getType(), value);
}

bool isDirected(const Emitter& e) {
    return roundingOf(e) != Rounding::NearestEven;
}

Value* toDouble(Emitter& e, Value* value) {
    return e.ir.CreateFPExt(value, e.ir.getDoubleTy());
}

/// An operation without a rounding modifier may be fused with its neighbour; `.approx` also allows an error.
Value* relax(Emitter& e, Value* result) {
    auto* operation = llvm::dyn_cast<llvm::Instruction>(result);
    if (!operation || e.has("rn") || e.has("full") || e.type().lane().bits < 32)
        return result;
    operation->setHasAllowContract(true);
    if (e.has("approx") && result->getType()->isFloatTy())
        operation->setMetadata(llvm::LLVMContext::MD_fpmath,
                               llvm::MDBuilder(e.ir.getContext()).createFPMath(1));
    return result;
}

Value* multiplyAdd(Emitter& e, Reals in) {
    auto& ir = e.ir;
    // Rounding to f32 and then to a half type would be one rounding too many.
    if (!isDirected(e) && e.type().lane().bits >= 32)
        return ir.CreateFMA(in[0], in[1], in[2]);
    if (e.type().lane().is("f16"))
        return callLibrary(ir, "fma_f16", ir.getFloatTy(), in);
    if (e.type().lane().is("f32"))
        return callLibrary(ir, "fma_f32", ir.getFloatTy(), {in[0], in[1], in[2], roundingOperand(e)});
    return callLibrary(ir, e.type().is("f64") ? "fma_f64" : "fma_to_odd", ir.getDoubleTy(),
                       {toDouble(e, in[0]), toDouble(e, in[1]), toDouble(e, in[2]), roundingOperand(e)});
}

Value* add(Emitter& e, Reals in) {
    if (isDirected(e))
        return multiplyAdd(e, {in[1], realLike(in[1], e.is("sub") ? -1 : 1), in[0]});
    return relax(e, e.is("sub") ? e.ir.CreateFSub(in[0], in[1]) : e.ir.CreateFAdd(in[0], in[1]));
}

Value* multiply(Emitter& e, Reals in) {
    if (isDirected(e)) // plus the zero that keeps the sign of any other zero
        return multiplyAdd(e, {in[0], in[1], realLike(in[0], e.has("rm") ? 0.0 : -0.0)});
    return relax(e, e.ir.CreateFMul(in[0], in[1]));
}

// An f64 quotient or root of f32 operands is never so close to an f32 that its rounding could hide the gap.

Value* quotient(Emitter& e, Value* a, Value* b) {
    if (!isDirected(e))
        return relax(e, e.ir.CreateFDiv(a, b));
    if (e.type().is("f64"))
        return callLibrary(e.ir, "div_f64", a->getType(), {a, b, roundingOperand(e)});
    return e.ir.CreateFDiv(toDouble(e, a), toDouble(e, b));
}

Value* squareRoot(Emitter& e, Reals in) {
    if (!isDirected(e))
        return relax(e, e.ir.CreateUnaryIntrinsic(Intrinsic::sqrt, in[0]));
    if (e.type().is("f64"))
        return callLibrary(e.ir, "sqrt_f64", in[0]->getType(), {in[0], roundingOperand(e)});
    return e.ir.CreateUnaryIntrinsic(Intrinsic::sqrt, toDouble(e, in[0]));
}

Value* divide(Emitter& e, Reals in) {
    if (!e.has("approx"))
        return quotient(e, in[0], in[1]);
    auto& ir = e.ir;
    Value* a = in[0];
    Value* b = in[1];
    if (!e.has("ftz")) { // the reciprocal of a subnormal may overflow where the quotient does not
        Value* isTiny = ir.CreateFCmpOLT(ir.CreateUnaryIntrinsic(Intrinsic::fabs, b), realLike(b, 0x1p-126));
        Value* scale = ir.CreateSelect(isTiny, realLike(b, 0x1p24), realLike(b, 1));
        a = ir.CreateFMul(a, scale);
        b = ir.CreateFMul(b, scale);
    }
    // The manual defines it as a * (1/b), and promises zero where that reciprocal is subnormal.
    return ir.CreateFMul(a, flushSubnormal(e, quotient(e, realLike(b, 1), b), e.type()));
}

Value* reciprocal(Emitter& e, Reals in) {
    auto& ir = e.ir;
    auto invert = [&](Value* value) {
        return quotient(e, realLike(value, 1), e.is("rsqrt") ? squareRoot(e, {value}) : value);
    };
    if (!e.type().is("f64") || !e.has("approx") || !e.has("ftz"))
        return invert(in[0]);

    // `.approx.ftz.f64` reads and writes only the upper word.
    constexpr uint64_t upperWord = 0xffffffff00000000;
    Value* result = invert(ir.CreateBitCast(ir.CreateAnd(e.bitsOf(in[0]), upperWord), ir.getDoubleTy()));
    Value* bits = ir.CreateSelect(ir.CreateFCmpUNO(result, result), ir.getInt64(INT64_MAX), e.bitsOf(result));
    return ir.CreateBitCast(ir.CreateAnd(bits, upperWord), ir.getDoubleTy());
}

Value* transcendental(Emitter& e, Reals in) {
    return callLibrary(e.ir, e.opcode.pattern->mnemonic, in[0]->getType(), in);
}

Value* changeSign(Emitter& e, Reals in) {
    auto& ir = e.ir;
    if (in[0]->getType()->isIntegerTy())
        return e.is("abs") ? ir.CreateAnd(in[0], 0x7fff) : ir.CreateXor(in[0], 0x8000);
    return e.is("abs") ? ir.CreateUnaryIntrinsic(Intrinsic::fabs, in[0]) : ir.CreateFNeg(in[0]);
}

Value* minOrMax(Emitter& e, Reals in) {
    auto& ir = e.ir;
    Intrinsic::ID ignoringNan = e.is("min") ? Intrinsic::minimumnum : Intrinsic::maximumnum;
    Intrinsic::ID keepingNan = e.is("min") ? Intrinsic::minimum : Intrinsic::maximum;
    auto operand = [&](size_t i) {
        return e.has("abs") ? ir.CreateUnaryIntrinsic(Intrinsic::fabs, in[i]) : in[i];
    };
    Value* chosen = operand(0);
    for (size_t i = 1; i < in.size(); ++i)
        chosen = ir.CreateBinaryIntrinsic(e.has("NaN") ? keepingNan : ignoringNan, chosen, operand(i));
    if (e.has("xorsign"))
        chosen = ir.CreateCopySign(
            chosen, ir.CreateBitCast(ir.CreateXor(e.bitsOf(in[0]), e.bitsOf(in[1])), chosen->getType()));
    return chosen;
}

Value* copySign(Emitter& e, Reals in) {
    return e.ir.CreateCopySign(in[1], in[0]); // PTX names the sign first
}

constexpr Rule rules[] = {
    {"add", onReals<add>},
    {"sub", onReals<add>},
    {"mul", onReals<multiply>},
    {"fma", onReals<multiplyAdd>},
    {"mad", onReals<multiplyAdd>},
    {"div", onReals<divide>},
    {"rcp", onReals<reciprocal>},
    {"sqrt", onReals<squareRoot>},
    {"rsqrt", onReals<reciprocal>},
    {"sin", onReals<transcendental>},
    {"cos", onReals<transcendental>},
    {"lg2", onReals<transcendental>},
    {"ex2", onReals<transcendental>},
    {"tanh", onReals<transcendental>},
    {"abs", onBits<changeSign>},
    {"neg", onBits<changeSign>},
    {"min", onReals<minOrMax>},
    {"max", onReals<minOrMax>},
    {"copysign", onReals<copySign>},
};

} // namespace

std::span<const Rule> floatRules() {
    return rules;
}

} // namespace heddle::ptx
