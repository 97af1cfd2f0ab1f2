// Moves, loads, stores, addresses, the stack and cache hints.
#include "ptx/layout.h"
#include "ptx/lower/ordering.h"
#include "support/text.h"

namespace heddle::ptx {
namespace {

using llvm::AtomicOrdering;

/// An operand as `count` values of the type. Where it has more registers than that, each value is split among
/// them.
class DataOperand {
public:
    DataOperand(Emitter& e, size_t index)
        : e_(e), registers_(Frame::elements(e.operand(index))), type_(e.type()) {
        bool isWhole = registers_.size() == e.opcode.vector;
        isSplit_ = !isWhole && e.opcode.vector == 1 && !registers_.empty() &&
                   e.operand(index).kind != Operand::Kind::Special && type_.bytes() % registers_.size() == 0;
        if (!isWhole && !isSplit_)
            invalid(e.operand(index).position,
                    format("a vector of {} does not fit this instruction", registers_.size()));
        if (isSplit_)
            type_ = Type::integer(Type::Kind::Bits, type_.bits / registers_.size());
    }

    llvm::SmallVector<Value*> read() const {
        llvm::SmallVector<Value*> values;
        for (const Operand& operand : registers_)
            values.push_back(e_.frame.read(operand, type_));
        return isSplit_ ? llvm::SmallVector<Value*>{e_.pack(values)} : values;
    }

    void write(llvm::SmallVector<Value*> values) const {
        if (isSplit_)
            values = e_.unpack(values.front(), registers_.size());
        for (auto [operand, value] : llvm::zip_equal(registers_, values))
            e_.frame.write(operand, value, type_);
    }

    bool isSink(size_t element) const { return !isSplit_ && registers_[element].kind == Operand::Kind::Sink; }

private:
    Emitter& e_;
    std::vector<Operand> registers_;
    Type type_;
    bool isSplit_;
};

/// How one load or store reaches memory. A vector goes element by element, which AMDGPU's vectoriser joins
/// again, unless other threads may be watching: CUB, for one, publishes a status and a value with a single
/// store.
class Access {
public:
    Access(Emitter& e, size_t addressOperand)
        : e_(e), pointer_(e.pointer(addressOperand)), ordering_(orderingOf(e, AtomicOrdering::NotAtomic)),
          isVolatile_(e.has("volatile") || e.has("mmio")), bytes_(e.type().bytes() * e.opcode.vector) {
        inOnePiece_ = (isVolatile_ || ordering_ != AtomicOrdering::NotAtomic) && bytes_ <= 16;
        // Programs bypass NVIDIA's first cache to see what other blocks wrote.
        if (e.is("ld") && (e.has("cg") || e.has("cv")))
            ordering_ = AtomicOrdering::Monotonic;
        e.check(e.is("st") ? abi::Use::Write : abi::Use::Read, pointer_, bytes_);
    }

    llvm::SmallVector<Value*> load() {
        unsigned count = e_.opcode.vector;
        if (inOnePiece_)
            return e_.unpack(loadPiece(e_.ir.getIntNTy(8 * bytes_), 0), count);
        llvm::SmallVector<Value*> values;
        for (unsigned i = 0; i < count; ++i)
            values.push_back(loadPiece(typeFor(e_.type(), e_.ir.getContext()), i * e_.type().bytes()));
        return values;
    }

    void store(const DataOperand& data) {
        llvm::SmallVector<Value*> values = data.read();
        if (inOnePiece_)
            values = {e_.pack(values)};
        for (auto [i, value] : llvm::enumerate(values)) {
            if (values.size() > 1 && data.isSink(i))
                continue;
            uint64_t offset = i * e_.type().bytes();
            if (isTooWideForAtomic(value->getType()) && ordering_ == AtomicOrdering::Release)
                e_.ir.CreateFence(ordering_, scopeOf(e_));
            applyOrdering(e_.ir.CreateAlignedStore(value, pointerAt(offset), alignmentAt(offset)),
                          value->getType());
        }
    }

private:
    Value* loadPiece(llvm::Type* type, uint64_t offset) {
        llvm::LoadInst* load = e_.ir.CreateAlignedLoad(type, pointerAt(offset), alignmentAt(offset));
        applyOrdering(load, type);
        if (e_.has("nc") || load->getPointerAddressSpace() == space::constant)
            load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                              llvm::MDNode::get(e_.ir.getContext(), {}));
        if (isTooWideForAtomic(type) && ordering_ == AtomicOrdering::Acquire)
            e_.ir.CreateFence(ordering_, scopeOf(e_));
        return load;
    }

    /// LLVM has no 128-bit atomics on AMDGPU, where a volatile access of that size is one uncached
    /// instruction.
    static bool isTooWideForAtomic(const llvm::Type* type) { return type->isIntegerTy(128); }

    void applyOrdering(auto* access, const llvm::Type* type) {
        bool isOrdered = ordering_ != AtomicOrdering::NotAtomic;
        access->setVolatile(isVolatile_ || (isOrdered && isTooWideForAtomic(type)));
        if (isOrdered && !isTooWideForAtomic(type))
            access->setAtomic(ordering_, scopeOf(e_));
    }

