// Atomic updates and fences.
#include "ptx/lower/ordering.h"
#include "ptx/lower/real.h"

namespace heddle::ptx {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;

Value* compareAndSwap(Emitter& e, Value* pointer, Value* expected, Value* desired) {
    AtomicOrdering ordering = orderingOf(e, AtomicOrdering::Monotonic);
    Value* outcome =
        e.ir.CreateAtomicCmpXchg(pointer, expected, desired, {}, ordering,
                                 llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), scopeOf(e));
    return e.ir.CreateExtractValue(outcome, 0);
}

Value* combineHalves(Emitter& e, llvm::ArrayRef<Value*> in) {
    Type lane = e.type().lane();
    Value* a = decodeReal(e, in[0], lane);
    Value* b = decodeReal(e, in[1], lane);
    auto choice = e.has("min") ? llvm::Intrinsic::minimumnum : llvm::Intrinsic::maximumnum;
    return encodeReal(e, e.has("add") ? e.ir.CreateFAdd(a, b) : e.ir.CreateBinaryIntrinsic(choice, a, b),
                      lane);
}

/// Half types are integers in our IR, so their updates retry until no other thread came between.
Value* updateHalves(Emitter& e, Value* pointer, Value* operand) {
    auto& ir = e.ir;
    llvm::LoadInst* first = ir.CreateLoad(operand->getType(), pointer);
    first->setAtomic(AtomicOrdering::Monotonic, scopeOf(e));
    llvm::BasicBlock* retry = e.frame.newBlock("retry");
    llvm::BasicBlock* done = e.frame.newBlock("updated");
    ir.CreateBr(retry);

    ir.SetInsertPoint(retry);
    llvm::PHINode* expected = ir.CreatePHI(operand->getType(), 2);
    Value* desired = e.perLane(e.type(), {expected, operand}, [&](auto in) { return combineHalves(e, in); });
    Value* found = compareAndSwap(e, pointer, expected, desired);
    expected->addIncoming(first, first->getParent());
    expected->addIncoming(found, retry);
    ir.CreateCondBr(ir.CreateICmpEQ(found, expected), done, retry);
    ir.SetInsertPoint(done);
    return found;
}

/// Gives the value from before.
Value* updateElement(Emitter& e, Value* pointer, Value* operand) {
    if (e.has("cas"))
        return compareAndSwap(e, pointer, operand, e.source(3));
    if (e.type().isFloat() && operand->getType()->isIntegerTy())
        return updateHalves(e, pointer, operand);
    bool isSigned = e.type().isSigned();
    auto operation = e.choose({{"and", AtomicRMWInst::And},
                               {"or", AtomicRMWInst::Or},
                               {"xor", AtomicRMWInst::Xor},
                               {"add", e.type().isFloat() ? AtomicRMWInst::FAdd : AtomicRMWInst::Add},
                               {"inc", AtomicRMWInst::UIncWrap},
                               {"dec", AtomicRMWInst::UDecWrap},
                               {"min", isSigned ? AtomicRMWInst::Min : AtomicRMWInst::UMin},
                               {"max", isSigned ? AtomicRMWInst::Max : AtomicRMWInst::UMax}},
                              AtomicRMWInst::Xchg);
    return e.ir.CreateAtomicRMW(operation, pointer, operand, {}, orderingOf(e, AtomicOrdering::Monotonic),
                                scopeOf(e));
}

std::vector<Operand> elementsOf(Emitter& e, size_t index) {
    std::vector<Operand> elements = Frame::elements(e.operand(index));
    if (elements.size() != e.opcode.vector)
        invalid(e.operand(index).position, "this vector does not fit the instruction");
    return elements;
}

/// Of a vector, the manual makes only each element atomic.
void update(Emitter& e) {
    size_t address = e.is("atom") ? 1 : 0;
    Value* start = e.pointer(address);
    e.check(abi::Use::Update, start, e.type().bytes() * e.opcode.vector);
    llvm::SmallVector<Value*> before;
    for (auto [index, operand] : llvm::enumerate(elementsOf(e, address + 1))) {
        Value* pointer =
            index == 0 ? start : e.ir.CreatePtrAdd(start, e.ir.getInt64(index * e.type().bytes()));
        before.push_back(updateElement(e, pointer, e.frame.read(operand, e.type())));
    }
    if (e.is("atom"))
        for (auto [target, value] : llvm::zip_equal(elementsOf(e, 0), before))
            e.frame.write(target, value, e.type());
}

void fence(Emitter& e) {
    auto plain = e.is("membar") ? AtomicOrdering::SequentiallyConsistent : AtomicOrdering::AcquireRelease;
    e.ir.CreateFence(orderingOf(e, plain), scopeOf(e));
}

constexpr Rule rules[] = {{"atom", update}, {"red", update}, {"membar", fence}, {"fence", fence}};

} // namespace

std::span<const Rule> atomicRules() {
    return rules;
}

} // namespace heddle::ptx
