#include "ptx/lower/real.h"

#include "ptx/ir/library.h"

namespace heddle::ptx {
namespace {

/// The bits of the greatest finite number.
uint32_t largestOf(const Type& type) {
    uint32_t allOnes = (1U << (type.exponentBits + type.fractionBits)) - 1;
    if (type.exponentBits >= 5)
        return allOnes - (1U << type.fractionBits);
    // The smaller formats have no infinity. Only e4m3 has a NaN, for which it spends its very last pattern.
    return allOnes - type.is("e4m3");
}

Value* narrow(Emitter& e, Value* real, const Type& type) {
    auto& ir = e.ir;
    Value* bits = callLibrary(ir, "narrow", ir.getInt32Ty(),
                              {ir.CreateFPExt(real, ir.getDoubleTy()), ir.getInt32(type.exponentBits),
                               ir.getInt32(type.fractionBits), ir.getInt32(largestOf(type)),
                               ir.getInt1(e.has("satfinite")), roundingOperand(e)});
    if (type.is("tf32"))
        bits = ir.CreateShl(bits, 13);
    return ir.CreateBitCast(ir.CreateTrunc(bits, ir.getIntNTy(type.bits)), typeFor(type, ir.getContext()));
}

Value* roundTo(Emitter& e, Value* real, const Type& type) {
    auto& ir = e.ir;
    bool isSingle = real->getType()->isFloatTy();
    if (type.is("f64") || (type.is("f32") && isSingle))
        return ir.CreateFPExt(real, typeFor(type, ir.getContext()));
    if (roundingOf(e) == Rounding::NearestEven && !e.has("satfinite")) {
        if (type.is("f32"))
            return ir.CreateFPTrunc(real, ir.getFloatTy());
        if (isSingle && type.bits == 16)
            return callLibrary(ir, type.is("f16") ? "to_f16" : "to_bf16", ir.getInt16Ty(), {real});
    }
    return narrow(e, real, type);
}

Value* decodeHalf(Emitter& e, Value* half) {
    return callLibrary(e.ir, "from_f16", e.ir.getFloatTy(), {half});
}

/// A format of eight bits or fewer is an f16 with fewer bits of each kind, and so with another bias.
Value* decodeSmall(Emitter& e, Value* value, const Type& type) {
    auto& ir = e.ir;
    unsigned signBit = type.exponentBits + type.fractionBits;
    value = ir.CreateZExt(value, ir.getInt16Ty());
    Value* magnitude = ir.CreateAnd(value, (1U << signBit) - 1);
    Value* half = ir.CreateOr(ir.CreateShl(ir.CreateLShr(value, signBit), 15),
                              ir.CreateShl(magnitude, 10 - type.fractionBits));
    Value* real =
        ir.CreateFMul(decodeHalf(e, half),
                      llvm::ConstantFP::get(ir.getFloatTy(), 0x10000 >> (1 << (type.exponentBits - 1))));
    if (!type.is("e4m3"))
        return real;
    return ir.CreateSelect(ir.CreateICmpUGT(magnitude, ir.getInt16(largestOf(type))),
                           llvm::ConstantFP::getNaN(ir.getFloatTy()), real);
}

} // namespace

Rounding roundingOf(const Emitter& e) {
    return e.choose({{"rz", Rounding::Zero},
                     {"rm", Rounding::Down},
                     {"rp", Rounding::Up},
                     {"rna", Rounding::NearestAway}},
                    Rounding::NearestEven);
}

Value* roundingOperand(Emitter& e) {
    return e.ir.getInt32(static_cast<uint32_t>(roundingOf(e)));
}

Value* flushSubnormal(Emitter& e, Value* value, const Type& type) {
    auto& ir = e.ir;
    if (value->getType()->isFloatTy())
        return callLibrary(ir, "flush_f32", ir.getFloatTy(), {value});
    Value* bits = e.bitsOf(value);
    Value* exponent =
        ir.CreateAnd(bits, llvm::APInt::getBitsSet(type.bits, type.fractionBits, type.bits - 1));
    Value* sign = ir.CreateAnd(bits, llvm::APInt::getSignMask(type.bits));
    return ir.CreateBitCast(ir.CreateSelect(ir.CreateIsNull(exponent), sign, bits), value->getType());
}

Value* decodeReal(Emitter& e, Value* value, const Type& type) {
    if (type.is("f16"))
        return decodeHalf(e, value);
    if (type.is("bf16"))
        return e.ir.CreateBitCast(e.pack({e.ir.getInt16(0), value}), e.ir.getFloatTy());
    return type.bits <= 8 ? decodeSmall(e, value, type) : value;
}

Value* encodeReal(Emitter& e, Value* real, const Type& type) {
    auto& ir = e.ir;
    Value* zero = llvm::ConstantFP::get(real->getType(), 0);
    if (e.has("sat"))
        real = callLibrary(ir, real->getType()->isFloatTy() ? "saturate_f32" : "saturate_f64",
                           real->getType(), {real});
    if (e.has("relu"))
        real = ir.CreateSelect(ir.CreateFCmpOLE(real, zero), zero, real);

    Value* rounded = roundTo(e, real, type);
    if (type.bits < 16 || !(e.has("relu") || e.has("NaN")))
        return rounded;
    // These two modifiers promise the canonical NaN.
    return ir.CreateSelect(
        ir.CreateFCmpUNO(real, real),
        ir.CreateBitCast(ir.getInt(llvm::APInt::getSignedMaxValue(type.bits)), rounded->getType()), rounded);
}

} // namespace heddle::ptx
