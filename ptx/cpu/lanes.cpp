#include "ptx/cpu/lanes.h"

#include "ptx/cpu/warp_form.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

/// The mask for a comparison of words on AVX2. Each register's signs are read by themselves, because packing
/// them into one register crosses its halves three times.
Value* compareByRegisters(IRBuilder<>& ir, const CmpInst& comparison) {
    constexpr unsigned registerLanes = 8;
    CmpInst::Predicate predicate = comparison.getPredicate();
    bool isInverted = is_contained({CmpInst::ICMP_NE, CmpInst::ICMP_SGE, CmpInst::ICMP_SLE}, predicate);
    if (isInverted) // AVX2 has only their opposites
        predicate = comparison.getInversePredicate();

    Value* mask = ir.getInt32(0);
    for (unsigned first = 0; first < abi::warpSize; first += registerLanes) {
        SmallVector<int, 16> lanes = createSequentialMask(first, registerLanes, 0);
        Value* left = ir.CreateShuffleVector(comparison.getOperand(0), lanes);
        Value* right = ir.CreateShuffleVector(comparison.getOperand(1), lanes);
        Value* bits = ir.CreateBitCast(ir.CreateFreeze(ir.CreateCmp(predicate, left, right)), ir.getInt8Ty());
        mask = ir.CreateOr(ir.CreateShl(ir.CreateZExt(bits, ir.getInt32Ty()), first), mask);
    }
    return isInverted ? ir.CreateNot(mask) : mask;
}

} // namespace

Lanes::Lanes(Function& warp, Function& widened, const Circumstances& circumstances)
    : Circumstances(circumstances), ir(widened.getContext()), divergence(warp, uniformityInWarp),
      cohorts(warp, divergence), function_(widened) {
    BasicBlock* entry = newBlock("entry");
    ir.SetInsertPoint(newBlock("sweep"));
    BranchInst::Create(ir.GetInsertBlock(), entry);
}

void Lanes::enter(const BasicBlock& block, Value* mask) {
    block_ = &block;
    mask_ = mask;
}

void Lanes::leave() {
    endings_[block_] = {ir.GetInsertBlock(), mask_};
    BasicBlock* next = newBlock("next");
    ir.CreateBr(next);
    ir.SetInsertPoint(next);
}

void Lanes::define(const Value& original, Value* widened) {
    values_[&original] = divergence.varies(original) ? splat(widened) : widened;
}

Value* Lanes::scalar(const Value* original) {
    return fetch(original, false);
}

Value* Lanes::vector(const Value* original) {
    return splat(fetch(original, true));
}

Value* Lanes::fetch(const Value* original, bool asVector) {
    if (const auto* argument = dyn_cast<Argument>(original))
        return function_.getArg(argument->getArgNo());
    const auto* instruction = dyn_cast<Instruction>(original);
    if (!instruction)
        return const_cast<Value*>(original);
    if (Value* widened = values_.at(original); instruction->getParent() == block_ || isa<Constant>(widened))
        return widened;

    const Cycle* within = divergence.cycles().getCycle(instruction->getParent());
    while (within && !within->contains(block_))
        within = within->getParentCycle();
    bool blended = asVector && !seesOperandsOf(*instruction);
    AllocaInst*& slot = carried_[{original, within, blended}];
    if (!slot)
        slot = carry(*instruction, within, blended);
    return load(slot);
}

AllocaInst* Lanes::carry(const Instruction& original, const Cycle* within, bool blended) {
    IRBuilder<>::InsertPointGuard guard(ir);
    const Ending& ending = endings_.at(original.getParent());
    ir.SetInsertPoint(ending.block->getTerminator());
    Value* value = blended ? splat(values_.at(&original)) : values_.at(&original);
    AllocaInst* slot = newSlot(UndefValue::get(value->getType()), within, original.getName());
    ir.CreateStore(blended ? blend(ending.mask, value, load(slot)) : value, slot);
    return slot;
}

