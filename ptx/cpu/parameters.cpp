#include "ptx/cpu/warp_form.h"
#include "ptx/passes/cut.h"

#include <llvm/IR/InstIterator.h>

namespace heddle::ptx::cpu {

using namespace llvm;

Function& adoptWarpParameters(Function& kernel) {
    IRBuilder<> ir(kernel.getContext());
    Function& warp = newWarpForm(*kernel.getParent(), ir.getVoidTy());
    warp.splice(warp.end(), &kernel);

    BasicBlock* start = cutAfterAllocas(warp, ir);
    kernel.getArg(0)->replaceAllUsesWith(argumentsOf(ir));
    kernel.eraseFromParent();
    ir.CreateBr(start);
    return warp;
}

void loadArgumentsFirst(Function& warp) {
    constexpr size_t most = 48;
    BasicBlock& entry = warp.getEntryBlock();
    SmallVector<std::pair<Instruction*, Displaced>> loads;
    for (Instruction& instruction : instructions(warp)) {
        if (!isa<LoadInst>(instruction) || spaceOf(instruction) != space::constant ||
            !isa<IntToPtrInst>(pointerOf(instruction)))
            continue;
        // The only address that the entry block loads is that of the arguments.
        Displaced address(cast<IntToPtrInst>(pointerOf(instruction))->getOperand(0));
        if (auto* base = dyn_cast<LoadInst>(address.base); base && base->getParent() == &entry)
            loads.emplace_back(&instruction, address);
    }
    if (loads.size() > most)
        return;
    IRBuilder<> ir(entry.getTerminator());
    for (auto [load, address] : loads) {
        Value* sum = ir.CreateAdd(address.base, ir.getInt64(address.displacement));
        load->setOperand(0, ir.CreateIntToPtr(sum, ir.getPtrTy(space::constant)));
        load->moveBefore(ir.GetInsertPoint());
    }
}

} // namespace heddle::ptx::cpu
