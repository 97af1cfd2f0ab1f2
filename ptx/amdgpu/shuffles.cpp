#include "ptx/amdgpu/shuffles.h"

#include "ptx/ir/builtins.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;

namespace {

constexpr unsigned rowLanes = 16;

/// The operand `dpp_ctrl` of AMD's manuals, less its amount.
enum DppControl : unsigned {
    QuadPermute = 0,
    RowShiftLeft = 0x100,
    RowShiftRight = 0x110,
    RowRotateRight = 0x120,
    RowShare = 0x150,
    RowXor = 0x160
};

/// Null if the value depends on more than the lane, or on many operations.
Constant* valueInLane(Value* value, unsigned lane, unsigned& budget) {
    if (builtinOf(*value) == Builtin::Lane)
        return ConstantInt::get(value->getType(), lane);
    if (!isa<BinaryOperator, ICmpInst, SelectInst, CastInst>(value) || budget == 0)
        return dyn_cast<ConstantInt>(value);
    --budget;
    auto* operation = cast<Instruction>(value);
    SmallVector<Constant*, 3> operands;
    for (Value* operand : operation->operand_values())
        if (!operands.emplace_back(valueInLane(operand, lane, budget)))
            return nullptr;
    return ConstantFoldInstOperands(operation, operands, operation->getDataLayout());
}

/// The lane that each lane reads.
class Pattern {
public:
    static std::optional<Pattern> of(Value* source) {
        Pattern pattern;
        for (auto [lane, from] : enumerate(pattern.sources_)) {
            unsigned budget = 64;
            auto* known = dyn_cast_or_null<ConstantInt>(valueInLane(source, lane, budget));
            if (!known || known->uge(abi::warpSize))
                return std::nullopt;
            from = known->getZExtValue();
        }
        return pattern;
    }

    unsigned operator[](unsigned lane) const { return sources_[lane]; }

    bool is(function_ref<unsigned(unsigned lane)> rule) const {
        return all_of(seq(abi::warpSize), [&](unsigned lane) { return sources_[lane] == rule(lane); });
    }

private:
    std::array<unsigned, abi::warpSize> sources_{};
};

/// A lane whose source is missing gets `otherwise`. If that is left out it gets zero, as from `ds_bpermute`,
/// and the move can become part of the instruction that uses it.
Value* emitDpp(IRBuilderBase& ir, Value* value, unsigned control, Value* otherwise = nullptr) {
    return ir.CreateIntrinsic(ir.getInt32Ty(), Intrinsic::amdgcn_update_dpp,
                              {otherwise ? otherwise : ir.getInt32(0), value, ir.getInt32(control),
                               ir.getInt32(15), ir.getInt32(15), ir.getInt1(!otherwise)});
}

Value* withinRows(IRBuilderBase& ir, Value* value, const Pattern& pattern, bool isRdna) {
    if (pattern.is([&](unsigned lane) { return (lane & ~3U) + pattern[lane % 4] % 4; }))
        return emitDpp(ir, value,
                       QuadPermute | pattern[0] | pattern[1] << 2 | pattern[2] << 4 | pattern[3] << 6);

    for (unsigned n = 0; n < rowLanes; ++n) {
        auto rowOf = [](unsigned lane) { return lane & rowLanes; };
        if (isRdna && pattern.is([&](unsigned lane) { return lane ^ n; }))
            return emitDpp(ir, value, RowXor | n);
        if (isRdna && pattern.is([&](unsigned lane) { return rowOf(lane) + n; }))
            return emitDpp(ir, value, RowShare | n);
        if (pattern.is([&](unsigned lane) { return rowOf(lane) + (lane - n) % rowLanes; }))
            return emitDpp(ir, value, RowRotateRight | n);
        if (pattern.is([&](unsigned lane) { return lane % rowLanes + n < rowLanes ? lane + n : lane; }))
            return emitDpp(ir, value, RowShiftLeft | n, value);
        if (pattern.is([&](unsigned lane) { return lane % rowLanes >= n ? lane - n : lane; }))
            return emitDpp(ir, value, RowShiftRight | n, value);
    }
    return nullptr;
}

/// For a wave that is one warp.
Value* acrossRows(IRBuilderBase& ir, Value* value, const Pattern& pattern) {
    if (pattern.is([&](unsigned) { return pattern[0]; }))
        return ir.CreateIntrinsic(ir.getInt32Ty(), Intrinsic::amdgcn_readlane,
                                  {value, ir.getInt32(pattern[0])});
    if (pattern.is([](unsigned lane) { return lane ^ rowLanes; }))
        return ir.CreateIntrinsic(ir.getInt32Ty(), Intrinsic::amdgcn_permlanex16,
                                  {PoisonValue::get(ir.getInt32Ty()), value, ir.getInt32(0x76543210),
                                   ir.getInt32(0xfedcba98), ir.getFalse(), ir.getTrue()});
    return nullptr;
}

/// `ds_swizzle` keeps, flips, clears or sets each bit of the lane, within 32 lanes.
Value* byBits(IRBuilderBase& ir, Value* value, const Pattern& pattern) {
    unsigned flipped = pattern[0];
    unsigned kept = flipped ^ pattern[abi::warpSize - 1];
    if (!pattern.is([&](unsigned lane) { return (lane & kept) ^ flipped; }))
        return nullptr;
    return ir.CreateIntrinsic(Intrinsic::amdgcn_ds_swizzle, {value, ir.getInt32(kept | flipped << 10)});
}

} // namespace

Value* emitFixedShuffle(IRBuilderBase& ir, Value* value, Value* source, const abi::Amdgpu& gpu) {
    std::optional<Pattern> pattern = Pattern::of(source);
    if (!pattern)
        return nullptr;
    bool isRdna = gpu.generation() >= 10;
    Value* result = withinRows(ir, value, *pattern, isRdna);
    if (!result && isRdna)
        result = acrossRows(ir, value, *pattern);
    return result ? result : byBits(ir, value, *pattern);
}

} // namespace heddle::ptx::amdgpu
