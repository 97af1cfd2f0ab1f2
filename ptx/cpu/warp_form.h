// The warp form: scalar IR that is ready to be widened. It has abi::WarpEntry's parameters, with the pointers
// as integers, and it does its own bookkeeping with ordinary loads and stores.
//
// An instruction whose operands are the same in all lanes runs once for the warp, so `*word |= ActiveMask()`
// means what it seems to. All address arithmetic is on integers; a pointer is only ever an inttoptr that a
// memory access takes.
#pragma once

#include "ptx/abi/compiled_kernel.h"
#include "ptx/abi/cpu.h"
#include "ptx/ir/builtins.h"

#include <llvm/ADT/Uniformity.h>

namespace heddle::ptx::cpu {

enum EntryParameter : unsigned {
    BlockParameter = 0,
    WarpParameter = 1,
    StartParameter = 2,
    ResumeParameter = 3,
    VotesParameter = ResumeParameter ///< a region has no lanes to resume
};

/// An address in this space is the constant offset of an array in the WarpState or its frame, and each lane
/// reaches its own element.
inline constexpr unsigned laneSpace = 6;
/// The same for a scalar, which all lanes share.
inline constexpr unsigned warpSpace = 7;

/// An internal function with the warp form's parameters, and no body.
llvm::Function& newWarpForm(llvm::Module& module, llvm::Type* result);

/// A pointer to a field of the BlockState or the WarpState, in the function that the builder is in.
llvm::Value* fieldOf(llvm::IRBuilderBase& ir, EntryParameter owner, uint64_t offset);
llvm::Value* laneArray(llvm::IRBuilderBase& ir, uint64_t offset);
llvm::Value* warpField(llvm::IRBuilderBase& ir, uint64_t offset);
/// The number in its block of the thread in lane 0.
llvm::Value* firstThreadOfWarp(llvm::IRBuilderBase& ir);
llvm::Value* argumentsOf(llvm::IRBuilderBase& ir);
/// The host address at which shared or local memory starts, as an i64.
llvm::Value* windowOf(llvm::IRBuilderBase& ir, unsigned addressSpace);

/// Loads, stores and atomic updates.
bool isAccess(const llvm::Instruction& instruction);
inline unsigned pointerIndexOf(const llvm::Instruction& access) {
    return llvm::isa<llvm::StoreInst>(access) ? 1 : 0;
}
inline const llvm::Use& pointerOf(const llvm::Instruction& access) {
    return access.getOperandUse(pointerIndexOf(access));
}
inline unsigned spaceOf(const llvm::Instruction& access) {
    return pointerOf(access)->getType()->getPointerAddressSpace();
}

/// An integer, as another plus a constant.
struct Displaced {
    explicit Displaced(llvm::Value* integer);

    llvm::Value* base;
    int64_t displacement = 0;
};

/// For the Divergence of a warp form.
llvm::InstructionUniformity uniformityInWarp(const llvm::Instruction& instruction);

bool isOneDimensional(llvm::Function& kernel);

// The steps from a flattened kernel to the warp form, in order.

/// Fuses the multiplications and additions that may be, once for all forms, so that all round alike.
void fuseMultiplyAdds(llvm::Function& kernel);
/// Uses what the form says about thread indices and the block's size.
void assumeRows(llvm::Function& kernel, abi::CpuForm form);
/// Moves the kernel's body into a function with the warp form's parameters. Its entry block is left with what
/// every call computes anew.
llvm::Function& adoptWarpParameters(llvm::Function& kernel);
/// Moves loads of the launch's arguments into the entry block, unless there are too many to keep at hand. A
/// loop over the warps can then lift them out, with all that follows from them.
void loadArgumentsFirst(llvm::Function& warp);
enum class Placement { ByThread, InterleavedIfPossible, WithRedZones };
/// Moves the variables into local memory.
void placeVariables(llvm::Function& warp, abi::KernelResources& resources, Placement placement);
void turnPointersIntoIntegers(llvm::Function& warp);
/// Rewrites addresses, counters and comparisons so that what all lanes have in common is computed once.
void separateLanes(llvm::Function& warp);
/// Makes each Wait a return, and lets a later call go on from there. What lives across goes in the warp's
/// frame. See regions.h for the alternative.
void suspendAtWaits(llvm::Function& warp, abi::KernelResources& resources);
/// Turns each warp function into a warp form of its own, which widening starts with the lanes that call it.
/// Operands and results pass through the frame.
llvm::SmallVector<llvm::Function*> adoptWarpFunctions(llvm::Module& module, abi::KernelResources& resources);
/// Lowers the builtins that need no vectors, and what x86 has no vector instruction for. It brings in
/// pointers.
void lowerScalarOperations(llvm::Function& warp, const abi::KernelResources& resources, bool hasRedZones);

} // namespace heddle::ptx::cpu
