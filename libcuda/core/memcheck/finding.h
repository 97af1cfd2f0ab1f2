#pragma once

#include "libcuda/core/memcheck/ledger.h"
#include "ptx/abi/cpu.h"

namespace heddle::cuda::memcheck {

/// One thread of a running kernel.
struct Culprit {
    const abi::BlockState& block;
    const abi::WarpState& warp;
    unsigned lane;
};

struct BadAccess {
    abi::Site site; ///< with the space that the address is really in
    Address address;
    uint64_t bytes;
    std::optional<Extent> nearest;
};

// Each writes to stderr and ends the launch with a fault, unless it has one already.

void report(const Culprit& culprit, const BadAccess& access);
void reportDeadlock(const abi::BlockState& block, std::span<const abi::WarpState* const> warps);

/// Tells `heddle run` that the program has a fault, if checking is on.
void noteFinding();

} // namespace heddle::cuda::memcheck
