// A locked instruction costs as much as twenty others, so a warp whose lanes update one word takes the lock
// once where it can. A block runs on one host thread, so updates of its own memory need no lock at all.
#include "ptx/cpu/atomics.h"

#include "ptx/cpu/warp_form.h"

#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

Value* updateAlone(IRBuilder<>& ir, const Instruction& update, Value* pointer, ArrayRef<Value*> values) {
    Value* old = ir.CreateLoad(values[0]->getType(), pointer);
    const auto* modify = dyn_cast<AtomicRMWInst>(&update);
    ir.CreateStore(modify ? buildAtomicRMWValue(modify->getOperation(), ir, old, values[0])
                          : ir.CreateSelect(ir.CreateICmpEQ(old, values[0]), values[1], old),
                   pointer);
    return old;
}

bool isBlocksOwn(const Instruction& update) {
    return spaceOf(update) == space::shared || spaceOf(update) == space::local;
}

Value* updateOnce(IRBuilder<>& ir, const Instruction& update, Value* pointer, ArrayRef<Value*> values) {
    if (isBlocksOwn(update))
        return updateAlone(ir, update, pointer, values);
    Instruction* copy = ir.Insert(update.clone(), update.getName());
    copy->setOperand(0, pointer);
    for (auto [index, value] : enumerate(values))
        copy->setOperand(index + 1, value);
    return isa<AtomicCmpXchgInst>(copy) ? ir.CreateExtractValue(copy, 0) : copy;
}

std::optional<RecurKind> reductionFor(const AtomicRMWInst& update) {
    static constexpr std::pair<AtomicRMWInst::BinOp, RecurKind> kinds[] = {
        {AtomicRMWInst::Add, RecurKind::Add},   {AtomicRMWInst::And, RecurKind::And},
        {AtomicRMWInst::Or, RecurKind::Or},     {AtomicRMWInst::Xor, RecurKind::Xor},
        {AtomicRMWInst::Min, RecurKind::SMin},  {AtomicRMWInst::Max, RecurKind::SMax},
        {AtomicRMWInst::UMin, RecurKind::UMin}, {AtomicRMWInst::UMax, RecurKind::UMax}};
    for (auto [operation, kind] : kinds)
        if (operation == update.getOperation())
            return kind;
    return std::nullopt;
}

/// Lets the lanes take turns at a copy of the word, and swaps that in if the word is unchanged meanwhile.
Value* updateThroughCopy(Lanes& lanes, const AtomicRMWInst& update, Value* pointer, Value* values) {
    IRBuilder<>& ir = lanes.ir;
    Type* bits = ir.getIntNTy(update.getType()->getPrimitiveSizeInBits());
    BasicBlock* retry = lanes.newBlock("retry");
    ir.CreateBr(retry);
    ir.SetInsertPoint(retry);
    LoadInst* expected = ir.CreateLoad(bits, pointer);
    expected->setAtomic(AtomicOrdering::Monotonic);
    Value* copy = lanes.scratch(2);
    ir.CreateStore(expected, copy);
    Value* before =
        lanes.forEachLane(values, [&](ArrayRef<Value*> own) { return updateAlone(ir, update, copy, own); });
    Value* swap = ir.CreateAtomicCmpXchg(pointer, expected, ir.CreateLoad(bits, copy), {},
                                         AtomicOrdering::SequentiallyConsistent, AtomicOrdering::Monotonic);
    BasicBlock* done = lanes.newBlock("updated");
    ir.CreateCondBr(ir.CreateExtractValue(swap, 1), done, retry);
    ir.SetInsertPoint(done);
    return before;
}

} // namespace

Value* widenUpdate(Lanes& lanes, const Instruction& update) {
    IRBuilder<>& ir = lanes.ir;
    Address address(lanes, pointerOf(update));
    SmallVector<Value*> operands{address.index()};
    for (const Use& value : drop_begin(update.operands()))
        operands.push_back(lanes.operand(value));

    const auto* modify = dyn_cast<AtomicRMWInst>(&update);
    const auto* known = dyn_cast<ConstantInt>(lanes.mask());
    if (modify && !address.index()->getType()->isVectorTy() && !(known && known->getValue().isPowerOf2())) {
        if (std::optional<RecurKind> kind = reductionFor(*modify); kind && update.use_empty()) {
            Value* neutral = lanes.splat(getRecurrenceIdentity(*kind, update.getType(), {}));
            Value* all = createSimpleReduction(
                ir, lanes.blend(lanes.mask(), lanes.splat(operands[1]), neutral), *kind);
            updateOnce(ir, update, address.at(address.index()), all);
            return nullptr;
        }
        if (modify->isFloatingPointOperation() && !isBlocksOwn(update))
            return updateThroughCopy(lanes, *modify, address.at(address.index()), operands[1]);
    }
    return lanes.forEachLane(operands, [&](ArrayRef<Value*> own) {
        Value* before = updateOnce(ir, update, address.at(own[0]), own.drop_front());
        return update.use_empty() ? nullptr : before;
    });
}

} // namespace heddle::ptx::cpu
