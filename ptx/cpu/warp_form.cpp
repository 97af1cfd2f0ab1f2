#include "ptx/cpu/warp_form.h"

#include "ptx/ir/warp_function.h"

#include <llvm/IR/Module.h>

namespace heddle::ptx::cpu {

using namespace llvm;

Function& newWarpForm(Module& module, Type* result) {
    IRBuilder<> ir(module.getContext());
    auto* type = FunctionType::get(
        result, {ir.getInt64Ty(), ir.getInt64Ty(), ir.getInt32Ty(), ir.getInt32Ty()}, false);
    Function* form = Function::Create(type, Function::InternalLinkage, "warp.form", module);
    form->setConvergent();
    return *form;
}

Value* fieldOf(IRBuilderBase& ir, EntryParameter owner, uint64_t offset) {
    Value* base = ir.GetInsertBlock()->getParent()->getArg(owner);
    return ir.CreateIntToPtr(ir.CreateAdd(base, ir.getInt64(offset)), ir.getPtrTy());
}

Value* laneArray(IRBuilderBase& ir, uint64_t offset) {
    return ir.CreateIntToPtr(ir.getInt64(offset), ir.getPtrTy(laneSpace));
}

Value* warpField(IRBuilderBase& ir, uint64_t offset) {
    return ir.CreateIntToPtr(ir.getInt64(offset), ir.getPtrTy(warpSpace));
}

Value* firstThreadOfWarp(IRBuilderBase& ir) {
    Value* index = loadInvariant(ir, ir.getInt32Ty(), warpField(ir, offsetof(abi::WarpState, index)), 0);
    return ir.CreateMul(index, ir.getInt32(abi::warpSize));
}

Value* argumentsOf(IRBuilderBase& ir) {
    Value* field = fieldOf(ir, BlockParameter, offsetof(abi::BlockState, arguments));
    return ir.CreateIntToPtr(loadInvariant(ir, ir.getInt64Ty(), field, 0), ir.getPtrTy(space::constant),
                             "arguments");
}

Value* windowOf(IRBuilderBase& ir, unsigned addressSpace) {
    size_t field =
        addressSpace == space::shared ? offsetof(abi::BlockState, shared) : offsetof(abi::BlockState, local);
    return loadInvariant(ir, ir.getInt64Ty(), fieldOf(ir, BlockParameter, field), 0);
}

bool isAccess(const Instruction& instruction) {
    return isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction);
}

Displaced::Displaced(Value* integer) : base(integer) {
    // Small enough that their sum means the same in 32 bits as in 64.
    constexpr int64_t most = 1 << 24;
    for (auto* sum = dyn_cast<BinaryOperator>(base); sum && sum->getOpcode() == Instruction::Add;
         sum = dyn_cast<BinaryOperator>(base)) {
        const auto* term = dyn_cast<ConstantInt>(sum->getOperand(1));
        if (!term || term->getValue().abs().ugt(most) || std::abs(displacement) > most)
            break;
        displacement += term->getSExtValue();
        base = sum->getOperand(0);
    }
}

InstructionUniformity uniformityInWarp(const Instruction& instruction) {
    using enum InstructionUniformity;
    if (isa<LoadInst>(instruction))
        return spaceOf(instruction) == laneSpace ? NeverUniform : Default;
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) || isWarpCall(instruction))
        return NeverUniform;
    std::optional<Builtin> builtin = builtinOf(instruction);
    if (builtin == Builtin::Lane || builtin == Builtin::InMask || builtin == Builtin::ThreadIndex)
        return NeverUniform;
    // A ballot among a fixed set of lanes, a shuffle from a fixed lane, and a count over the block.
    if (isWarpOperation(instruction) && isa<Constant>(instruction.getOperand(1)))
        return AlwaysUniform;
    return builtin == Builtin::Barrier ? AlwaysUniform : Default;
}

} // namespace heddle::ptx::cpu