/// Masks are combined as scalars, so the uniform terms of a condition never become vectors.
Value* Lanes::lanesWhere(const Use& condition, bool wanted, Value* among, unsigned depth) {
    using namespace PatternMatch;
    auto choose = [&](const Use& uniform, Value* ifTrue, Value* ifFalse) {
        Value* holds = scalar(uniform);
        return ir.CreateSelect(depth == 0 && &uniform == &condition ? holds : ir.CreateFreeze(holds), ifTrue,
                               ifFalse);
    };
    Value* none = ir.getInt32(0);
    if (isa<ConstantInt>(condition))
        return match(condition.get(), m_One()) == wanted ? among : none;
    if (!divergence.varies(condition))
        return choose(condition, wanted ? among : none, wanted ? none : among);

    auto* logic = dyn_cast<Instruction>(condition);
    auto term = [&](unsigned index, bool value, Value* lanes) {
        return lanesWhere(logic->getOperandUse(index), value, lanes, depth + 1);
    };
    if (logic && depth < 4 && seesOperandsOf(*logic)) {
        if (isa<SelectInst>(logic) && !divergence.varies(logic->getOperandUse(0))) {
            Value* ifTrue = term(1, wanted, among);
            return choose(logic->getOperandUse(0), ifTrue, term(2, wanted, among));
        }
        if (match(logic, m_Xor(m_Value(), m_One())))
            return term(0, !wanted, among);
        if (bool isAnd = match(logic, m_LogicalAnd()); isAnd || match(logic, m_LogicalOr())) {
            Value* both = term(isa<SelectInst>(logic) && !isAnd ? 2 : 1, isAnd, term(0, isAnd, among));
            return wanted == isAnd ? both : ir.CreateXor(among, both);
        }
    }
    Value* holds = toMask(vector(condition));
    return ir.CreateAnd(among, wanted ? holds : ir.CreateNot(holds));
}

Value* Lanes::windowFor(unsigned addressSpace) {
    if (addressSpace == warpSpace)
        return function_.getArg(WarpParameter);
    if (addressSpace != space::shared && addressSpace != space::local)
        return nullptr;
    Value*& window = windows_[addressSpace];
    if (IRBuilder<> entry(function_.getEntryBlock().getTerminator()); !window)
        window = windowOf(entry, addressSpace);
    return window;
}

Value* Lanes::toFlags(Value* mask) {
    if (level == Level::V4 && !isa<Constant>(mask))
        return ir.CreateBitCast(mask, vectorOf(ir.getInt1Ty()));
    return toFlags(mask, createSequentialMask(0, abi::warpSize, 0));
}

/// Without mask registers, LLVM would take a bitcast apart bit by bit.
Value* Lanes::toFlags(Value* mask, ArrayRef<int> lanes) {
    if (level == Level::V4 && !isa<Constant>(mask) && lanes.back() - lanes.front() + 1 == std::ssize(lanes) &&
        is_sorted(lanes)) {
        Value* flags = toFlags(mask);
        return ir.CreateShuffleVector(flags, Constant::getNullValue(flags->getType()), lanes);
    }
    SmallVector<Constant*, abi::warpSize> bits;
    for (int lane : lanes)
        bits.push_back(ir.getInt32(static_cast<uint32_t>(uint64_t{1} << lane)));
    return ir.CreateIsNotNull(
        ir.CreateAnd(ir.CreateVectorSplat(lanes.size(), mask), ConstantVector::get(bits)));
}

Value* Lanes::toMask(Value* flags) {
    auto* known = dyn_cast<Constant>(flags);
    if (known && !known->containsUndefOrPoisonElement())
        return ConstantFoldCastOperand(Instruction::BitCast, known, ir.getInt32Ty(),
                                       function_.getDataLayout());
    auto* comparison = dyn_cast<CmpInst>(flags);
    if (level == Level::V3 && comparison && comparison->getOperand(0)->getType()->getScalarSizeInBits() == 32)
        return compareByRegisters(ir, *comparison);
    return ir.CreateBitCast(ir.CreateFreeze(flags), ir.getInt32Ty());
}

Value* Lanes::lastOf(Value* value) {
    if (!value->getType()->isVectorTy())
        return value;
    Value* above = ir.CreateBinaryIntrinsic(Intrinsic::ctlz, mask_, ir.getTrue());
    return ir.CreateExtractElement(value, ir.CreateXor(above, abi::warpSize - 1));
}

Value* Lanes::blend(Value* mask, Value* fresh, Value* old) {
    return ir.CreateSelect(fresh->getType()->isVectorTy() ? toFlags(mask) : ir.CreateIsNotNull(mask), fresh,
                           old);
}

void Lanes::storeWhole(Value* blended, Value* pointer, Align alignment) {
    ir.CreateAlignedStore(blended, pointer, alignment, /*isVolatile*/ level == Level::V3);
}

Constant* Lanes::ramp(Type* type, uint64_t step, unsigned period) {
    SmallVector<Constant*, abi::warpSize> elements;
    for (unsigned lane = 0; lane < abi::warpSize; ++lane)
        elements.push_back(ConstantInt::get(type, lane % period * step));
    return ConstantVector::get(elements);
}

