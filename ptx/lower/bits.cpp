// Logic, shifts and bit fields.
#include "ptx/ir/library.h"
#include "ptx/lower/emitter.h"

namespace heddle::ptx {
namespace {

namespace Intrinsic = llvm::Intrinsic;

unsigned widthOf(const Value* value) {
    return value->getType()->getIntegerBitWidth();
}

Value* atMost(Emitter& e, Value* amount, unsigned limit) {
    return e.ir.CreateBinaryIntrinsic(Intrinsic::umin, amount, e.ir.getInt32(limit));
}

/// A shift by an i32 amount of any size, where LLVM's would give poison.
Value* shift(Emitter& e, llvm::Instruction::BinaryOps operation, Value* value, Value* amount) {
    auto& ir = e.ir;
    auto shiftBy = [&](Value* bounded) {
        return ir.CreateBinOp(operation, value, ir.CreateZExtOrTrunc(bounded, value->getType()));
    };
    if (operation == llvm::Instruction::AShr)
        return shiftBy(atMost(e, amount, widthOf(value) - 1));
    Value* shifted = shiftBy(ir.CreateAnd(amount, widthOf(value) - 1));
    return ir.CreateSelect(ir.CreateICmpULT(amount, ir.getInt32(widthOf(value))), shifted,
                           Emitter::constant(value, 0));
}

Value* shiftLeft(Emitter& e, Value* value, Value* amount) {
    return shift(e, llvm::Instruction::Shl, value, amount);
}

Value* shiftRight(Emitter& e, Value* value, Value* amount) {
    return shift(e, e.type().isSigned() ? llvm::Instruction::AShr : llvm::Instruction::LShr, value, amount);
}

/// Extends the value from its lowest `length` bits, as the instruction's type says.
Value* extendFrom(Emitter& e, Value* value, Value* length) {
    Value* rest = e.ir.CreateSub(e.ir.getInt32(widthOf(value)), atMost(e, length, widthOf(value)));
    return shiftRight(e, shiftLeft(e, value, rest), rest);
}

Value* fieldMask(Emitter& e, const Value* like, Value* start, Value* length) {
    return shiftLeft(e, e.ir.CreateNot(shiftLeft(e, Emitter::constant(like, -1), length)), start);
}

Value* lowByte(Emitter& e, size_t index) {
    return e.ir.CreateAnd(e.source(index), 0xff);
}

Value* wrapped(Emitter& e, size_t index) {
    return e.has("wrap") ? e.ir.CreateAnd(e.source(index), 31) : e.source(index);
}

Value* count(Emitter& e, Intrinsic::ID intrinsic, Value* value) {
    Value* bits = intrinsic == Intrinsic::ctpop
                      ? e.ir.CreateUnaryIntrinsic(intrinsic, value)
                      : e.ir.CreateBinaryIntrinsic(intrinsic, value, e.ir.getFalse());
    return e.ir.CreateTrunc(bits, e.ir.getInt32Ty());
}

/// Bit 4a + 2b + c of the table is the result for the bits a, b and c.
Value* evaluateTable(Emitter& e, uint64_t table, llvm::ArrayRef<Value*> inputs) {
    if (inputs.empty())
        return e.ir.getInt32(table & 1 ? ~0U : 0);
    Value* ifClear = evaluateTable(e, table, inputs.drop_front());
    Value* ifSet = evaluateTable(e, table >> (1U << (inputs.size() - 1)), inputs.drop_front());
    return e.ir.CreateXor(ifClear, e.ir.CreateAnd(inputs.front(), e.ir.CreateXor(ifClear, ifSet)));
}

void lookUpTable(Emitter& e) {
    const auto* table = llvm::dyn_cast<llvm::ConstantInt>(e.source(4));
    if (!table)
        invalid(e.operand(4).position, "the table must be a constant");
    Value* value = evaluateTable(e, table->getZExtValue(), {e.source(1), e.source(2), e.source(3)});
    Value* predicate = nullptr;
    if (e.operandCount() > 5)
        predicate = e.ir.CreateBinOp(e.has("or") ? llvm::Instruction::Or : llvm::Instruction::And,
                                     e.ir.CreateIsNotNull(value), e.source(5));
    e.result(value, predicate);
}

void funnelShift(Emitter& e) {
    Value* low = e.source(1);
    Value* high = e.source(2);
    Value* amount = e.source(3);
    Value* shifted = e.ir.CreateIntrinsic(low->getType(), e.has("l") ? Intrinsic::fshl : Intrinsic::fshr,
                                          {high, low, amount});
    if (e.has("clamp"))
        shifted = e.ir.CreateSelect(e.ir.CreateICmpULT(amount, e.ir.getInt32(32)), shifted,
                                    e.has("l") ? low : high);
    e.result(shifted);
}

void findHighestBit(Emitter& e) {
    auto& ir = e.ir;
    Value* value = e.source(1);
    if (e.type().isSigned())
        value = ir.CreateXor(value, ir.CreateAShr(value, widthOf(value) - 1));
    Value* zeros = count(e, Intrinsic::ctlz, value);
    e.result(e.has("shiftamt") ? ir.CreateSelect(ir.CreateIsNull(value), ir.getInt32(~0U), zeros)
                               : ir.CreateSub(ir.getInt32(widthOf(value) - 1), zeros));
}

void insertField(Emitter& e) {
    Value* target = e.source(2);
    Value* start = lowByte(e, 3);
    Value* mask = fieldMask(e, target, start, lowByte(e, 4));
    e.result(e.ir.CreateOr(e.ir.CreateAnd(target, e.ir.CreateNot(mask)),
                           e.ir.CreateAnd(shiftLeft(e, e.source(1), start), mask)));
}

void permuteBytes(Emitter& e) {
    auto& ir = e.ir;
    // Each mode stands for four ordinary selectors, of which the operand's lowest two bits pick one.
    auto selectors = e.choose<uint64_t>({{"f4e", 0x6543'5432'4321'3210},
                                         {"b4e", 0x0123'7012'6701'5670},
                                         {"rc8", 0x3333'2222'1111'0000},
                                         {"ecl", 0x3333'3222'3211'3210},
                                         {"ecr", 0x3210'2210'1110'0000},
                                         {"rc16", 0x3232'1010'3232'1010}},
                                        0);
    Value* selector = e.source(3);
    if (selectors != 0) {
        Value* offset = ir.CreateZExt(ir.CreateShl(ir.CreateAnd(selector, 3), 4), ir.getInt64Ty());
        selector = ir.CreateTrunc(ir.CreateLShr(ir.getInt64(selectors), offset), ir.getInt32Ty());
    }

    Value* low = e.source(1);
    Value* high = e.source(2);
    llvm::SmallVector<Value*> bytes;
    for (uint64_t i = 0; i < 4; ++i) {
        Value* nibble = ir.CreateLShr(selector, 4 * i);
        Value* word = ir.CreateSelect(ir.CreateIsNull(ir.CreateAnd(nibble, 4)), low, high);
        Value* byte =
            ir.CreateTrunc(ir.CreateLShr(word, ir.CreateShl(ir.CreateAnd(nibble, 3), 3)), ir.getInt8Ty());
        bytes.push_back(
            ir.CreateSelect(ir.CreateIsNull(ir.CreateAnd(nibble, 8)), byte, ir.CreateAShr(byte, 7)));
    }
    e.result(e.pack(bytes));
}

void findNthBit(Emitter& e) {
    e.result(callLibrary(e.ir, "find_set_bit", e.ir.getInt32Ty(), {e.source(1), e.source(2), e.source(3)}));
}

constexpr Rule rules[] = {
    {"and", [](Emitter& e) { e.result(e.ir.CreateAnd(e.source(1), e.source(2))); }},
    {"or", [](Emitter& e) { e.result(e.ir.CreateOr(e.source(1), e.source(2))); }},
    {"xor", [](Emitter& e) { e.result(e.ir.CreateXor(e.source(1), e.source(2))); }},
    {"not", [](Emitter& e) { e.result(e.ir.CreateNot(e.source(1))); }},
    {"cnot", [](Emitter& e) { e.result(e.ir.CreateIsNull(e.source(1))); }},
    {"lop3", lookUpTable},
    {"shl", [](Emitter& e) { e.result(shiftLeft(e, e.source(1), e.source(2))); }},
    {"shr", [](Emitter& e) { e.result(shiftRight(e, e.source(1), e.source(2))); }},
    {"shf", funnelShift},
    {"popc", [](Emitter& e) { e.result(count(e, Intrinsic::ctpop, e.source(1))); }},
    {"clz", [](Emitter& e) { e.result(count(e, Intrinsic::ctlz, e.source(1))); }},
    {"bfind", findHighestBit},
    {"fns", findNthBit},
    {"brev", [](Emitter& e) { e.result(e.ir.CreateUnaryIntrinsic(Intrinsic::bitreverse, e.source(1))); }},
    {"bfe",
     [](Emitter& e) { e.result(extendFrom(e, shiftRight(e, e.source(1), lowByte(e, 2)), lowByte(e, 3))); }},
    {"bfi", insertField},
    {"bmsk", [](Emitter& e) { e.result(fieldMask(e, e.ir.getInt32(0), wrapped(e, 1), wrapped(e, 2))); }},
    {"szext", [](Emitter& e) { e.result(extendFrom(e, e.source(1), wrapped(e, 2))); }},
    {"prmt", permuteBytes},
};

} // namespace

std::span<const Rule> bitRules() {
    return rules;
}

} // namespace heddle::ptx
