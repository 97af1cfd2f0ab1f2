#include "ptx/amdgpu/origins.h"

#include "ptx/ir/builtins.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

constexpr Origin number{Origin::Number};
constexpr Origin unknown{Origin::Unknown};

Origin either(Origin a, Origin b) {
    if (a.kind == Origin::Unseen || b.kind == Origin::Unseen)
        return a.kind == Origin::Unseen ? b : a;
    return a == b ? a : unknown;
}

Origin sum(Origin a, Origin b) {
    if (a == number || b == number)
        return a == number ? b : a;
    return a.kind == Origin::Unseen || b.kind == Origin::Unseen ? Origin{} : unknown;
}

} // namespace

Origins::Origins(Function& function, Roots roots)
    : layout_(function.getDataLayout()), roots_(roots), ir_(function.getContext()) {
    SmallVector<Instruction*> values;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
        for (Instruction& instruction : *block)
            if (instruction.getType()->isIntOrPtrTy())
                values.push_back(&instruction);

    for (bool changed = true; std::exchange(changed, false);) {
        for (Instruction* value : values) {
            Origin next = either(of(value), derive(cast<Operator>(*value)));
            changed |= std::exchange(origins_[value], next) != next;
        }
    }

    erase_if(values, [&](Instruction* value) { return !of(value).isRooted(); });
    for (Instruction* value : values) {
        ir_.SetInsertPoint(value);
        Value* offset = emitOffset(cast<Operator>(*value));
        offsets_[value] = offset;
    }
    for (Instruction* value : values)
        if (auto* phi = dyn_cast<PHINode>(value))
            for (auto [incoming, block] : zip_equal(phi->incoming_values(), phi->blocks()))
                cast<PHINode>(offsets_[phi])->addIncoming(offsetOf(incoming), block);
}

Origin Origins::of(Value* value) const {
    if (isa<Instruction>(value))
        return origins_.lookup(value);
    return isa<ConstantExpr>(value) ? derive(*cast<Operator>(value)) : number;
}

Value* Origins::offsetOf(Value* value) {
    if (!of(value).isRooted()) // the null in a choice
        return ir_.getInt32(0);
    return isa<Instruction>(value) ? offsets_.at(value) : emitOffset(*cast<Operator>(value));
}

Origin Origins::derive(Operator& value) const {
    auto operand = [&](unsigned index) { return of(value.getOperand(index)); };
    uint64_t bits = layout_.getTypeSizeInBits(value.getType());
    bool seeksWindows = roots_ == Roots::Windows;
    if (bits == 1 || (seeksWindows && bits < 64))
        return number;

    switch (value.getOpcode()) {
    case Instruction::Alloca:
        return {Origin::Rooted, space::local, cast<AllocaInst>(&value)};
    case Instruction::AddrSpaceCast:
        if (unsigned from = value.getOperand(0)->getType()->getPointerAddressSpace();
            seeksWindows && (from == space::shared || from == space::local))
            return {Origin::Rooted, from};
        break;
    case Instruction::IntToPtr:
    case Instruction::PtrToInt:
    case Instruction::ZExt:
    case Instruction::Trunc:
        if (bits >= 32)
            return operand(0);
        break;
    case Instruction::Or: // compilers add to an aligned variable's address like this
        if (const APInt* low = nullptr; match(value.getOperand(1), m_APInt(low)) && operand(0).isRooted() &&
                                        MaskedValueIsZero(value.getOperand(0), *low, layout_))
            return operand(0);
        break;
    case Instruction::Add:
        return sum(operand(0), operand(1));
    case Instruction::Sub:
        if (operand(1) == number)
            return operand(0);
        break;
    case Instruction::GetElementPtr:
        if (value.getNumOperands() == 2 && operand(1) == number)
            return operand(0);
        break;
    case Instruction::PHI:
        return ofChoice(value.operands());
    case Instruction::Select:
        return ofChoice(drop_begin(value.operands()));
    default:
        break;
    }
    return ofOther(value);
}

/// Nothing is read through null, so it may stand beside any root.
Origin Origins::ofChoice(User::op_range choices) const {
    auto isNull = [](Value* choice) { return match(choice, m_Zero()); };
    Origin origin;
    for (Value* choice : choices)
        if (!isNull(choice))
            origin = either(origin, of(choice));
    return origin.kind == Origin::Unseen && any_of(choices, isNull) ? number : origin;
}

Origin Origins::ofOther(Operator& value) const {
    // Any address may come from memory or from another lane, whole or in halves. But the host, which writes
    // constant memory, knows no windows. And a distance that is read from memory leads to no other variable.
    if (auto* load = dyn_cast<LoadInst>(&value))
        return roots_ == Roots::Variables || load->getPointerAddressSpace() == space::constant ? number
                                                                                               : unknown;
    bool isArithmetic = Instruction::isBinaryOp(value.getOpcode()) || isa<SExtInst>(value);
    bool mayJoinHalves =
        value.getOpcode() == Instruction::Shl &&
        !match(value.getOperand(1), m_CheckedInt([](const APInt& by) { return by.ult(32); }));
    if (roots_ == Roots::Windows && (!isArithmetic || mayJoinHalves))
        return unknown;
    return any_of(value.operand_values(), [&](Value* operand) { return of(operand).kind > Origin::Number; })
               ? unknown
               : number;
}

Value* Origins::emitOffset(Operator& value) {
    auto part = [&](unsigned index) {
        Value* operand = value.getOperand(index);
        return of(operand).isRooted() ? offsetOf(operand) : ir_.CreateTrunc(operand, ir_.getInt32Ty());
    };
    switch (value.getOpcode()) {
    case Instruction::Alloca:
        return ir_.getInt32(0);
    case Instruction::AddrSpaceCast:
        return ir_.CreatePtrToInt(value.getOperand(0), ir_.getInt32Ty());
    case Instruction::Or:
    case Instruction::Add:
    case Instruction::Sub: {
        Value* left = part(0);
        Value* right = part(1);
        return value.getOpcode() == Instruction::Sub ? ir_.CreateSub(left, right)
                                                     : ir_.CreateAdd(left, right);
    }
    case Instruction::GetElementPtr: {
        Value* step = ir_.CreateTrunc(emitGEPOffset(&ir_, layout_, &value, true), ir_.getInt32Ty());
        return ir_.CreateAdd(part(0), step);
    }
    case Instruction::PHI:
        return ir_.CreatePHI(ir_.getInt32Ty(), value.getNumOperands());
    case Instruction::Select:
        return ir_.CreateSelect(value.getOperand(0), offsetOf(value.getOperand(1)),
                                offsetOf(value.getOperand(2)));
    default:
        return part(0);
    }
}

} // namespace heddle::ptx::amdgpu
