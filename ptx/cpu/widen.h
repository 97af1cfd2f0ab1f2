#pragma once

#include "ptx/cpu/lanes.h"

namespace heddle::ptx::cpu {

struct Widening {
    Level level;
    abi::CpuForm form;
    enum class Start {
        OrResume, ///< with the lanes of both parameters, as an abi::WarpEntry
        Given,    ///< with those of the first
        AllLanes
    } start = Start::OrResume;
};

/// Makes a function that runs the warp form on 32 lanes at once. It leaves the warp form in place. If the
/// form returns an integer, that must not vary, and the result is the `or` of those that lanes return.
llvm::Function& widen(llvm::Function& warp, const Widening& how);

} // namespace heddle::ptx::cpu
