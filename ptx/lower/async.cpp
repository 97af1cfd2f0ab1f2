// Barriers in shared memory, and asynchronous copies. A copy is done at once, so nothing ever waits for one.
#include "ptx/lower/ordering.h"

namespace heddle::ptx {
namespace {

using llvm::AtomicOrdering;

/// An mbarrier is one word, which changes only by addition. From the lowest bit it has the arrivals that each
/// phase expects, those still pending, the pending transactions, and the parity of the phase. A thread's
/// state is the word from before its arrival.
class Mbarrier {
public:
    Mbarrier(Emitter& e, size_t operand) : e_(e), ir_(e.ir), word_(e.sharedPointer(operand)) {
        e.check(abi::Use::Update, word_, sizeof(uint64_t));
    }

    static constexpr unsigned countBits = 20;
    static constexpr uint64_t countMask = (uint64_t{1} << countBits) - 1;
    /// One of each:
    static constexpr int64_t expected = 1;
    static constexpr int64_t pending = expected << countBits;
    static constexpr int64_t transaction = pending << countBits;

    Value* times(Value* count, int64_t unit) const {
        return ir_.CreateMul(ir_.CreateZExt(count, ir_.getInt64Ty()), ir_.getInt64(unit));
    }

    void initialise(Value* count) const {
        ir_.CreateStore(ir_.CreateAdd(times(count, expected + pending), ir_.getInt64(noTransactions)), word_);
    }

    /// Whoever leaves nothing pending starts the next phase. No one may arrive for that until it has begun.
    Value* add(Value* change) const {
        Value* before = addAtomically(change, orderingOf(e_, AtomicOrdering::Release));
        Value* after = ir_.CreateAdd(before, change);
        llvm::BasicBlock* complete = e_.frame.newBlock("phase.complete");
        llvm::BasicBlock* done = e_.frame.newBlock("arrived");
        ir_.CreateCondBr(
            ir_.CreateICmpEQ(ir_.CreateAnd(after, ~(phase | countMask)), ir_.getInt64(noTransactions)),
            complete, done);
        ir_.SetInsertPoint(complete);
        addAtomically(ir_.CreateOr(ir_.CreateShl(ir_.CreateAnd(after, countMask), countBits), phase),
                      AtomicOrdering::Monotonic);
        ir_.CreateBr(done);
        ir_.SetInsertPoint(done);
        return before;
    }

    Value* hasLeft(Value* isOddPhase) const {
        llvm::LoadInst* now = ir_.CreateLoad(ir_.getInt64Ty(), word_);
        now->setAtomic(orderingOf(e_, AtomicOrdering::Acquire), blockScope(ir_));
        return ir_.CreateXor(ir_.CreateIsNeg(now), isOddPhase);
    }

    static llvm::SyncScope::ID blockScope(llvm::IRBuilder<>& ir) {
        return ir.getContext().getOrInsertSyncScopeID("workgroup");
    }

private:
    static constexpr uint64_t phase = uint64_t{1} << 63;
    /// Their count may be negative, and must not borrow from the phase.
    static constexpr uint64_t noTransactions = phase / 2;

    Value* addAtomically(Value* change, AtomicOrdering ordering) const {
        return ir_.CreateAtomicRMW(llvm::AtomicRMWInst::Add, word_, change, {}, ordering, blockScope(ir_));
    }

