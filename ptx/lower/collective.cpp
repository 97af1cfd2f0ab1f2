// What the threads of a warp or a block do together: barriers, shuffles, votes, matches and reductions.
#include "ptx/ir/library.h"
#include "ptx/lower/emitter.h"

namespace heddle::ptx {
namespace {

/// The member mask is the last operand. The forms from before sm_70 have none, and mean whoever is there.
Value* membersOf(Emitter& e) {
    return e.has("sync") ? e.source(e.operandCount() - 1) : callBuiltin(e.ir, Builtin::ActiveMask);
}

Value* ballot(Emitter& e, Value* predicate, Value* members) {
    return callBuiltin(e.ir, Builtin::Ballot, {predicate, members});
}

void synchronizeWarp(Emitter& e) {
    llvm::SyncScope::ID warp = e.ir.getContext().getOrInsertSyncScopeID("wavefront");
    e.ir.CreateFence(llvm::AtomicOrdering::Release, warp);
    ballot(e, e.ir.getTrue(), membersOf(e));
    e.ir.CreateFence(llvm::AtomicOrdering::Acquire, warp);
}

void reducingBarrier(Emitter& e) {
    auto& ir = e.ir;
    Value* threads = e.operandCount() == 4 ? e.frame.read(e.operand(2), Type::named("u32")) : ir.getInt32(0);
    Value* predicate = e.frame.read(e.operand(e.operandCount() - 1), Type::named("pred"));
    Value* count = callBuiltin(ir, Builtin::Barrier,
                               {e.source(1), threads, e.has("and") ? ir.CreateNot(predicate) : predicate});
    if (e.has("popc"))
        e.result(count);
    else
        e.result(e.has("and") ? ir.CreateIsNull(count) : ir.CreateIsNotNull(count));
}

void barrier(Emitter& e) {
    e.noteWait();
    if (e.has("warp"))
        synchronizeWarp(e);
    else if (e.has("red"))
        reducingBarrier(e);
    else if (e.has("arrive"))
        callBuiltin(e.ir, Builtin::Arrive, {e.source(0), e.source(1)});
    else
        callBuiltin(e.ir, Builtin::Barrier,
                    {e.source(0), e.operandCount() == 2 ? e.source(1) : e.ir.getInt32(0), e.ir.getFalse()});
}

void shuffle(Emitter& e) {
    auto& ir = e.ir;
    Value* lane = callBuiltin(ir, Builtin::Lane);
    Value* offset = ir.CreateAnd(e.source(2), 31);
    Value* control = e.source(3);
    Value* segment = ir.CreateAnd(ir.CreateLShr(control, 8), 31);
    auto inSegment = [&](Value* index) {
        return ir.CreateOr(ir.CreateAnd(lane, segment), ir.CreateAnd(index, ir.CreateXor(segment, 31)));
    };

    Value* source = nullptr;
    if (e.has("idx"))
        source = inSegment(offset);
    else
        source = ir.CreateBinOp(e.choose({{"up", llvm::Instruction::Sub}, {"down", llvm::Instruction::Add}},
                                         llvm::Instruction::Xor),
                                lane, offset);
    Value* bound = inSegment(control);
    Value* inRange = e.has("up") ? ir.CreateICmpSGE(source, bound) : ir.CreateICmpSLE(source, bound);
    source = ir.CreateSelect(inRange, source, lane);
    e.result(callBuiltin(ir, Builtin::Shuffle, {e.source(1), source, membersOf(e)}), inRange);
}

void vote(Emitter& e) {
    auto& ir = e.ir;
    Value* predicate = e.source(1);
    Value* members = membersOf(e);
    Value* votes = ballot(e, e.has("all") ? ir.CreateNot(predicate) : predicate, members);
    if (e.has("ballot"))
        e.result(votes);
    else if (e.has("uni"))
        e.result(ir.CreateOr(ir.CreateIsNull(votes),
                             ir.CreateIsNull(ballot(e, ir.CreateNot(predicate), members))));
    else
        e.result(e.has("all") ? ir.CreateIsNull(votes) : ir.CreateIsNotNull(votes));
}

void match(Emitter& e) {
    auto& ir = e.ir;
    Value* members = membersOf(e);
    Value* peers =
        callLibrary(ir, "match_any", ir.getInt32Ty(), {ir.CreateZExt(e.source(1), ir.getInt64Ty()), members});
    if (e.has("any")) {
        e.result(peers);
        return;
    }
    Value* allEqual = ir.CreateICmpEQ(peers, ballot(e, ir.getTrue(), members));
    e.result(ir.CreateSelect(allEqual, peers, ir.getInt32(0)), allEqual);
}

void reduce(Emitter& e) {
    auto& ir = e.ir;
    // Flipping bits turns `and` into `or`, and each minimum and maximum into the unsigned maximum.
    bool isOrdering = e.has("min") || e.has("max");
    uint32_t flip =
        (e.has("min") || e.has("and") ? ~0U : 0) ^ (isOrdering && e.type().isSigned() ? 1U << 31 : 0);
    const char* function =
        e.choose({{"add", "reduce_add"}, {"xor", "reduce_xor"}}, isOrdering ? "reduce_max" : "reduce_or");
    e.result(ir.CreateXor(
        callLibrary(ir, function, ir.getInt32Ty(), {ir.CreateXor(e.source(1), flip), membersOf(e)}), flip));
}

void elect(Emitter& e) {
    auto& ir = e.ir;
    Value* leader =
        ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, ballot(e, ir.getTrue(), membersOf(e)), ir.getFalse());
    e.result(leader, ir.CreateICmpEQ(leader, callBuiltin(ir, Builtin::Lane)));
}

constexpr Rule rules[] = {
    {"bar", barrier},  {"barrier", barrier},
    {"shfl", shuffle}, {"vote", vote},
    {"match", match},  {"redux", reduce},
    {"elect", elect},  {"activemask", [](Emitter& e) { e.result(callBuiltin(e.ir, Builtin::ActiveMask)); }},
};

} // namespace

std::span<const Rule> collectiveRules() {
    return rules;
}

} // namespace heddle::ptx
