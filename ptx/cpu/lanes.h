#pragma once

#include "ptx/abi/cpu_form.h"
#include "ptx/cpu/cohorts.h"

#include <llvm/IR/IRBuilder.h>

namespace heddle::ptx::cpu {

using llvm::Value;

enum class Level { V2, V3, V4 }; ///< of x86-64: SSE4.2, AVX2, AVX-512

/// What widening may count on.
struct Circumstances {
    Level level;
    abi::CpuForm form;
    bool isOneDimensional; ///< the kernel never asks for a thread's y or z
};

/// The values of the warp form, as the widened function has them: one scalar if they are the same in all
/// lanes, and otherwise a vector of 32. Lanes outside the mask hold garbage, which may be poison.
///
/// A value reaches other blocks through a stack slot, so that the sweep may skip any block. The slots become
/// SSA values at the end.
class Lanes : public Circumstances {
public:
    Lanes(llvm::Function& warp, llvm::Function& widened, const Circumstances& circumstances);

    llvm::IRBuilder<> ir;
    Divergence divergence;
    const Cohorts cohorts;

    /// Starts on a block of the warp form, for the lanes of `mask`: an i32 that is not zero.
    void enter(const llvm::BasicBlock& block, Value* mask);
    /// Ends it. Slots that later uses ask for are written here.
    void leave();
    const llvm::BasicBlock& block() const { return *block_; }
    Value* mask() const { return mask_; }

    void define(const Value& original, Value* widened);
    /// For a use that does not vary.
    Value* scalar(const Value* original);
    Value* vector(const Value* original);
    bool isConstant(const Value* original) const { return llvm::isa<llvm::Constant>(values_.at(original)); }
    /// Whichever of the two the use needs.
    Value* operand(const llvm::Use& use) { return divergence.varies(use) ? vector(use) : scalar(use); }

    /// Whether the operands that an instruction had are still at hand in this block, uniform or not as they
    /// were.
    bool seesOperandsOf(const llvm::Instruction& original) const {
        return !cohorts.lanesWaitBetween(*original.getParent(), *block_);
    }
    /// The lanes of `among` in which a condition is as wanted.
    Value* lanesWhere(const llvm::Use& condition, bool wanted, Value* among, unsigned depth = 0);
    /// The host address, as an i64, that addresses of this space count from. Null if they are host addresses.
    Value* windowFor(unsigned addressSpace);

    static llvm::Type* vectorOf(llvm::Type* element) {
        return llvm::FixedVectorType::get(element, abi::warpSize);
    }
    Value* splat(Value* value) {
        return value->getType()->isVectorTy() ? value : ir.CreateVectorSplat(abi::warpSize, value);
    }
    Value* toFlags(Value* mask);
    /// The flags of these lanes, in this order. Lane 32 is never active.
    Value* toFlags(Value* mask, llvm::ArrayRef<int> lanes);
    Value* toMask(Value* flags);
    /// The element of the last lane in the mask, or the scalar itself.
    Value* lastOf(Value* value);
    /// `fresh` in the lanes of the mask and `old` in the others.
    Value* blend(Value* mask, Value* fresh, Value* old);
    /// Stores a blend of new values with those that the place holds. Given a plain store, LLVM would turn the
    /// two into AVX2's masked store, which is far slower.
    void storeWhole(Value* blended, Value* pointer, llvm::Align alignment);
    /// 0, step, 2 * step, ... and again from 0 every `period` lanes.
    static llvm::Constant* ramp(llvm::Type* type, uint64_t step, unsigned period = abi::warpSize);

    /// Runs scalar code in a loop over the lanes of the mask, lowest first. Operands that are vectors arrive
    /// as that lane's element. Returns a vector of the results, or null if the body gives null.
    Value* forEachLane(llvm::ArrayRef<Value*> operands,
                       llvm::function_ref<Value*(llvm::ArrayRef<Value*>)> body);
    /// A buffer that holds one vector of any type, for use within one instruction's code.
    Value* scratch(unsigned number);

    /// A slot that starts as `idle`, and that is idle again after each round of the cycle. That is what keeps
    /// a value from seeming alive around every loop that may skip its definition.
    llvm::AllocaInst* newSlot(llvm::Constant* idle, const llvm::Cycle* cycle, const llvm::Twine& name);
    Value* load(llvm::AllocaInst* slot) {
        return ir.CreateLoad(slot->getAllocatedType(), slot, slot->getName());
    }
    void endRound(const llvm::Cycle& cycle);
    void promoteSlots();

    llvm::BasicBlock* newBlock(const llvm::Twine& name) {
        return llvm::BasicBlock::Create(ir.getContext(), name, &function_);
    }

private:
    struct Ending {
        llvm::BasicBlock* block; ///< the last of the widened blocks
        Value* mask;
    };

    struct Slot {
        llvm::AllocaInst* memory;
        llvm::Constant* idle;
        const llvm::Cycle* cycle;
    };

    Value* fetch(const Value* original, bool asVector);
    llvm::AllocaInst* carry(const llvm::Instruction& original, const llvm::Cycle* within, bool blended);

    llvm::Function& function_;
    const llvm::BasicBlock* block_ = nullptr;
    Value* mask_ = nullptr;
    llvm::DenseMap<const Value*, Value*> values_;
    llvm::DenseMap<const llvm::BasicBlock*, Ending> endings_;
    llvm::DenseMap<std::tuple<const Value*, const llvm::Cycle*, unsigned>, llvm::AllocaInst*> carried_;
    llvm::SmallDenseMap<unsigned, Value*> windows_;
    llvm::DenseMap<const llvm::Cycle*, llvm::BasicBlock*> roundEnds_;
    std::vector<Slot> slots_;
    llvm::SmallVector<Value*> scratch_;
};

} // namespace heddle::ptx::cpu
