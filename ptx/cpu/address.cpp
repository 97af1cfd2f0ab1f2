#include "ptx/cpu/address.h"

#include "ptx/cpu/warp_form.h"

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

constexpr unsigned maxLinks = 10;
constexpr uint64_t maxScale = 1 << 16;

} // namespace

void Address::Linear::add(IRBuilder<>& ir, Value* term) {
    term = Linear{nullptr, scale}.of(ir, term);
    offset = offset ? ir.CreateAdd(term, offset) : term;
}

Value* Address::Linear::of(IRBuilder<>& ir, Value* x) const {
    if (scale != 1)
        x = ir.CreateMul(x, ConstantInt::get(x->getType(), scale));
    if (!offset)
        return x;
    return ir.CreateAdd(x, x->getType()->isVectorTy() ? ir.CreateVectorSplat(abi::warpSize, offset) : offset);
}

Address::Address(Lanes& lanes, const Use& pointer) : lanes_(lanes) {
    IRBuilder<>& ir = lanes.ir;
    outer_.offset = lanes.windowFor(pointer->getType()->getPointerAddressSpace());
    if (isa<ConstantPointerNull, UndefValue>(pointer)) {
        index_ = ir.getInt64(0);
        return;
    }
    Displaced integer(cast<Operator>(pointer)->getOperand(0));
    original_ = integer.base;
    if (original_->getType()->isIntegerTy(32))
        extension_ = Extension::Offset;

    // The inttoptr may have been merged with one in a loop that lanes leave at different times.
    if (isa<Constant>(pointer) || !lanes.divergence.varies(pointer)) {
        index_ = lanes.scalar(original_);
    } else {
        for (unsigned links = 0; links < maxLinks && isa<Instruction>(original_); ++links)
            if (lanes.isConstant(original_) || !peel(*cast<Instruction>(original_)))
                break;
        index_ = lanes.vector(original_);
    }
    displacement_ = integer.displacement;
}

bool Address::peel(const Instruction& operation) {
    if (!isa<BinaryOperator, CastInst>(operation) || !lanes_.seesOperandsOf(operation))
        return false;
    auto varying = make_filter_range(operation.operands(),
                                     [&](const Use& use) { return lanes_.divergence.varies(use); });
    if (!hasSingleElement(varying))
        return false;
    const Use& next = *varying.begin();
    const Value* other = isa<CastInst>(operation) ? nullptr : operation.getOperand(1 - next.getOperandNo());
    Linear& part = extension_ == Extension::None ? outer_ : inner_;

    switch (operation.getOpcode()) {
    case Instruction::Add:
        part.add(lanes_.ir, lanes_.scalar(other));
        break;
    case Instruction::Sub:
        if (next.getOperandNo() != 0)
            return false;
        part.add(lanes_.ir, lanes_.ir.CreateNeg(lanes_.scalar(other)));
        break;
    case Instruction::SExt:
    case Instruction::ZExt:
        if (extension_ != Extension::None || !next->getType()->isIntegerTy(32))
            return false;
        extension_ = isa<SExtInst>(operation) ? Extension::Signed : Extension::Unsigned;
        break;
    case Instruction::Mul:
    case Instruction::Shl: {
        const auto* constant = dyn_cast<ConstantInt>(other);
        bool shifts = operation.getOpcode() == Instruction::Shl;
        if (!constant || (shifts && next.getOperandNo() != 0))
            return false;
        uint64_t factor =
            shifts ? uint64_t{1} << constant->getLimitedValue(31) : constant->getLimitedValue(maxScale + 1);
        if (factor == 0 || factor * scale() > maxScale)
            return false;
        part.scale *= factor;
        break;
    }
    default:
        return false;
    }
    original_ = next.get();
    return true;
}

Value* Address::at(Value* index) const {
    IRBuilder<>& ir = lanes_.ir;
    Value* narrow = inner_.of(ir, index);
    Type* wide = narrow->getType()->getWithNewBitWidth(64);
    bool isVector = wide->isVectorTy();
    if (!isVector || !isa_and_nonnull<Instruction, Argument>(outer_.offset)) {
        Value* address = outer_.of(ir, ir.CreateIntCast(narrow, wide, extension_ != Extension::Unsigned));
        address = ir.CreateAdd(address, ConstantInt::getSigned(wide, displacement_));
        return ir.CreateIntToPtr(address, wide->getWithNewType(ir.getPtrTy()));
    }

    // x86 gathers from a base and signed 32-bit indices.
    int64_t displacement = displacement_;
    if (extension_ == Extension::Unsigned) {
        narrow = ir.CreateXor(narrow, uint64_t{1} << 31);
        displacement += static_cast<int64_t>(outer_.scale << 31);
    }
    Value* base = ir.CreateIntToPtr(ir.CreateAdd(outer_.offset, ir.getInt64(displacement)), ir.getPtrTy());
    return ir.CreateGEP(ArrayType::get(ir.getInt8Ty(), outer_.scale), base, narrow);
}

Value* Address::isLinearFrom(Value* index, uint64_t steps) const {
    IRBuilder<>& ir = lanes_.ir;
    steps *= inner_.scale;
    if (extension_ == Extension::Signed)
        return ir.CreateICmpSLE(inner_.of(ir, index), ir.getInt32(INT32_MAX - steps));
    if (extension_ == Extension::Unsigned)
        return ir.CreateICmpULE(inner_.of(ir, index), ir.getInt32(UINT32_MAX - steps));
    return ir.getTrue();
}

} // namespace heddle::ptx::cpu
