#include "ptx/cpu/warp_form.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Operator.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

/// Builds an integer twin for each pointer. The pointers are then unused, and the next clean-up removes them.
class PointerRewriter {
public:
    explicit PointerRewriter(Function& warp)
        : warp_(warp), layout_(warp.getDataLayout()), ir_(warp.getContext()) {}

    void run() {
        SmallVector<Instruction*> ordered;
        for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&warp_))
            append_range(ordered, make_pointer_range(*block));
        for (Instruction* instruction : ordered) {
            ir_.SetInsertPoint(instruction);
            rewrite(*instruction);
        }
        for (auto [pointers, integers] : phis_) {
            for (auto [value, block] : zip_equal(pointers->incoming_values(), pointers->blocks())) {
                int known = integers->getBasicBlockIndex(block); // a switch may come here by several cases
                ir_.SetInsertPoint(block->getTerminator());
                integers->addIncoming(known >= 0 ? integers->getIncomingValue(known) : integerOf(value),
                                      block);
            }
        }
    }

private:
    Type* integerTypeOf(const Value* pointer) const { return layout_.getIntPtrType(pointer->getType()); }

    void rewrite(Instruction& instruction) {
        if (isAccess(instruction)) {
            rewriteAccess(instruction);
        } else if (auto* phi = dyn_cast<PHINode>(&instruction); phi && phi->getType()->isPointerTy()) {
            phis_.emplace_back(phi, ir_.CreatePHI(integerTypeOf(phi), phi->getNumIncomingValues()));
            integers_[phi] = phis_.back().second;
        } else if (instruction.getType()->isPointerTy()) {
            Value* integer = compute(cast<Operator>(instruction));
            integers_[&instruction] = integer;
        } else {
            for (Use& operand : instruction.operands())
                if (isa<ConstantExpr>(operand) && !isa<PHINode>(instruction) &&
                    !operand->getType()->isPointerTy())
                    operand.set(integerOf(operand));
            if (isa<PtrToIntInst>(instruction))
                instruction.replaceAllUsesWith(compute(cast<Operator>(instruction)));
        }
    }

    void rewriteAccess(Instruction& access) {
        Use& pointer = access.getOperandUse(pointerIndexOf(access));
        Value* address = integerOf(pointer);
        pointer.set(ir_.CreateIntToPtr(address, pointer->getType()));
        for (Use& operand : access.operands())
            if (&operand != &pointer)
                operand.set(integerOf(operand));
        if (auto* load = dyn_cast<LoadInst>(&access); load && load->getType()->isPointerTy())
            integers_[load] = ir_.CreateAlignedLoad(integerTypeOf(load), pointer, load->getAlign());
    }

    Value* integerOf(Value* value) {
        if (auto* expression = dyn_cast<ConstantExpr>(value))
            return compute(cast<Operator>(*expression));
        if (!value->getType()->isPointerTy())
            return value;
        return isa<Constant>(value) ? Constant::getNullValue(integerTypeOf(value)) : integers_.at(value);
    }

    Value* compute(Operator& operation) {
        auto operand = [&](unsigned index) { return integerOf(operation.getOperand(index)); };
        Type* type = operation.getType()->isPointerTy() ? integerTypeOf(&operation) : operation.getType();
        switch (operation.getOpcode()) {
        case Instruction::GetElementPtr:
            return ir_.CreateAdd(operand(0), emitGEPOffset(&ir_, layout_, &operation, true));
        case Instruction::Select:
            return ir_.CreateSelect(operand(0), operand(1), operand(2));
        case Instruction::AddrSpaceCast:
            return convert(operand(0), operation);
        case Instruction::IntToPtr:
        case Instruction::PtrToInt:
        case Instruction::Trunc:
            return ir_.CreateZExtOrTrunc(operand(0), type);
        case Instruction::BitCast:
            return ir_.CreateBitCast(operand(0), type);
        default:
            return ir_.CreateBinOp(static_cast<Instruction::BinaryOps>(operation.getOpcode()), operand(0),
                                   operand(1));
        }
    }

    Value* convert(Value* address, const Operator& cast) {
        unsigned from = cast.getOperand(0)->getType()->getPointerAddressSpace();
        if (from != space::generic)
            return ir_.CreateAdd(windowOf(ir_, from), ir_.CreateZExt(address, ir_.getInt64Ty()));
        Value* window = windowOf(ir_, cast.getType()->getPointerAddressSpace());
        return ir_.CreateTrunc(ir_.CreateSub(address, window), ir_.getInt32Ty());
    }

    Function& warp_;
    const DataLayout& layout_;
    IRBuilder<> ir_;
    DenseMap<Value*, Value*> integers_;
    SmallVector<std::pair<PHINode*, PHINode*>> phis_;
};

} // namespace

void turnPointersIntoIntegers(Function& warp) {
    PointerRewriter(warp).run();
}

} // namespace heddle::ptx::cpu
