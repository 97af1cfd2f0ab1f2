#include "ptx/amdgpu/addresses.h"

#include "ptx/amdgpu/origins.h"
#include "ptx/ir/builtins.h"
#include "ptx/passes/pipeline.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;

namespace {

/// The pointer operands of loads, stores and atomics in one address space.
SmallVector<Use*> accessesTo(Function& kernel, unsigned addressSpace) {
    SmallVector<Use*> accesses;
    for (Instruction& instruction : instructions(kernel))
        if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction))
            if (Use& pointer = instruction.getOperandUse(isa<StoreInst>(instruction) ? 1 : 0);
                pointer->getType()->getPointerAddressSpace() == addressSpace)
                accesses.push_back(&pointer);
    return accesses;
}

bool recoverWindows(Function& kernel) {
    SmallVector<Use*> pointers = accessesTo(kernel, space::generic);
    for (Instruction& instruction : instructions(kernel))
        if (auto* cast = dyn_cast<AddrSpaceCastInst>(&instruction);
            cast && cast->getSrcAddressSpace() == space::generic)
            pointers.push_back(&cast->getOperandUse(0));
    if (pointers.empty())
        return false;

    Origins origins(kernel, Origins::Roots::Windows);
    for (Use* pointer : pointers) {
        auto* user = cast<Instruction>(pointer->getUser());
        IRBuilder<> ir(user);
        Origin origin = origins.of(*pointer);
        if (isa<AddrSpaceCastInst>(user)) {
            if (origin.isRooted() && origin.space == user->getType()->getPointerAddressSpace())
                user->replaceAllUsesWith(ir.CreateIntToPtr(origins.offsetOf(*pointer), user->getType()));
        } else if (origin.isRooted()) {
            pointer->set(ir.CreateIntToPtr(origins.offsetOf(*pointer), ir.getPtrTy(origin.space)));
        } else if (origin.kind == Origin::Number) {
            pointer->set(ir.CreateAddrSpaceCast(*pointer, ir.getPtrTy(space::global)));
        }
    }
    return true;
}

uint64_t bytesOf(const AllocaInst& variable) {
    return variable.getDataLayout().getTypeAllocSize(variable.getAllocatedType());
}

/// The type of the variable's elements if all accesses are to whole ones, and otherwise a byte.
Type* elementOf(const AllocaInst& variable, ArrayRef<Use*> accesses) {
    const DataLayout& layout = variable.getDataLayout();
    auto sizeOf = [&](const Use* access) -> uint64_t {
        if (!isa<LoadInst, StoreInst>(access->getUser()))
            return 1;
        uint64_t size = layout.getTypeStoreSize(getLoadStoreType(access->getUser()));
        return getLoadStoreAlignment(access->getUser()).value() >= size ? size : 1;
    };
    uint64_t size = sizeOf(accesses.front());
    bool fits = all_equal(map_range(accesses, sizeOf)) && variable.getAlign().value() >= size &&
                bytesOf(variable) % size == 0;
    return Type::getIntNTy(variable.getContext(), fits ? 8 * size : 8);
}

bool recoverVariables(Function& kernel) {
    SmallVector<Use*> pointers = accessesTo(kernel, space::local);
    if (pointers.empty())
        return false;

    Origins origins(kernel, Origins::Roots::Variables);
    MapVector<AllocaInst*, SmallVector<Use*>> variables;
    for (Use* pointer : pointers)
        if (Origin origin = origins.of(*pointer); origin.isRooted())
            variables[origin.variable].push_back(pointer);

    // LLVM keeps an array in registers only if it is indexed by whole elements. Without `inbounds` it never
    // moves one to shared memory, where it would lie over the block's dynamic part.
    for (auto& [variable, accesses] : variables) {
        Type* element = elementOf(*variable, accesses);
        unsigned size = element->getIntegerBitWidth() / 8;
        variable->setAllocatedType(ArrayType::get(element, bytesOf(*variable) / size));
        for (Use* pointer : accesses) {
            IRBuilder<> ir(cast<Instruction>(pointer->getUser()));
            Value* index = ir.CreateLShr(origins.offsetOf(*pointer), Log2_32(size));
            pointer->set(ir.CreateGEP(element, variable, index));
        }
    }
    return true;
}

} // namespace

void recoverAddresses(Function& kernel) {
    if (recoverWindows(kernel))
        simplify(kernel);
    if (recoverVariables(kernel))
        simplify(kernel);
}

void keepWideAccessesWhole(Function& kernel) {
    for (Instruction& access : make_early_inc_range(instructions(kernel))) {
        if (!isa<LoadInst, StoreInst>(access) || !access.isVolatile() ||
            !getLoadStoreType(&access)->isIntegerTy(128))
            continue;
        IRBuilder<> ir(&access);
        Type* words = FixedVectorType::get(ir.getInt32Ty(), 4);
        if (auto* load = dyn_cast<LoadInst>(&access)) {
            Value* whole = ir.CreateAlignedLoad(words, load->getPointerOperand(), load->getAlign(), true);
            load->replaceAllUsesWith(ir.CreateBitCast(whole, load->getType()));
            load->eraseFromParent();
        } else {
            access.setOperand(0, ir.CreateBitCast(access.getOperand(0), words));
        }
    }
}

} // namespace heddle::ptx::amdgpu
