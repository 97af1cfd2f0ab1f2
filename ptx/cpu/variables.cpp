// A warp's local memory. Where it can, it holds the first word of each lane, then the second word of each,
// and so on, so that lanes which use the same element of their arrays reach a row. Where a local address may
// become a generic one, each thread's variables lie together.
#include "ptx/cpu/warp_form.h"
#include "ptx/error.h"
#include "ptx/ir/checks.h"
#include "ptx/limits.h"
#include "ptx/passes/locals.h"
#include "support/text.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>

namespace heddle::ptx::cpu {

using namespace llvm;

namespace {

bool convertsLocalAddress(const Value* value) {
    if (const auto* cast = dyn_cast<AddrSpaceCastOperator>(value))
        if (cast->getSrcAddressSpace() == space::local || cast->getDestAddressSpace() == space::local)
            return true;
    return isa<Instruction, ConstantExpr>(value) &&
           any_of(cast<User>(value)->operand_values(), [](const Value* operand) {
               return isa<ConstantExpr>(operand) && convertsLocalAddress(operand);
           });
}

uint64_t bytesOf(const Instruction& access) {
    return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

/// The local loads and stores, unless something keeps them from being interleaved.
std::optional<SmallVector<Instruction*>> accessesToInterleave(Function& warp) {
    SmallVector<Instruction*> accesses;
    for (Instruction& instruction : instructions(warp)) {
        if (convertsLocalAddress(&instruction))
            return std::nullopt;
        if (!isAccess(instruction) || spaceOf(instruction) != space::local)
            continue;
        if (!isa<LoadInst, StoreInst>(instruction) ||
            getLoadStoreAlignment(&instruction) < bytesOf(instruction))
            return std::nullopt;
        accesses.push_back(&instruction);
    }
    return accesses;
}

/// A word is as wide as the widest access. `start` is the offset of the warp's memory.
void spreadOverLanes(ArrayRef<Instruction*> accesses, uint64_t wordBytes, Value* start) {
    for (Instruction* access : accesses) {
        IRBuilder<> ir(access);
        Use& pointer = access->getOperandUse(pointerIndexOf(*access));
        Value* offset = ir.CreatePtrToInt(pointer, ir.getInt32Ty());
        Value* inWord = bytesOf(*access) == wordBytes ? ir.getInt32(0) : ir.CreateAnd(offset, wordBytes - 1);
        Value* row =
            ir.CreateAdd(start, ir.CreateMul(ir.CreateSub(offset, inWord), ir.getInt32(abi::warpSize)));
        Value* word = ir.CreateAdd(row, ir.CreateMul(callBuiltin(ir, Builtin::Lane), ir.getInt32(wordBytes)));
        pointer.set(ir.CreateIntToPtr(ir.CreateAdd(word, inWord), pointer->getType()));
        setLoadStoreAlignment(access, Align(bytesOf(*access)));
    }
}

} // namespace

void placeVariables(Function& warp, abi::KernelResources& resources, Placement placement) {
    SmallVector<AllocaInst*> variables = allocasOf(warp);
    if (variables.empty())
        return;
    IRBuilder<> ir(warp.getEntryBlock().getTerminator());
    Value* firstThread = firstThreadOfWarp(ir);
    Value* thread = ir.CreateAdd(firstThread, callBuiltin(ir, Builtin::Lane));
    auto* start = cast<Instruction>(ir.CreateMul(thread, ir.getInt32(0), "locals"));
    LocalLayout layout = placeAllocas(variables, ir, ir.CreateIntToPtr(start, ir.getPtrTy(space::local)), 0,
                                      placement == Placement::WithRedZones ? abi::redZoneBytes : 0);
    uint64_t redZones = placement == Placement::WithRedZones ? (variables.size() + 1) * abi::redZoneBytes : 0;
    if (layout.bytes > limits::localBytes + redZones)
        throw Error(Error::Kind::Unsupported,
                    heddle::format("a thread needs {} bytes of local memory, and the limit is {}",
                                   layout.bytes, limits::localBytes));
    resources.localBytes = layout.bytes;
    if (placement == Placement::WithRedZones)
        for (auto [offset, bytes] : layout.places)
            noteVariable(*warp.getParent(), {"", abi::Segment::Local, offset, bytes});

    if (auto accesses =
            placement == Placement::InterleavedIfPossible ? accessesToInterleave(warp) : std::nullopt) {
        uint64_t wordBytes = 4;
        for (const Instruction* access : *accesses)
            wordBytes = std::max(wordBytes, bytesOf(*access));
        if (layout.bytes % wordBytes == 0) {
            spreadOverLanes(*accesses, wordBytes, ir.CreateMul(firstThread, ir.getInt32(layout.bytes)));
            return;
        }
    }
    start->setOperand(1, ir.getInt32(layout.bytes));
}

} // namespace heddle::ptx::cpu
