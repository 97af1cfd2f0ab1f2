#include "ptx/amdgpu/builtins.h"

#include "ptx/amdgpu/shuffles.h"
#include "ptx/ir/builtins.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;

namespace {

class Wave {
public:
    explicit Wave(unsigned size) : size_(size) {}

    Value* laneInWarp(IRBuilderBase& ir) const { return ir.CreateAnd(lane(ir), abi::warpSize - 1); }

    Value* ballot(IRBuilderBase& ir, Value* predicate) const {
        Value* votes = ir.CreateIntrinsic(ir.getIntNTy(size_), Intrinsic::amdgcn_ballot, {predicate});
        return ir.CreateTrunc(ir.CreateLShr(votes, ir.CreateZExt(firstLaneOfWarp(ir), votes->getType())),
                              ir.getInt32Ty());
    }

    Value* shuffle(IRBuilderBase& ir, Value* value, Value* source) const {
        // Where some lanes keep their own value, the distance folds to a choice of constants.
        auto* choice = dyn_cast<SelectInst>(source);
        Value* inWave = choice && builtinOf(*choice->getFalseValue()) == Builtin::Lane
                            ? ir.CreateAdd(lane(ir), ir.CreateSub(source, choice->getFalseValue()))
                            : ir.CreateOr(source, firstLaneOfWarp(ir));
        return ir.CreateIntrinsic(Intrinsic::amdgcn_ds_bpermute, {ir.CreateShl(inWave, 2), value});
    }

private:
    Value* lane(IRBuilderBase& ir) const {
        Value* low = ir.CreateIntrinsic(Intrinsic::amdgcn_mbcnt_lo, {ir.getInt32(~0U), ir.getInt32(0)});
        return size_ == abi::warpSize
                   ? low
                   : ir.CreateIntrinsic(Intrinsic::amdgcn_mbcnt_hi, {ir.getInt32(~0U), low});
    }

    Value* firstLaneOfWarp(IRBuilderBase& ir) const {
        return size_ == abi::warpSize ? ir.getInt32(0) : ir.CreateAnd(lane(ir), abi::warpSize);
    }

    unsigned size_;
};

void lowerIndex(Function& kernel, Builtin builtin, std::array<Intrinsic::ID, 3> registers) {
    lowerBuiltin(kernel, builtin, [&](IRBuilderBase& ir, CallInst& call) {
        return ir.CreateIntrinsic(registers.at(cast<ConstantInt>(call.getArgOperand(0))->getZExtValue()), {});
    });
}

void lowerWindowTest(Function& kernel, Builtin builtin, Intrinsic::ID test) {
    lowerBuiltin(kernel, builtin, [&](IRBuilderBase& ir, CallInst& call) {
        return ir.CreateIntrinsic(test, {ir.CreateIntToPtr(call.getArgOperand(0), ir.getPtrTy())});
    });
}

/// Both clocks come from the steady counter, taken to run at 100 MHz. RDNA 3's cycle counter has only 20
/// bits, so a loop that waits for `clock64()` might never end on it.
void lowerClock(Function& kernel, Builtin builtin, uint64_t perTick) {
    lowerBuiltin(kernel, builtin, [&](IRBuilderBase& ir, CallInst&) {
        return ir.CreateMul(ir.CreateIntrinsic(Intrinsic::readsteadycounter, {}), ir.getInt64(perTick));
    });
}

} // namespace

void lowerBuiltins(Function& kernel, const abi::Amdgpu& gpu) {
    using namespace Intrinsic;
    lowerIndex(kernel, Builtin::ThreadIndex,
               {amdgcn_workitem_id_x, amdgcn_workitem_id_y, amdgcn_workitem_id_z});
    lowerIndex(kernel, Builtin::BlockIndex,
               {amdgcn_workgroup_id_x, amdgcn_workgroup_id_y, amdgcn_workgroup_id_z});
    lowerWindowTest(kernel, Builtin::IsShared, amdgcn_is_shared);
    lowerWindowTest(kernel, Builtin::IsLocal, amdgcn_is_private);
    lowerClock(kernel, Builtin::Time, 10);
    lowerClock(kernel, Builtin::Clock, 20);

    Wave wave(gpu.waveSize);
    lowerBuiltin(kernel, Builtin::Shuffle, [&](IRBuilderBase& ir, CallInst& call) {
        Value* fixed = emitFixedShuffle(ir, call.getArgOperand(0), call.getArgOperand(1), gpu);
        return fixed ? fixed : wave.shuffle(ir, call.getArgOperand(0), call.getArgOperand(1));
    });
    lowerBuiltin(kernel, Builtin::Lane, [&](IRBuilderBase& ir, CallInst&) { return wave.laneInWarp(ir); });
    lowerBuiltin(kernel, Builtin::Ballot, [&](IRBuilderBase& ir, CallInst& call) {
        if (call.use_empty()) // `bar.warp.sync`
            ir.CreateIntrinsic(amdgcn_wave_barrier, {});
        return ir.CreateAnd(wave.ballot(ir, call.getArgOperand(0)), call.getArgOperand(1));
    });
    lowerBuiltin(kernel, Builtin::ActiveMask,
                 [&](IRBuilderBase& ir, CallInst&) { return wave.ballot(ir, ir.getTrue()); });
    lowerBuiltin(kernel, Builtin::Sleep, [](IRBuilderBase& ir, CallInst&) {
        ir.CreateIntrinsic(amdgcn_s_sleep, {ir.getInt32(1)});
        return nullptr;
    });
}

} // namespace heddle::ptx::amdgpu
