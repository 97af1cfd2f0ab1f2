#include "ptx/passes/cut.h"

#include "ptx/ir/builtins.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace heddle::ptx {

using namespace llvm;

namespace {

/// Enough for the usual index and address arithmetic.
constexpr unsigned recomputeBudget = 24;

bool givesTheSameAnywhere(const llvm::Instruction& instruction) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction))
        return load->getPointerAddressSpace() != space::global &&
               load->hasMetadata(LLVMContext::MD_invariant_load);
    if (builtinOf(instruction))
        return !instruction.mayReadOrWriteMemory();
    if (instruction.isIntDivRem())
        return isa<llvm::Constant>(instruction.getOperand(1));
    return isa<BinaryOperator, CastInst, CmpInst, SelectInst, GetElementPtrInst, MinMaxIntrinsic>(
               instruction) &&
           !isa<FPMathOperator>(instruction);
}

bool isAvailableEverywhere(const Value* value) {
    const auto* instruction = dyn_cast<llvm::Instruction>(value);
    return !instruction || instruction->getParent()->isEntryBlock();
}

bool isCheap(const Value* value, unsigned& budget, ValueTest isKept = nullptr) {
    if (isAvailableEverywhere(value) || (isKept && isKept(value)))
        return true;
    const auto& instruction = *cast<llvm::Instruction>(value);
    if (budget == 0 || !givesTheSameAnywhere(instruction))
        return false;
    --budget;
    return all_of(instruction.operand_values(),
                  [&](const Value* operand) { return isCheap(operand, budget, isKept); });
}

class Repair {
public:
    Repair(llvm::Function& function, SlotMaker newSlot, ValueTest isCheapToKeep)
        : function_(function), newSlot_(newSlot), isCheapToKeep_(isCheapToKeep) {}

    void run() {
        DominatorTree dominators(function_);
        SmallVector<Use*> broken;
        for (llvm::Instruction& instruction : instructions(function_))
            for (Use& use : instruction.operands())
                if (isa<llvm::Instruction>(use) && !dominators.dominates(use.get(), use) &&
                    !isa<PHINode>(instruction))
                    broken.push_back(&use);
        // Phis come last, so that each block's uses are in order and the first can serve the rest.
        for (BasicBlock& block : function_)
            for (PHINode& phi : block.phis())
                for (Use& use : phi.incoming_values())
                    if (!dominators.dominates(use.get(), use))
                        broken.push_back(&use);

        for (Use* use : broken) {
            auto* user = cast<llvm::Instruction>(use->getUser());
            auto* phi = dyn_cast<PHINode>(user);
            use->set(recover(use->get(), phi ? phi->getIncomingBlock(*use)->getTerminator() : user));
        }
    }

private:
    Value* recover(Value* value, llvm::Instruction* before) {
        if (isAvailableEverywhere(value))
            return value;
        if (Value* known = recovered_.lookup({value, before->getParent()}))
            return known;

        auto& definition = *cast<llvm::Instruction>(value);
        IRBuilder<> ir(before);
        Value* result = nullptr;
        if (shouldRecompute(definition)) {
            llvm::Instruction* copy = definition.clone();
            for (Use& operand : copy->operands())
                operand.set(recover(operand, before));
            result = ir.Insert(copy, value->getName());
        } else {
            result = ir.CreateTrunc(ir.CreateLoad(storedType(value), slotOf(definition), value->getName()),
                                    value->getType());
        }
        return recovered_[{value, before->getParent()}] = result;
    }

    bool shouldRecompute(const llvm::Instruction& definition) const {
        unsigned budget = recomputeBudget;
        return isCheap(&definition, budget,
                       isCheapToKeep_ && !isCheapToKeep_(&definition) ? isCheapToKeep_ : nullptr);
    }

    static llvm::Type* storedType(const Value* value) {
        return value->getType()->isIntegerTy(1) ? llvm::Type::getInt32Ty(value->getContext())
                                                : value->getType();
    }

    Value* slotOf(llvm::Instruction& definition) {
        Value*& slot = slots_[&definition];
        if (!slot) {
            IRBuilder<> ir(&function_.getEntryBlock().front());
            slot = newSlot_ ? newSlot_(definition, storedType(&definition))
                            : ir.CreateAlloca(storedType(&definition));
            BasicBlock* block = definition.getParent();
            ir.SetInsertPoint(isa<PHINode>(definition) ? block->getFirstInsertionPt()
                                                       : std::next(definition.getIterator()));
            ir.CreateStore(ir.CreateZExt(&definition, storedType(&definition)), slot);
        }
        return slot;
    }

    llvm::Function& function_;
    SlotMaker newSlot_;
    ValueTest isCheapToKeep_;
    DenseMap<Value*, Value*> slots_;
    DenseMap<std::pair<Value*, BasicBlock*>, Value*> recovered_;
};

} // namespace

BasicBlock* cutBefore(llvm::Instruction& instruction, IRBuilderBase& ir) {
    BasicBlock* head = instruction.getParent();
    BasicBlock* tail = head->splitBasicBlock(&instruction, "resume");
    head->getTerminator()->eraseFromParent();
    ir.SetInsertPoint(head);
    return tail;
}

BasicBlock* cutAfterAllocas(llvm::Function& function, IRBuilderBase& ir) {
    BasicBlock& entry = function.getEntryBlock();
    BasicBlock* start = cutBefore(entry.front(), ir);
    start->setName("start");
    for (llvm::Instruction& instruction : make_early_inc_range(*start))
        if (isa<AllocaInst>(instruction))
            instruction.moveBefore(entry, entry.end());
    return start;
}

bool isCheapToRecompute(const llvm::Instruction& instruction) {
    unsigned budget = recomputeBudget;
    return isCheap(&instruction, budget);
}

void repairCuts(llvm::Function& function, SlotMaker newSlot, ValueTest isCheapToKeep) {
    Repair(function, newSlot, isCheapToKeep).run();
}

} // namespace heddle::ptx
