#pragma once

#include "ptx/cpu/lanes.h"

namespace heddle::ptx::cpu {

/// The lanes that a widened function starts with.
enum class Start {
    GivenOrResumed, ///< as for an abi::WarpEntry
    Given,
    AllLanes
};

/// Makes a function that runs the warp form on 32 lanes at once. It leaves the warp form in place. If the
/// form returns an integer, that must not vary, and the result is the `or` of those that lanes return.
llvm::Function& widen(llvm::Function& warp, Start start, const Circumstances& circumstances);

} // namespace heddle::ptx::cpu
