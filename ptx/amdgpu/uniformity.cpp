#include "ptx/amdgpu/uniformity.h"

#include "ptx/ir/builtins.h"
#include "ptx/ir/warp_function.h"

#include <llvm/IR/PatternMatch.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;
using namespace PatternMatch;
using enum InstructionUniformity;

namespace {

/// Of a value that follows from the launch's geometry and parameters, in an aligned warp.
enum Shape {
    Zero,
    Multiple, ///< the same in all lanes, and a multiple of 32
    Same,
    Row, ///< a Multiple plus the lane
    Varying
};

/// Enough for a thread's number in a grid of three dimensions, divided with a sign.
constexpr unsigned deepest = 12;

Shape shapeOfLoad(const LoadInst& load) {
    APInt offset(64, 0);
    if (!isa<Argument>(
            load.getPointerOperand()->stripAndAccumulateConstantOffsets(load.getDataLayout(), offset, true)))
        return Varying;
    return offset == offsetof(abi::LaunchHeader, block) ? Multiple : Same;
}

Shape shapeOfSum(Shape a, Shape b) {
    auto [lesser, greater] = std::minmax(a, b);
    return greater == Row && lesser > Multiple ? Varying : greater;
}

/// For a row and a constant.
Shape shapeOfQuotient(const Instruction& operation, const APInt& constant) {
    bool isMultiple = constant.countr_zero() >= 5;
    switch (operation.getOpcode()) {
    case Instruction::AShr:
        // A signed division rounds by the sign. A thread's number is taken not to be negative.
        if (constant == constant.getBitWidth() - 1)
            return Zero;
        [[fallthrough]];
    case Instruction::LShr:
        return constant.uge(5) ? Same : Varying;
    case Instruction::UDiv:
    case Instruction::SDiv:
        return isMultiple ? Same : Varying;
    case Instruction::And:
        return isMultiple ? Multiple : Varying;
    case Instruction::ICmp: {
        CmpInst::Predicate relation = cast<ICmpInst>(operation).getPredicate();
        bool partsBelow = ICmpInst::isLT(relation) || ICmpInst::isGE(relation);
        bool partsWarps = partsBelow ? isMultiple : constant.countr_one() >= 5;
        return partsWarps && ICmpInst::isRelational(relation) ? Same : Varying;
    }
    default:
        return Varying;
    }
}

Shape shapeOf(const Value* value, unsigned depth = 0) {
    if (const auto* constant = dyn_cast<ConstantInt>(value))
        return constant->getValue().countr_zero() >= 5 ? Multiple : Same;
    if (const auto* load = dyn_cast<LoadInst>(value))
        return load->getPointerAddressSpace() == space::constant ? shapeOfLoad(*load) : Varying;
    if (builtinOf(*value) == Builtin::ThreadIndex)
        return match(cast<CallInst>(value)->getArgOperand(0), m_Zero()) ? Row : Same;
    if (builtinOf(*value) == Builtin::BlockIndex)
        return Same;
    if (depth == deepest || !isa<BinaryOperator, ICmpInst, ZExtInst, SExtInst, TruncInst>(value))
        return Varying;

    const auto& operation = *cast<Instruction>(value);
    Shape left = shapeOf(operation.getOperand(0), depth + 1);
    if (operation.isCast() || left == Varying)
        return isa<TruncInst>(operation) && operation.getType()->getIntegerBitWidth() < 16 ? Varying : left;
    Shape right = shapeOf(operation.getOperand(1), depth + 1);
    if (is_contained({Instruction::Add, Instruction::Or}, operation.getOpcode()))
        return shapeOfSum(left, right);
    const APInt* constant = nullptr;
    if (match(operation.getOperand(1), m_APInt(constant)) && left == Row)
        return shapeOfQuotient(operation, *constant);
    if (std::max(left, right) > Same)
        return Varying;
    if (left == Zero && operation.isShift())
        return Zero;
    bool isMultiple = operation.getOpcode() == Instruction::Mul
                          ? std::min(left, right) <= Multiple
                          : operation.getOpcode() == Instruction::Shl &&
                                (left == Multiple || (constant && constant->uge(5)));
    return isMultiple ? Multiple : Same;
}

} // namespace

InstructionUniformity uniformityInBlock(const Instruction& instruction) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
        unsigned from = load->getPointerAddressSpace();
        return !load->isSimple() || from == space::local || from == space::generic ? NeverUniform : Default;
    }
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) || isWarpCall(instruction))
        return NeverUniform;
    std::optional<Builtin> builtin = builtinOf(instruction);
    if (builtin == Builtin::Barrier)
        return AlwaysUniform;
    return !builtin || builtin == Builtin::BlockIndex ? Default : NeverUniform;
}

InstructionUniformity uniformityInWarp(const Instruction& instruction) {
    if (isWarpOperation(instruction) && match(membersOf(instruction), m_AllOnes()) &&
        (builtinOf(instruction) == Builtin::Ballot || isa<Constant>(instruction.getOperand(1))))
        return AlwaysUniform;
    return uniformityInBlock(instruction);
}

InstructionUniformity uniformityInAlignedWarp(const Instruction& instruction) {
    return shapeOf(&instruction) <= Same ? AlwaysUniform : uniformityInWarp(instruction);
}

} // namespace heddle::ptx::amdgpu
