// What a form knows about the place of a warp's lanes in their block.
#include "ptx/cpu/warp_form.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace heddle::ptx::cpu {

using namespace llvm;
using abi::CpuForm;

namespace {

/// The index of the warp's first thread, with all that is known about its bits.
Value* firstThread(IRBuilderBase& ir, unsigned dimension, unsigned multipleOf) {
    uint64_t offset = offsetof(abi::WarpState, threadIndex) + dimension * sizeof(abi::LaneValues);
    return ir.CreateAnd(loadInvariant(ir, ir.getInt32Ty(), warpField(ir, offset), 0),
                        abi::maxThreadsPerBlock - multipleOf);
}

Value* threadIndex(IRBuilderBase& ir, CpuForm form, unsigned dimension) {
    unsigned length = rowLength(form);
    Value* lane = callBuiltin(ir, Builtin::Lane);
    if (dimension == 0)
        return length == abi::warpSize ? ir.CreateAdd(firstThread(ir, 0, length), lane, "x")
                                       : ir.CreateAnd(lane, length - 1, "x");
    if (form == CpuForm::Line)
        return ir.getInt32(0);
    if (dimension == 2 || length == abi::warpSize)
        return firstThread(ir, dimension, 1);
    return ir.CreateAdd(firstThread(ir, 1, abi::warpSize / length), ir.CreateLShr(lane, Log2_32(length)),
                        "y");
}

/// What stands for the block's size in one dimension, given the field that holds it.
Value* knownSize(IRBuilderBase& ir, CpuForm form, unsigned dimension, Value* field) {
    if (form == CpuForm::Line)
        return dimension == 0 ? field : ir.getInt16(1);
    unsigned length = rowLength(form);
    if (dimension == 0 && length < abi::warpSize)
        return ir.getInt16(length);
    std::array<unsigned, 3> multipleOf{length, abi::warpSize / length, 1};
    return ir.CreateAnd(field, 2 * abi::maxThreadsPerBlock - multipleOf.at(dimension));
}

/// Which dimension of the block's size the instruction loads, if any.
std::optional<unsigned> sizeLoadedBy(Instruction& instruction) {
    if (!isa<LoadInst>(instruction) || !instruction.getType()->isIntegerTy(16))
        return std::nullopt;
    int64_t offset = 0;
    Value* base =
        GetPointerBaseWithConstantOffset(instruction.getOperand(0), offset, instruction.getDataLayout());
    uint64_t dimension = (offset - offsetof(abi::LaunchHeader, block)) / sizeof(uint16_t);
    return base == instruction.getFunction()->getArg(0) && dimension < 3 ? std::optional<unsigned>(dimension)
                                                                         : std::nullopt;
}

} // namespace

bool isOneDimensional(Function& kernel) {
    return all_of(callsTo(kernel, Builtin::ThreadIndex),
                  [](const CallInst* call) { return cast<ConstantInt>(call->getArgOperand(0))->isZero(); });
}

void assumeRows(Function& kernel, CpuForm form) {
    if (rowLength(form) == 0)
        return;
    lowerBuiltin(kernel, Builtin::ThreadIndex, [&](IRBuilderBase& ir, CallInst& call) {
        return threadIndex(ir, form, cast<ConstantInt>(call.getArgOperand(0))->getZExtValue());
    });
    for (Instruction& instruction : make_early_inc_range(instructions(kernel))) {
        if (std::optional<unsigned> dimension = sizeLoadedBy(instruction)) {
            IRBuilder<> ir(&instruction);
            instruction.replaceAllUsesWith(knownSize(ir, form, *dimension, ir.Insert(instruction.clone())));
            instruction.eraseFromParent();
        }
    }
}

} // namespace heddle::ptx::cpu