Value* Lanes::forEachLane(ArrayRef<Value*> operands, function_ref<Value*(ArrayRef<Value*>)> body) {
    // A vector of i1 is a row of bits in memory, so those go as bytes.
    auto stored = [&](Type* type) {
        return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
    };
    for (auto [number, value] : enumerate(operands))
        if (value->getType()->isVectorTy())
            ir.CreateAlignedStore(ir.CreateZExt(value, stored(value->getType())), scratch(number), Align(64));

    BasicBlock* before = ir.GetInsertBlock();
    BasicBlock* loop = newBlock("each.lane");
    ir.CreateBr(loop);
    ir.SetInsertPoint(loop);
    PHINode* left = ir.CreatePHI(ir.getInt32Ty(), 2, "left");
    Value* lane =
        ir.CreateZExt(ir.CreateBinaryIntrinsic(Intrinsic::cttz, left, ir.getTrue()), ir.getInt64Ty(), "lane");
    auto element = [&](Type* type, size_t number) {
        return ir.CreateGEP(stored(type), scratch(number), lane);
    };

    SmallVector<Value*> elements(operands);
    for (auto [number, value] : enumerate(elements))
        if (Type* type = value->getType()->getScalarType(); value->getType()->isVectorTy())
            value = ir.CreateTrunc(ir.CreateLoad(stored(type), element(type, number)), type);
    Value* result = body(elements);
    if (result)
        ir.CreateStore(ir.CreateZExt(result, stored(result->getType())),
                       element(result->getType(), operands.size()));

    Value* rest = ir.CreateAnd(left, ir.CreateSub(left, ir.getInt32(1)));
    left->addIncoming(mask_, before);
    left->addIncoming(rest, ir.GetInsertBlock());
    BasicBlock* after = newBlock("all.lanes");
    ir.CreateCondBr(ir.CreateIsNotNull(rest), loop, after);
    ir.SetInsertPoint(after);
    if (!result)
        return nullptr;
    Type* type = vectorOf(result->getType());
    return ir.CreateTrunc(ir.CreateAlignedLoad(stored(type), scratch(operands.size()), Align(64)), type);
}

Value* Lanes::scratch(unsigned number) {
    IRBuilder<> entry(function_.getEntryBlock().getTerminator());
    while (scratch_.size() <= number) {
        AllocaInst* buffer =
            entry.CreateAlloca(ArrayType::get(ir.getInt128Ty(), abi::warpSize), nullptr, "scratch");
        buffer->setAlignment(Align(64));
        scratch_.push_back(buffer);
    }
    return scratch_[number];
}

AllocaInst* Lanes::newSlot(Constant* idle, const Cycle* cycle, const Twine& name) {
    IRBuilder<> entry(function_.getEntryBlock().getTerminator());
    return slots_.emplace_back(entry.CreateAlloca(idle->getType(), nullptr, name), idle, cycle).memory;
}

void Lanes::endRound(const Cycle& cycle) {
    roundEnds_[&cycle] = ir.GetInsertBlock();
}

/// A slot gets its idle value as late as can be, and is promoted by a search back from its loads. Each then
/// costs as much as the stretch in which it lives, whereas PromoteMemToReg would walk the whole function for
/// it.
void Lanes::promoteSlots() {
    DominatorTree dominators(function_);
    LoopInfo loops(dominators);
    for (const Slot& slot : slots_) {
        SmallVector<Instruction*> accesses(
            map_range(slot.memory->users(), [](User* user) { return cast<Instruction>(user); }));
        if (!accesses.empty()) {
            BasicBlock* start = accesses.front()->getParent();
            for (Instruction* access : accesses)
                start = dominators.findNearestCommonDominator(start, access->getParent());
            BasicBlock* roundEnd = roundEnds_.lookup(slot.cycle);
            while (loops.getLoopFor(start) && !loops.getLoopFor(start)->contains(roundEnd))
                start = dominators.getNode(start)->getIDom()->getBlock();
            accesses.push_back(new StoreInst(slot.idle, slot.memory, start->getFirstInsertionPt()));
            if (roundEnd && !loops.getLoopFor(roundEnd)->contains(start))
                accesses.push_back(
                    new StoreInst(slot.idle, slot.memory, roundEnd->getTerminator()->getIterator()));
            SSAUpdater updater;
            LoadAndStorePromoter(accesses, updater, slot.memory->getName()).run(accesses);
        }
        slot.memory->eraseFromParent();
    }
}

} // namespace heddle::ptx::cpu