    Value* pointerAt(uint64_t offset) {
        return offset == 0 ? pointer_ : e_.ir.CreatePtrAdd(pointer_, e_.ir.getInt64(offset));
    }
    llvm::Align alignmentAt(uint64_t offset) const {
        return llvm::commonAlignment(llvm::Align(bytes_), offset);
    }

    Emitter& e_;
    Value* pointer_;
    AtomicOrdering ordering_;
    bool isVolatile_;
    unsigned bytes_;
    bool inOnePiece_;
};

void move(Emitter& e) {
    DataOperand(e, 0).write(DataOperand(e, 1).read());
}

void load(Emitter& e) {
    DataOperand(e, 0).write(Access(e, 1).load());
}

void store(Emitter& e) {
    Access(e, 0).store(DataOperand(e, 1));
}

/// Only shared and local addresses differ from generic ones.
void convertAddress(Emitter& e) {
    auto& ir = e.ir;
    Value* address = e.source(1);
    if (e.opcode.space == Space::Shared || e.opcode.space == Space::Local) {
        llvm::Type* from = ir.getPtrTy(addressSpaceFor(e.opcode.space));
        llvm::Type* to = ir.getPtrTy(space::generic);
        if (e.has("to"))
            std::swap(from, to);
        address =
            ir.CreatePtrToInt(ir.CreateAddrSpaceCast(ir.CreateIntToPtr(address, from), to), ir.getInt64Ty());
    }
    e.result(address);
}

Value* isWithin(Emitter& e, Value* address, Value* start, uint64_t bytes) {
    auto& ir = e.ir;
    return ir.CreateICmpULT(ir.CreateSub(address, ir.CreatePtrToInt(start, ir.getInt64Ty())),
                            ir.getInt64(bytes));
}

/// Constant memory has no window. It is the module's constant variables.
Value* isConstant(Emitter& e, Value* address) {
    Value* found = e.ir.getFalse();
    for (const Declaration* variable : e.frame.program().outline().deviceVariables) {
        if (variable->space != Space::Const)
            continue;
        e.frame.program().expandBy(8, e.position());
        found = e.ir.CreateOr(
            found, isWithin(e, address, e.frame.addressOf({.declaration = variable}), variable->size));
    }
    return found;
}

void testAddress(Emitter& e) {
    auto& ir = e.ir;
    Value* address = e.source(1);
    auto isIn = [&](Builtin window) { return callBuiltin(ir, window, {address}); };
    switch (e.opcode.space) {
    case Space::Shared:
        e.result(isIn(Builtin::IsShared));
        break;
    case Space::Local:
        e.result(isIn(Builtin::IsLocal));
        break;
    case Space::Const:
        e.result(isConstant(e, address));
        break;
    case Space::Param:
        e.result(isWithin(e, address,
                          ir.CreatePtrAdd(e.frame.arguments(), ir.getInt64(sizeof(abi::LaunchHeader))),
                          describeKernel(e.frame.program().kernel()).parameterBytes));
        break;
    default:
        e.result(ir.CreateNot(
            ir.CreateOr({isIn(Builtin::IsShared), isIn(Builtin::IsLocal), isConstant(e, address)})));
    }
}

void allocate(Emitter& e) {
    auto& ir = e.ir;
    constexpr uint64_t mostAlignment = 1 << 23;
    const auto* asked =
        llvm::dyn_cast<llvm::ConstantInt>(e.operandCount() == 3 ? e.source(2) : ir.getInt32(1));
    if (!asked || !asked->getValue().isPowerOf2() || asked->getZExtValue() > mostAlignment)
        invalid(e.operand(2).position,
                format("an alignment must be a constant power of two, up to {}", mostAlignment));
    // A size that no stack has must not wrap around to one that fits.
    Value* bytes = e.source(1);
    bytes = ir.CreateBinaryIntrinsic(llvm::Intrinsic::umin, bytes, Emitter::constant(bytes, INT32_MAX));
    Value* top = ir.CreateSub(callBuiltin(ir, Builtin::StackTop), ir.CreateTrunc(bytes, ir.getInt32Ty()));
    top = ir.CreateAnd(top, -std::max<uint32_t>(asked->getZExtValue(), 8));
    callBuiltin(ir, Builtin::SetStackTop, {top});
    e.result(top);
}

void restoreStack(Emitter& e) {
    callBuiltin(e.ir, Builtin::SetStackTop, {e.ir.CreateTrunc(e.source(0), e.ir.getInt32Ty())});
}

/// No program can tell whether a hint was taken.
void ignoreHint(Emitter&) {}

constexpr Rule rules[] = {
    {"mov", move},
    {"ld", load},
    {"ldu", load},
    {"st", store},
    {"cvta", convertAddress},
    {"isspacep", testAddress},
    {"alloca", allocate},
    {"stacksave", [](Emitter& e) { e.result(callBuiltin(e.ir, Builtin::StackTop)); }},
    {"stackrestore", restoreStack},
    {"createpolicy", [](Emitter& e) { e.result(e.ir.getInt64(0)); }},
    {"applypriority", ignoreHint},
    {"discard", ignoreHint},
    {"prefetch", ignoreHint},
    {"prefetchu", ignoreHint},
};

} // namespace

std::span<const Rule> memoryRules() {
    return rules;
}

} // namespace heddle::ptx
