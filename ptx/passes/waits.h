#pragma once

#include "ptx/abi/wait.h"
#include "ptx/passes/polling.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

namespace heddle::ptx {

/// Makes every place where a thread may have to wait for another a call to Builtin::Wait, for a target that
/// schedules lanes itself. Barriers become waits. A shuffle or a ballot becomes one only when it finds, at
/// run time, that some of its members are elsewhere. A polling loop gives up its turn every few rounds.
///
/// Not all of them look. `separated` are those whose members may be kept apart by branches alone. Lanes that
/// wait there or in a polling loop fall behind, so what follows either looks too.
void insertWaits(llvm::Function& kernel, llvm::ArrayRef<BackEdge> pollingEdges,
                 llvm::ArrayRef<llvm::CallInst*> separated);

/// Whether the members of a shuffle or ballot are just the lanes that run it.
bool takesWhoeverIsThere(const llvm::CallInst* operation);

/// All shuffles and ballots.
llvm::SmallVector<llvm::CallInst*> warpOperationsOf(llvm::Function& kernel);

inline abi::Wait kindOf(const llvm::CallInst& wait) {
    return static_cast<abi::Wait>(llvm::cast<llvm::ConstantInt>(wait.getArgOperand(0))->getZExtValue());
}

} // namespace heddle::ptx
