#include "ptx/cpu/memory.h"

#include "ptx/cpu/atomics.h"
#include "ptx/cpu/warp_form.h"

#include <llvm/IR/MDBuilder.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

bool hasInstructionFor(const Record& record, Level level) {
    bool fits = record.elementBytes() == 4 || record.elementBytes() == 8;
    return fits && level >= (record.stores() ? Level::V4 : Level::V3);
}

bool isVector(const Value* value) {
    return value->getType()->isVectorTy();
}

} // namespace

MemoryWidener::MemoryWidener(Lanes& lanes) : lanes_(lanes), ir_(lanes.ir), patterns_(lanes) {
    std::optional<Record> open;
    auto close = [&] {
        if (open)
            records_.try_emplace(open->stores() ? open->fields.back().access : &open->first(), *open);
        open.reset();
    };
    for (const Instruction& instruction : lanes.block()) {
        if (!instruction.mayReadOrWriteMemory() || (open && open->extend(instruction)))
            continue;
        close();
        if (isa<LoadInst, StoreInst>(instruction))
            open.emplace(instruction);
    }
    close();
}

void MemoryWidener::widen(const Instruction& access) {
    if (!isa<LoadInst, StoreInst>(access) || spaceOf(access) == laneSpace) {
        if (Value* value =
                isa<LoadInst, StoreInst>(access) ? accessLaneArray(access) : widenUpdate(lanes_, access))
            lanes_.define(access, value);
    } else if (auto record = records_.find(&access); record != records_.end()) {
        for (auto [value, field] : zip(move(record->second), record->second.fields))
            lanes_.define(*field.access, value);
    }
}

/// The store is of the full width, because reloading what a masked store wrote is slow.
Value* MemoryWidener::accessLaneArray(const Instruction& access) {
    const auto* offset = dyn_cast<ConstantExpr>(pointerOf(access)); // offset 0 is the null pointer
    Value* array =
        fieldOf(ir_, WarpParameter, offset ? cast<ConstantInt>(offset->getOperand(0))->getZExtValue() : 0);
    LoadInst* old =
        ir_.CreateAlignedLoad(Lanes::vectorOf(getLoadStoreType(&access)), array, Align(64), access.getName());
    old->copyMetadata(access, LLVMContext::MD_invariant_load);
    if (isa<LoadInst>(access))
        return old;
    lanes_.storeWhole(lanes_.blend(lanes_.mask(), lanes_.vector(access.getOperand(0)), old), array,
                      Align(64));
    return nullptr;
}

FieldValues MemoryWidener::move(const Record& record) {
    Address address(lanes_, pointerOf(record.first()));
    FieldValues stored;
    if (record.stores())
        for (const Record::Field& field : record.fields)
            stored.push_back(lanes_.operand(field.access->getOperandUse(0)));

    if (!isVector(address.index())) {
        FieldValues loaded;
        Value* pointer = address.at(address.index());
        for (size_t field = 0; field < record.fields.size(); ++field)
            if (Value* value =
                    once(record, field, pointer, stored.empty() ? nullptr : lanes_.lastOf(stored[field])))
                loaded.push_back(value);
        return loaded;
    }
    for (Value*& value : stored)
        value = lanes_.splat(value);
    if (record.elementType()->isIntegerTy(128))
        return byLanes(record, address, stored);

    // x86 keeps vector accesses in order and their aligned elements whole. Only LLVM must be held back.
    auto holdBack = [&] {
        if (record.first().isAtomic() || record.first().isVolatile())
            ir_.CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
    };
    holdBack();
    FieldValues loaded = tryPatterns(record, address, stored);
    holdBack();
    return loaded;
}

FieldValues MemoryWidener::tryPatterns(const Record& record, const Address& address,
                                       const FieldValues& stored) {
    SmallVector<Pattern, 2> patterns = patterns_.find(record, address);
    if (patterns.empty())
        return byLanes(record, address, stored);
    if (patterns.front().holds == ir_.getTrue())
        return moveByPattern(lanes_, record, patterns.front(), stored);

    BasicBlock* done = lanes_.newBlock("accessed");
    FieldValues loaded;
    if (!record.stores())
        for (const Record::Field& field : record.fields)
            loaded.push_back(
                PHINode::Create(Lanes::vectorOf(record.elementType()), 3, field.access->getName(), done));
    auto finish = [&](const FieldValues& values) {
        for (auto [phi, value] : zip_equal(loaded, values))
            cast<PHINode>(phi)->addIncoming(value, ir_.GetInsertBlock());
        ir_.CreateBr(done);
    };
    for (const Pattern& pattern : patterns) {
        BasicBlock* taken = lanes_.newBlock("pattern");
        BasicBlock* otherwise = lanes_.newBlock("no.pattern");
        MDNode* odds =
            MDBuilder(ir_.getContext()).createBranchWeights(&pattern == &patterns.back() ? 200 : 2, 1);
        ir_.CreateCondBr(pattern.holds, taken, otherwise, odds);
        ir_.SetInsertPoint(taken);
        finish(moveByPattern(lanes_, record, pattern, stored));
        ir_.SetInsertPoint(otherwise);
    }
    finish(byLanes(record, address, stored));
    done->moveAfter(ir_.GetInsertBlock());
    ir_.SetInsertPoint(done);
    return loaded;
}

FieldValues MemoryWidener::byLanes(const Record& record, const Address& address, const FieldValues& stored) {
    FieldValues loaded;
    for (auto [number, field] : enumerate(record.fields)) {
        Value* value = nullptr;
        if (hasInstructionFor(record, lanes_.level)) {
            Value* pointers = address.displacedBy(field.place * record.elementBytes()).at(address.index());
            Value* flags = lanes_.toFlags(lanes_.mask());
            if (record.stores())
                ir_.CreateMaskedScatter(stored[number], pointers, Align(record.elementBytes()), flags);
            else
                value = ir_.CreateMaskedGather(Lanes::vectorOf(record.elementType()), pointers,
                                               Align(record.elementBytes()), flags);
        } else {
            SmallVector<Value*, 2> operands{address.index()};
            if (record.stores())
                operands.push_back(stored[number]);
            value = lanes_.forEachLane(operands, [&, index = number](ArrayRef<Value*> own) {
                return once(record, index, address.at(own[0]), record.stores() ? own[1] : nullptr);
            });
        }
        if (value)
            loaded.push_back(value);
    }
    return loaded;
}

/// One lane's access of one field, given a pointer to its record.
Value* MemoryWidener::once(const Record& record, size_t field, Value* pointer, Value* stored) {
    auto [access, place] = record.fields[field];
    pointer = ir_.CreateConstGEP1_32(record.elementType(), pointer, place);
    Instruction* copy = ir_.Insert(access->clone(), access->getName());
    copy->setOperand(pointerIndexOf(*access), pointer);
    bool wouldBeSplit = copy->isVolatile() && record.elementType()->isIntegerTy(128);
    if (auto* load = dyn_cast<LoadInst>(copy)) {
        if (wouldBeSplit)
            load->setAtomic(AtomicOrdering::Monotonic);
        return load;
    }
    copy->setOperand(0, stored);
    if (wouldBeSplit)
        cast<StoreInst>(copy)->setAtomic(AtomicOrdering::Monotonic);
    return nullptr;
}

} // namespace heddle::ptx::cpu
