// The per-thread IR that the front end makes and both targets take. It is ordinary scalar LLVM IR with PTX's
// own control flow, these address spaces, and calls to these builtins.
#pragma once

#include "ptx/abi/launch.h"

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace heddle::ptx {

/// AMDGPU's numbering. Shared and local pointers have 32 bits.
namespace space {
inline constexpr unsigned generic = 0;
inline constexpr unsigned global = 1;
inline constexpr unsigned shared = 3;
inline constexpr unsigned constant = 4;
inline constexpr unsigned local = 5;
} // namespace space

inline constexpr const char* threadDataLayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-A5";

/// Operands and results are i32 unless noted. A mask has a bit for each of a warp's 32 lanes.
enum class Builtin {
    ThreadIndex, ///< (constant dimension)
    BlockIndex,  ///< (constant dimension), before LaunchHeader::firstBlock is added
    Lane,
    IsShared,    ///< (i64 generic address): i1
    IsLocal,     ///< the same
    ActiveMask,  ///< the lanes that execute this call together
    Shuffle,     ///< (value, source lane, member mask): the source lane's value
    Ballot,      ///< (i1, member mask): the members that pass true
    Barrier,     ///< (barrier, threads or 0 for all, i1): how many of the threads passed true
    Arrive,      ///< (barrier, threads)
    Exit,        ///< ends the thread, from any function
    Sleep,       ///< lets other threads run for a moment
    Clock,       ///< i64 cycles
    Time,        ///< i64 nanoseconds
    StackTop,    ///< the local address of what `alloca` gave last; the stack grows down
    SetStackTop, ///< (address)
    Check,       ///< (i64 address, constant i64 abi::Site, bytes); see checks.h
    /// Made by passes, not by the front end:
    Wait,   ///< (constant abi::Wait, value, group, selector): the result
    Live,   ///< the lanes that have not exited
    InMask, ///< (mask): i1, whether it holds this lane
};

/// Gives the library's own declarations the attributes that they must have.
void declareBuiltins(llvm::Module& module);

llvm::CallInst* callBuiltin(llvm::IRBuilderBase& ir, Builtin builtin,
                            llvm::ArrayRef<llvm::Value*> operands = {});
std::optional<Builtin> builtinOf(const llvm::Value& value);
llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Function& function, Builtin builtin);

/// Replaces each call with what `lower` emits in its place, which is null for a builtin without a result.
void lowerBuiltin(llvm::Function& function, Builtin builtin,
                  llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&, llvm::CallInst&)> lower);

/// Whether it is a Shuffle or a Ballot. The last operand of either is its member mask.
bool isWarpOperation(const llvm::Instruction& instruction);
/// The mask of the lanes that take part in one.
llvm::Value* membersOf(const llvm::Instruction& warpOperation);

/// Whether a Barrier call waits for the whole block, as opposed to a number of threads.
bool isBlockBarrier(const llvm::CallInst& barrier);

/// Loads from memory that stays the same while the kernel runs, such as a field of the LaunchHeader.
llvm::Value* loadInvariant(llvm::IRBuilderBase& ir, llvm::Type* type, llvm::Value* base, uint64_t offset);

/// The block's size in one dimension, and the number of the thread's warp in its block. `arguments` points to
/// the LaunchHeader, and is the first parameter of a kernel and of each function.
llvm::Value* blockSize(llvm::IRBuilderBase& ir, llvm::Value* arguments, unsigned dimension);
llvm::Value* warpIndex(llvm::IRBuilderBase& ir, llvm::Value* arguments);

/// Tells the host, and ends the thread.
void emitFault(llvm::IRBuilderBase& ir, llvm::Value* arguments, abi::Fault fault);

/// The abi::Fault that any thread has reported so far.
llvm::Value* loadFault(llvm::IRBuilderBase& ir, llvm::Value* arguments);

} // namespace heddle::ptx
