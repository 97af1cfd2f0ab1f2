// The contract between a kernel compiled for the CPU and the scheduler that runs its warps.
//
// In general a kernel's symbol is a WarpEntry. One call runs some lanes of one warp, as vectors under a mask,
// until each of them has exited or waits for something. The scheduler decides when a wait is over and calls
// again.
//
// Most kernels wait for nothing but the block's barrier. The symbol of such a kernel is a Region instead.
#pragma once

#include "ptx/abi/check.h"
#include "ptx/abi/launch.h"
#include "ptx/abi/wait.h"

#include <array>

namespace heddle::abi {

using LaneMask = uint32_t;
using WarpMask = uint32_t; ///< a bit for each warp of a block
using LaneValues = std::array<uint32_t, warpSize>;

/// So much can be read and written from BlockState::shared on, whatever the kernel asked for.
inline constexpr uint32_t sharedWindowBytes = 100 * 1024;

struct BlockState;
struct WarpState;

/// Asks whether these lanes may do what they are about to, and does not return if one may not. A lane's
/// address is in its `value` and, the upper half, its `group`, and the size is in its `selector`.
using Inquiry = void(const BlockState* block, WarpState* warp, LaneMask lanes, Site site, Bounds* bounds,
                     const CheckedLayout* layout);

struct BlockState {
    const LaunchHeader* arguments;
    std::byte* shared; ///< aligned to 1024; shared addresses are offsets from here
    std::byte* local;  ///< aligned to 1024; `localBytes` for each lane of each warp, in order
    uint32_t index[3];
    Inquiry* inquire; ///< for a kernel that checks its accesses
};

struct Stop;

/// Runs some of a block's warps, one after another, from the kernel's start or from one barrier until each
/// has exited or is at a barrier. `votes` is the result of the barrier that they come from.
using Region = Stop(const BlockState* block, WarpState* firstWarp, WarpMask warps, uint32_t votes);

struct Stop {
    Region* next;   ///< null unless there are warps and they are all at the same barrier
    WarpMask warps; ///< those that have not exited
    uint32_t votes; ///< the threads that came to the barrier with a true predicate
};

/// One warp's state. KernelResources::frameBytes follow it, which only the kernel interprets. Kernel code
/// never changes `threadIndex`, `index` or `lanes`, and needs no initial value in the operands or the frame.
struct alignas(64) WarpState {
    LaneValues threadIndex[3];
    LaneValues value, group, selector, result; ///< of each lane's Wait
    LaneValues place;                          ///< the Site::place of that, if the kernel checks its accesses
    uint32_t index;                            ///< of the warp in its block
    LaneMask lanes;                            ///< those that hold a thread
    LaneMask live; ///< set by the scheduler before a WarpEntry starts; the kernel removes lanes that exit
    /// By Wait. The kernel adds lanes that stop; the scheduler removes those that it resumes.
    LaneMask waiting[waitKinds];
    Region* next; ///< where the warp goes on, if its Stop does not say
};

/// A warp's first call has all its lanes in `start` and none in `resume`; later calls have none in `start`.
/// The caller provides round-to-nearest with denormals, and a stack of `warpStackBytes`.
using WarpEntry = void(const BlockState* block, WarpState* warp, LaneMask start, LaneMask resume);
inline constexpr size_t warpStackBytes = size_t{8} << 20;

} // namespace heddle::abi
