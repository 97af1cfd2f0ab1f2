#include "ptx/passes/locals.h"

#include <llvm/IR/InstIterator.h>

namespace heddle::ptx {

using namespace llvm;

LocalLayout placeAllocas(ArrayRef<AllocaInst*> allocas, IRBuilderBase& ir, Value* base, uint64_t reserved,
                         uint64_t gap) {
    LocalLayout layout{reserved, Align(4)};
    for (AllocaInst* variable : allocas) {
        uint64_t offset = alignTo(layout.bytes, variable->getAlign());
        uint64_t bytes = variable->getDataLayout().getTypeAllocSize(variable->getAllocatedType());
        layout.places.emplace_back(offset, bytes);
        layout.bytes = offset + bytes + gap;
        layout.alignment = std::max(layout.alignment, variable->getAlign());
        variable->replaceAllUsesWith(ir.CreatePtrAdd(base, ir.getInt32(offset), variable->getName()));
        variable->eraseFromParent();
    }
    layout.bytes = alignTo(layout.bytes, layout.alignment);
    return layout;
}

SmallVector<AllocaInst*> allocasOf(Function& function) {
    SmallVector<AllocaInst*> allocas;
    for (Instruction& instruction : instructions(function))
        if (auto* variable = dyn_cast<AllocaInst>(&instruction))
            allocas.push_back(variable);
    return allocas;
}

} // namespace heddle::ptx
