#pragma once

#include "device/cpu/grid.h"
#include "device/cpu/pages.h"
#include "device/cpu/rendezvous.h"

namespace heddle::device::cpu {

/// The memory of one resident block, and the scheduler of its warps. It serves one block after another.
class Block {
public:
    /// Throws Error (OutOfMemory).
    Block();

    /// Gets ready for blocks of this grid. Throws Error (OutOfMemory).
    void prepare(Grid& grid);
    Grid& grid() const { return *grid_; }

    /// Runs blocks in turn. Returns false if one has stalled, which only a block that polls does: it must be
    /// the only one, and wants resume() later.
    bool run(Job::Pieces blocks);
    /// Gives a stalled block another turn. Returns whether it has ended.
    bool resume();
    /// Drops a block that has not ended.
    void abandon();

private:
    /// Where the warps stand after a round.
    struct Tally {
        abi::LaneMask live = 0;
        abi::LaneMask notAtBarrier = 0;

        void add(abi::WarpState& warp);
    };

    void layOutWarps(abi::Dim3 shape);
    void runRegions(abi::Region* first);
    void runRegionsApart(abi::Stop stop);
    Tally startWarps();
    Tally passBarrier();
    Tally resumeReady();
    void reportDeadlock();
    bool advance(Tally tally);

    Grid* grid_ = nullptr;
    abi::WarpEntry* entry_ = nullptr;
    abi::BlockState state_{};
    Warps warps_;
    abi::Dim3 shape_{0, 0, 0}; ///< what the warps are laid out for
    Tally stalledAt_;
    Rendezvous rendezvous_;
    Pages shared_;
    Pages private_; ///< the warps, then local memory
};

} // namespace heddle::device::cpu
