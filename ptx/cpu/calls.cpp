#include "ptx/cpu/warp_form.h"
#include "ptx/ir/warp_function.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

constexpr uint64_t slotBytes = abi::warpSize * sizeof(uint64_t);

/// Lane arrays in the warp's frame, which hold a call's operands and then its results.
class Slots {
public:
    explicit Slots(abi::KernelResources& resources) : resources_(resources), start_(resources.frameBytes) {}

    Value* load(IRBuilderBase& ir, uint64_t number, Type* type) {
        return ir.CreateLoad(type, at(ir, number));
    }
    void store(IRBuilderBase& ir, uint64_t number, Value* value) { ir.CreateStore(value, at(ir, number)); }

private:
    Value* at(IRBuilderBase& ir, uint64_t number) {
        uint64_t offset = start_ + number * slotBytes;
        resources_.frameBytes = std::max<uint64_t>(resources_.frameBytes, offset + slotBytes);
        return laneArray(ir, sizeof(abi::WarpState) + offset);
    }

    abi::KernelResources& resources_;
    uint64_t start_;
};

void moveBody(Function& from, Function& to, Slots& slots) {
    to.splice(to.end(), &from);
    IRBuilder<> ir(&to.front().front());
    for (Argument& parameter : from.args())
        parameter.replaceAllUsesWith(slots.load(ir, parameter.getArgNo(), parameter.getType()));

    auto* ret =
        cast<ReturnInst>(find_if(to, [](BasicBlock& block) { return succ_empty(&block); })->getTerminator());
    ir.SetInsertPoint(ret);
    if (Value* results = ret->getReturnValue())
        for (unsigned i = 0; i < results->getType()->getArrayNumElements(); ++i)
            slots.store(ir, i, FindInsertedValue(results, i));
    ir.CreateRetVoid();
    ret->eraseFromParent();
}

void replaceCall(CallInst& call, Function& callee, Slots& slots) {
    IRBuilder<> ir(&call);
    for (Use& operand : call.args())
        slots.store(ir, operand.getOperandNo(), operand);
    Function& warp = *call.getFunction();
    ir.CreateCall(&callee,
                  {warp.getArg(BlockParameter), warp.getArg(WarpParameter), ir.getInt32(0), ir.getInt32(0)});
    for (User* user : make_early_inc_range(call.users())) {
        auto* result = cast<ExtractValueInst>(user);
        result->replaceAllUsesWith(slots.load(ir, result->getIndices().front(), result->getType()));
        result->eraseFromParent();
    }
    call.eraseFromParent();
}

} // namespace

SmallVector<Function*> adoptWarpFunctions(Module& module, abi::KernelResources& resources) {
    Slots slots(resources);
    SmallVector<Function*> adopted;
    for (Function* original : warpFunctionsOf(module)) {
        Function* form = &newWarpForm(module, Type::getVoidTy(module.getContext()));
        form->takeName(original);
        form->addFnAttrs(AttrBuilder(module.getContext(), original->getAttributes().getFnAttrs()));
        moveBody(*original, *form, slots);
        for (User* call : make_early_inc_range(original->users()))
            replaceCall(*cast<CallInst>(call), *form, slots);
        original->eraseFromParent();
        adopted.push_back(form);
    }
    return adopted;
}

} // namespace heddle::ptx::cpu