    Emitter& e_;
    llvm::IRBuilder<>& ir_;
    Value* word_;
};

void arrive(Emitter& e) {
    Mbarrier barrier(e, 1);
    Value* count = e.operandCount() == 3 && !e.has("expect_tx") ? e.source(2) : e.ir.getInt32(1);
    Value* change =
        barrier.times(count, -Mbarrier::pending - (e.has("arrive_drop") ? Mbarrier::expected : 0));
    if (e.has("expect_tx"))
        change = e.ir.CreateAdd(change, barrier.times(e.source(2), Mbarrier::transaction));
    e.result(barrier.add(change));
}

void useBarrier(Emitter& e) {
    auto& ir = e.ir;
    if (e.has("init")) {
        Mbarrier(e, 0).initialise(e.source(1));
    } else if (e.has("arrive") || e.has("arrive_drop")) {
        arrive(e);
    } else if (e.has("expect_tx") || e.has("complete_tx")) {
        Mbarrier barrier(e, 0);
        barrier.add(
            barrier.times(e.source(1), e.has("expect_tx") ? Mbarrier::transaction : -Mbarrier::transaction));
    } else if (e.has("pending_count")) {
        e.result(ir.CreateAnd(ir.CreateLShr(e.source(1), Mbarrier::countBits), Mbarrier::countMask));
    } else if (!e.has("inval")) {
        Value* state = e.source(2);
        e.result(Mbarrier(e, 1).hasLeft(e.has("parity") ? ir.CreateTrunc(state, ir.getInt1Ty())
                                                        : ir.CreateIsNeg(state)));
    }
}

/// How many of the bytes come from the source; the rest are zeros.
Value* sourceBytes(Emitter& e, uint32_t size) {
    if (e.operandCount() < (e.has("L2::cache_hint") ? 5U : 4U))
        return e.ir.getInt32(size);
    const Operand& limit = e.operand(3);
    if (limit.kind == Operand::Kind::Register && limit.declaration->type.isPredicate())
        return e.ir.CreateSelect(e.frame.read(limit, Type::named("pred")), e.ir.getInt32(0),
                                 e.ir.getInt32(size));
    return e.frame.read(limit, Type::named("u32"));
}

/// The source is aligned to the size, so if any of it can be read then all can.
void copy(Emitter& e) {
    auto& ir = e.ir;
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(e.source(2));
    uint32_t size = constant ? constant->getZExtValue() : 0;
    if (size != 16 && (e.has("cg") || (size != 4 && size != 8)))
        invalid(e.operand(2).position, "'cp.async' copies 16 bytes, or with '.ca' also 4 or 8");
    Value* to = e.pointer(0, Space::Shared);
    Value* from = e.pointer(1, Space::Global);
    Value* bytes = sourceBytes(e, size);
    e.check(abi::Use::Write, to, size);

    llvm::BasicBlock* before = ir.GetInsertBlock();
    llvm::BasicBlock* reading = e.frame.newBlock("copy.read");
    llvm::BasicBlock* writing = e.frame.newBlock("copy.write");
    ir.CreateCondBr(ir.CreateIsNull(bytes), writing, reading);
    ir.SetInsertPoint(reading);
    e.check(abi::Use::Read, from, size, bytes);
    uint32_t step = std::min(size, 8U);
    llvm::IntegerType* type = ir.getIntNTy(8 * step);
    llvm::Constant* zero = llvm::Constant::getNullValue(type);
    llvm::SmallVector<Value*, 2> pieces;
    for (uint32_t offset = 0; offset < size; offset += step) {
        ir.SetInsertPoint(reading);
        Value* piece = ir.CreateAlignedLoad(type, ir.CreatePtrAdd(from, ir.getInt64(offset)),
                                            llvm::commonAlignment(llvm::Align(size), offset));
        Value* wanted = ir.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, bytes, ir.getInt32(offset));
        Value* unwanted =
            ir.CreateShl(llvm::Constant::getAllOnesValue(type), ir.CreateZExt(ir.CreateShl(wanted, 3), type));
        piece = ir.CreateSelect(ir.CreateICmpUGE(wanted, ir.getInt32(step)), piece,
                                ir.CreateAnd(piece, ir.CreateNot(unwanted)));
        ir.SetInsertPoint(writing);
        llvm::PHINode* phi = ir.CreatePHI(type, 2);
        phi->addIncoming(zero, before);
        phi->addIncoming(piece, reading);
        pieces.push_back(phi);
    }
    llvm::BranchInst::Create(writing, reading);
    for (auto [index, piece] : llvm::enumerate(pieces))
        ir.CreateAlignedStore(piece, ir.CreatePtrAdd(to, ir.getInt64(index * step)),
                              llvm::commonAlignment(llvm::Align(size), index * step));
}

void useCopies(Emitter& e) {
    if (e.has("ca") || e.has("cg"))
        copy(e);
    else if (e.has("noinc"))
        Mbarrier(e, 0).add(e.ir.getInt64(-Mbarrier::pending));
    else if (e.has("mbarrier")) // one more arrival is expected, and comes at once
        e.ir.CreateFence(AtomicOrdering::Release, Mbarrier::blockScope(e.ir));
}

constexpr Rule rules[] = {
    {"mbarrier", useBarrier},
    {"cp", useCopies},
    // A grid never starts before those that it depends on have ended.
    {"griddepcontrol", [](Emitter&) {}},
};

} // namespace

std::span<const Rule> asyncRules() {
    return rules;
}

} // namespace heddle::ptx
