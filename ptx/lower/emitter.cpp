#include "ptx/lower/emitter.h"

namespace heddle::ptx {
namespace {

abi::Segment segmentOf(unsigned addressSpace) {
    switch (addressSpace) {
    case space::generic:
        return abi::Segment::Generic;
    case space::shared:
        return abi::Segment::Shared;
    case space::local:
        return abi::Segment::Local;
    default:
        return abi::Segment::Global;
    }
}

} // namespace

const Type& Emitter::operandType(size_t index) const {
    const std::optional<Type>& given = opcode.operandTypes[index];
    return given ? *given : type();
}

Value* Emitter::source(size_t index) {
    return frame.read(operand(index), operandType(index));
}

void Emitter::result(Value* value, Value* predicate) {
    const Operand& target = operand(0);
    if (target.kind != Operand::Kind::Pair) {
        frame.write(target, value, operandType(0));
        return;
    }
    frame.write(target.elements[0], value, operandType(0));
    frame.write(target.elements[1], predicate, Type::named("pred"));
}

Value* Emitter::pointer(size_t index, Space stateSpace) {
    const Operand& address = operand(index);
    const Operand& base = address.elements.front();
    if (address.elements.size() > 1)
        invalid(address.position, "only a texture's address has several parts");

    unsigned addressSpace = addressSpaceFor(stateSpace);
    if (stateSpace == Space::Param)
        addressSpace = frame.function().isKernel ? space::constant : space::local;
    Value* start = nullptr;
    if (base.kind == Operand::Kind::Variable) {
        if (stateSpace != Space::Generic && stateSpace != base.declaration->space)
            invalid(base.position, "this variable is not in the instruction's state space");
        start = frame.addressOf(base);
    } else {
        bool isOffset = addressSpace == space::shared || addressSpace == space::local;
        start = ir.CreateIntToPtr(frame.read(base, Type::named(isOffset ? "u32" : "u64")),
                                  ir.getPtrTy(addressSpace));
    }
    return address.offset == 0 ? start : ir.CreatePtrAdd(start, ir.getInt64(address.offset));
}

void Emitter::check(abi::Use use, Value* pointer, unsigned size, Value* bytes) {
    if (!frame.program().checksMemory() || opcode.space == Space::Param)
        return;
    abi::Site site{frame.program().placeOf(frame.function(), position()), static_cast<uint16_t>(size), use,
                   segmentOf(pointer->getType()->getPointerAddressSpace())};
    emitCheck(ir, site, pointer, bytes ? bytes : ir.getInt32(size));
}

void Emitter::noteWait() {
    check(abi::Use::Wait, llvm::ConstantPointerNull::get(ir.getPtrTy()), 1);
}

llvm::Constant* Emitter::constant(const Value* like, int64_t value) {
    unsigned bits = like->getType()->getIntegerBitWidth();
    return llvm::ConstantInt::get(like->getType(), llvm::APInt(64, value, true).sextOrTrunc(bits));
}

Value* Emitter::clamp(Value* value, int64_t lowest, int64_t highest) {
    value = ir.CreateBinaryIntrinsic(llvm::Intrinsic::smax, value, constant(value, lowest));
    return ir.CreateBinaryIntrinsic(llvm::Intrinsic::smin, value, constant(value, highest));
}

Value* Emitter::perLane(const Type& type, llvm::ArrayRef<Value*> operands,
                        llvm::function_ref<Value*(llvm::ArrayRef<Value*>)> compute) {
    if (type.lanes == 1)
        return compute(operands);
    llvm::Type* laneType = typeFor(type.lane(), ir.getContext());
    llvm::SmallVector<llvm::SmallVector<Value*>, 2> lanes(type.lanes);
    for (Value* whole : operands)
        for (auto [lane, part] : llvm::zip_equal(lanes, unpack(whole, type.lanes)))
            lane.push_back(ir.CreateBitCast(part, laneType));
    return pack(llvm::to_vector(llvm::map_range(lanes, compute)));
}

Value* Emitter::pack(llvm::ArrayRef<Value*> parts) {
    uint64_t width = parts.front()->getType()->getPrimitiveSizeInBits();
    llvm::Type* wholeType = ir.getIntNTy(width * parts.size());
    Value* whole = ir.CreateZExt(bitsOf(parts.front()), wholeType);
    for (size_t i = 1; i < parts.size(); ++i)
        whole = ir.CreateOr(whole, ir.CreateShl(ir.CreateZExt(bitsOf(parts[i]), wholeType), i * width));
    return whole;
}

llvm::SmallVector<Value*> Emitter::unpack(Value* whole, unsigned count) {
    whole = bitsOf(whole);
    unsigned width = whole->getType()->getIntegerBitWidth() / count;
    llvm::SmallVector<Value*> parts;
    for (uint64_t i = 0; i < count; ++i)
        parts.push_back(
            ir.CreateTrunc(i == 0 ? whole : ir.CreateLShr(whole, i * width), ir.getIntNTy(width)));
    return parts;
}

Value* Emitter::bitsOf(Value* value) {
    return ir.CreateBitCast(value, ir.getIntNTy(value->getType()->getPrimitiveSizeInBits()));
}

} // namespace heddle::ptx
