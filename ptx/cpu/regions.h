// The alternative to suspending, for a kernel whose threads wait for nothing but the block's barrier. All
// that a warp can do from the start or from one barrier, up to the next, is a region. Each region is a
// function with its own copy of that code, in a loop over the warps.
#pragma once

#include "ptx/cpu/warp_form.h"

namespace heddle::ptx::cpu {

struct Region {
    /// A warp form. It returns the number of the region that its lanes go on in, plus their votes in the
    /// upper half, or 0 if they exit.
    llvm::Function* body = nullptr;
    bool hasAllLanes = true; ///< or else only the WarpState's live ones
    llvm::SmallVector<unsigned> successors;
};

/// Replaces the warp form with its regions, of which the kernel's start is the first. A warp's lanes must
/// come to each barrier together. Gives none, and keeps the warp form, if a barrier is of another kind or the
/// copies would be too large.
llvm::SmallVector<Region> cutIntoRegions(llvm::Function& warp, abi::KernelResources& resources);

/// Makes an abi::Region of each, once the bodies are widened. Returns the first.
llvm::Function& loopOverWarps(llvm::ArrayRef<Region> regions, const abi::KernelResources& resources);

} // namespace heddle::ptx::cpu
