#include "device/cpu/block.h"

#include "device/block_size.h"
#include "device/cpu/fault_guard.h"
#include "device/inspector.h"
#include "support/bits.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <bit>
#include <cstring>
#include <utility>

namespace heddle::device::cpu {
namespace {

using abi::LaneMask;
using abi::WarpState;

constexpr LaneMask allLanes = ~LaneMask{0};
constexpr size_t localAlignment = 1024;

/// A loop that polls and holds a barrier never asks for a Wait::Turn, so a turn also ends after this many
/// rounds.
constexpr unsigned roundsPerTurn = 128;

/// A shared address is any 32-bit offset. Where address space is free, every wrong one faults.
size_t sharedGuardBytes() {
    rlimit addressSpace{};
    getrlimit(RLIMIT_AS, &addressSpace);
    return addressSpace.rlim_cur == RLIM_INFINITY ? size_t{1} << 32 : Pages::defaultGuardBytes;
}

/// Steps to the next index, with x running fastest.
void step(uint32_t (&index)[3], abi::Dim3 extent) {
    if (++index[0] < extent.x)
        return;
    index[0] = 0;
    if (++index[1] < extent.y)
        return;
    index[1] = 0;
    ++index[2];
}

void inquire(const abi::BlockState* block, WarpState* warp, LaneMask lanes, abi::Site site,
             abi::Bounds* bounds, const abi::CheckedLayout* layout) {
    if (!inspector->allows(*block, *warp, lanes, site, *bounds, *layout))
        FaultGuard::escape();
}

} // namespace

inline void Block::Tally::add(WarpState& warp) {
    live |= warp.live;
    notAtBarrier |= warp.live ^ waiting(warp, abi::Wait::Barrier);
}

Block::Block()
    : shared_(sharedBytesPerWorker + (inspector ? abi::sharedRedZonesBytes : 0),
              {.guardBytesAfter = sharedGuardBytes()}) {
    state_.shared = shared_.data();
    state_.inquire = inquire;
    // The row that `shared[thread - 1]` loads starts before the memory, with a lane that is masked off. The
    // processor takes hundreds of cycles to forgive that on a page that is not there to read.
    std::byte* lead = shared_.data() - pageBytes;
    mprotect(lead, pageBytes, PROT_READ);
    madvise(lead, pageBytes + shared_.size(), MADV_POPULATE_READ);
}

void Block::prepare(Grid& grid) {
    const abi::KernelResources& resources = grid.kernel().resources();
    abi::Dim3 shape = blockShape(grid.arguments());
    unsigned count = divideRoundingUp(shape.volume(), abi::warpSize);
    size_t stride = sizeof(WarpState) + resources.frameBytes;
    size_t localOffset = alignUp(count * stride, localAlignment);
    size_t bytes = localOffset + size_t{resources.localBytes} * abi::warpSize * count;
    if (bytes > private_.size())
        private_ = Pages(bytes, {});

    if (shape != shape_ || stride != warps_.stride || private_.data() != warps_.first) {
        warps_ = {private_.data(), stride, count};
        layOutWarps(shape);
    }
    for (unsigned index = 0; inspector && index < count; ++index) // the frames hold abi::Bounds
        std::memset(static_cast<void*>(&warps_[index] + 1), 0, resources.frameBytes);
    grid_ = &grid;
    state_.arguments = &grid.arguments();
    state_.local = private_.data() + localOffset;
}

/// Writes all that is the same for every block of a shape. A block that ends leaves no lane waiting.
void Block::layOutWarps(abi::Dim3 shape) {
    uint32_t thread[3] = {};
    for (unsigned index = 0; index < warps_.count; ++index) {
        WarpState& warp = warps_[index];
        warp.index = index;
        warp.lanes = allLanes;
        std::ranges::fill(warp.waiting, 0);
        for (unsigned lane = 0; lane < abi::warpSize; ++lane, step(thread, shape)) {
            for (unsigned axis = 0; axis < 3; ++axis)
                warp.threadIndex[axis][lane] = thread[axis];
        }
    }
    warps_[warps_.count - 1].lanes >>= warps_.count * abi::warpSize - shape.volume();
    shape_ = shape;
}

inline void Block::runRegions(abi::Region* first) {
    abi::Stop stop{first, ~abi::WarpMask{0} >> (maxWarpsPerBlock - warps_.count), 0};
    do
        stop = stop.next(&state_, &warps_[0], stop.warps, stop.votes);
    while (stop.next && !grid_->cancelled());
    if (stop.warps != 0)
        runRegionsApart(stop);
}

/// The hardware lets warps meet at different barrier instructions. From then on, each goes by itself.
void Block::runRegionsApart(abi::Stop stop) {
    while (stop.warps != 0 && !grid_->cancelled()) {
        const abi::Stop last = std::exchange(stop, {});
        for (abi::WarpMask left = last.warps; left != 0; left &= left - 1) {
            abi::Region*& next = warps_[std::countr_zero(left)].next;
            abi::Stop own = next(&state_, &warps_[0], left & -left, last.votes);
            next = own.next;
            stop.warps |= own.warps;
            stop.votes += own.votes;
        }
    }
}

inline Block::Tally Block::startWarps() {
    const Warps warps = warps_;
    abi::WarpEntry* entry = entry_;
    Tally tally;
    for (unsigned index = 0; index < warps.count; ++index) {
        WarpState& warp = warps[index];
        warp.live = warp.lanes;
        entry(&state_, &warp, warp.lanes, 0);
        tally.add(warp);
    }
    return tally;
}

inline Block::Tally Block::passBarrier() {
    const Warps warps = warps_;
    abi::WarpEntry* entry = entry_;
    Tally tally;
    for (unsigned index = 0; index < warps.count; ++index) {
        WarpState& warp = warps[index];
        if (warp.live != 0) {
            waiting(warp, abi::Wait::Barrier) = 0;
            entry(&state_, &warp, 0, warp.live);
            tally.add(warp);
        }
    }
    return tally;
}

Block::Tally Block::resumeReady() {
    Tally tally;
    for (unsigned index = 0; index < warps_.count; ++index) {
        if (LaneMask lanes = rendezvous_.takeReady(index))
            entry_(&state_, &warps_[index], 0, lanes);
        tally.add(warps_[index]);
    }
    return tally;
}

void Block::reportDeadlock() {
    std::array<const WarpState*, maxWarpsPerBlock> warps{};
    for (unsigned index = 0; index < warps_.count; ++index)
        warps.at(index) = &warps_[index];
    if (inspector)
        inspector->deadlocked(state_, std::span(warps).first(warps_.count));
    grid_->fail(abi::Fault::Deadlock);
}

/// Runs rounds over the warps for one turn. Returns whether the block has ended.
bool Block::advance(Tally tally) {
    for (unsigned roundsLeft = roundsPerTurn; tally.live != 0;) {
        if (roundsLeft-- == 0) {
            stalledAt_ = tally;
            return false;
        }
        if (tally.notAtBarrier == 0 && !rendezvous_.countingBarrierZero()) {
            tally = passBarrier();
            continue;
        }
        Rendezvous::Outcome outcome = rendezvous_.settle(warps_);
        if (outcome == Rendezvous::Outcome::Deadlock) {
            reportDeadlock();
            abandon();
            return true;
        }
        tally = resumeReady();
        if (outcome == Rendezvous::Outcome::Polling)
            roundsLeft = 0;
    }
    rendezvous_.reset();
    return true;
}

bool Block::run(Job::Pieces blocks) {
    const Grid& grid = *grid_;
    const abi::Dim3 extent = grid.arguments().grid;
    uint64_t row = blocks.begin / extent.x;
    state_.index[0] = blocks.begin % extent.x;
    state_.index[1] = row % extent.y;
    state_.index[2] = row / extent.y;

    const CpuKernel::Entry entry = grid.kernel().entry();
    abi::Region* const* firstRegion = std::get_if<abi::Region*>(&entry);
    entry_ = firstRegion ? nullptr : std::get<abi::WarpEntry*>(entry);
    for (uint64_t left = blocks.end - blocks.begin; left != 0 && !grid.cancelled(); --left) {
        if (firstRegion) {
            runRegions(*firstRegion);
        } else if (Tally tally = startWarps(); tally.live != 0 && !advance(tally)) {
            if (grid.kernel().resources().polls)
                return false;
            while (!resume()) {
            }
        }
        step(state_.index, extent);
    }
    return true;
}

bool Block::resume() {
    if (!grid_->cancelled())
        return advance(stalledAt_);
    abandon();
    return true;
}

void Block::abandon() {
    rendezvous_.reset();
    shape_ = {0, 0, 0};
}

} // namespace heddle::device::cpu
