#pragma once

#include <llvm/IR/Function.h>

namespace heddle::ptx::amdgpu {

/// Whether the hardware's own barrier, and lanes in lock step, give the kernel's barriers and warp operations
/// their meaning. They do not if a barrier counts threads, or if threads that wait for each other may be at
/// different instructions, since a wave runs one side of a branch only after the other.
struct LockStep {
    bool suitsBarriers = true;
    bool suitsWarpOperations = true;
    bool suitsAlignedWarps = true; ///< the same, in blocks whose width is a multiple of a warp
};

LockStep testLockStep(llvm::Function& kernel);

} // namespace heddle::ptx::amdgpu
