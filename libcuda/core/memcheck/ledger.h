#pragma once

#include "libcuda/core/allocation.h"

#include <deque>

namespace heddle::cuda::memcheck {

/// Whether `heddle run --check-memory` is at work.
bool isOn();

/// What an allocation or a variable of this size takes up, with its red zone if there is one.
uint64_t withRedZone(uint64_t bytes);

/// A range that kernels may use, or once might.
struct Extent {
    Address start = 0;
    uint64_t bytes = 0;
    std::string name; ///< as in "a device allocation"
    bool isFreed = false;
    bool isWritable = true;
    bool outlastsKernels = true;

    bool holds(Address address) const { return address - start < bytes; }
    uint64_t distanceTo(Address address) const {
        if (holds(address))
            return 0;
        return address < start ? start - address : address - (start + bytes) + 1;
    }
};

/// What checking must know of global memory beyond the AddressSpace: the parts of an allocation that count by
/// themselves, and what has been freed.
class Ledger {
public:
    /// For a module's variable, or what a kernel has from malloc.
    void addPart(Extent part);
    void freePart(Address start);
    void forgetParts(Address start, uint64_t bytes);

    /// If the free is in a stream's order, the launches so far may still use the memory. Its addresses are
    /// kept from other allocations for a while.
    void noteFreed(const std::shared_ptr<const Allocation>& allocation, bool isInStreamOrder);

    /// What this launch may use at an address.
    std::optional<Extent> usableAt(Address address, uint64_t gridId);
    std::optional<Extent> nearestTo(Address address);

private:
    struct Freed {
        Extent extent;
        uint64_t lastGrid; ///< that may use it
    };

    void remember(Extent extent, uint64_t lastGrid);

    std::shared_mutex mutex_;
    std::map<Address, Extent> parts_;
    std::deque<Freed> freed_; ///< the latest first
    std::deque<std::shared_ptr<const Allocation>> quarantine_;
    uint64_t quarantinedBytes_ = 0;
};

Ledger& ledger();

} // namespace heddle::cuda::memcheck
