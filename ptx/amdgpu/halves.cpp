#include "ptx/amdgpu/halves.h"

#include "ptx/ir/library.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

bool isPackable(const Instruction& operation) {
    return is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, operation.getOpcode()) ||
           isa<BitCastInst, FPExtInst, FPTruncInst>(operation) ||
           match(&operation, m_Intrinsic<Intrinsic::fma>());
}

/// Both values in a vector, computed together as far back as they are computed alike. Operands are still
/// loaded from their registers' slots, so that is within one PTX instruction.
Value* pairOf(IRBuilderBase& ir, Value* low, Value* high) {
    auto* type = FixedVectorType::get(low->getType(), 2);
    if (Value* word = nullptr; match(low, m_Trunc(m_Value(word))) && word->getType()->isIntegerTy(32) &&
                               match(high, m_Trunc(m_LShr(m_Specific(word), m_SpecificInt(16)))))
        return ir.CreateBitCast(word, type);

    auto* a = dyn_cast<Instruction>(low);
    auto* b = dyn_cast<Instruction>(high);
    if (!a || !b || !isPackable(*a) || !isPackable(*b) || !a->isSameOperationAs(b))
        return ir.CreateInsertElement(ir.CreateVectorSplat(2, low), high, 1);

    SmallVector<Value*, 3> operands;
    for (unsigned i = 0; i < a->getNumOperands() - isa<CallInst>(a); ++i)
        operands.push_back(pairOf(ir, a->getOperand(i), b->getOperand(i)));
    if (const auto* conversion = dyn_cast<CastInst>(a))
        return ir.CreateCast(conversion->getOpcode(), operands[0], type);
    return isa<CallInst>(a) ? ir.CreateFMA(operands[0], operands[1], operands[2])
                            : ir.CreateNAryOp(a->getOpcode(), operands);
}

/// The front end computes the halves of an f16x2 one by one, and packs them with shifts.
void computeInPairs(Function& function) {
    for (Instruction& word : instructions(function)) {
        Value* low = nullptr;
        Value* high = nullptr;
        if (word.getType()->isIntegerTy(32) &&
            match(&word, m_Or(m_ZExt(m_BitCast(m_Value(low))),
                              m_Shl(m_ZExt(m_BitCast(m_Value(high))), m_SpecificInt(16)))) &&
            low->getType()->isHalfTy() && high->getType()->isHalfTy()) {
            IRBuilder<> ir(&word);
            word.replaceAllUsesWith(ir.CreateBitCast(pairOf(ir, low, high), word.getType()));
        }
    }
}

} // namespace

void useNativeHalves(llvm::Module& module) {
    useNativeHalfConversions(module);
    replaceLibraryCalls(module, "fma_f16", [](IRBuilderBase& ir, ArrayRef<Value*> operands) {
        auto half = [&](size_t index) { return ir.CreateFPTrunc(operands[index], ir.getHalfTy()); };
        return ir.CreateFPExt(ir.CreateFMA(half(0), half(1), half(2)), ir.getFloatTy());
    });
    for_each(module, computeInPairs);
}

} // namespace heddle::ptx::amdgpu
