#include "libcuda/core/graph/memory.h"

#include "device/virtual_memory.h"
#include "libcuda/core/context.h"
#include "libcuda/core/pools.h"
#include "support/bits.h"
#include "support/forever.h"

#include <algorithm>

namespace heddle::cuda {

struct GraphRegion {
    /// On a device without virtual memory it is backed at once, and for good.
    GraphRegion(Device& home, AccessTable table, uint64_t size)
        : device(home), access(std::move(table)), bytes(size) {
        if (device::VirtualMemory* virtualMemory = device.backend().virtualMemory()) {
            reservation = virtualMemory->reserve(bytes, device::mappingGranule, 0);
            address = reservation->address();
        } else {
            for (auto [peer, flags] : access)
                peer->backend().setAccess(device.backend(), true);
            memory = device.backend().allocate(bytes, device::MemoryKind::Device);
            address = memory->address();
        }
        claim = addressSpace().claim(address, bytes);
    }

    void back() {
        auto made = device.backend().virtualMemory()->create({.bytes = bytes});
        auto mapping = made->map(address, bytes);
        for (auto [user, flags] : access)
            mapping->setAccess(&user->backend(), device::Access::ReadWrite);
        backing = std::move(made);
        memory = std::move(mapping);
    }

    bool idle() {
        std::erase_if(lastUses, [](const auto& marker) { return marker->reached(); });
        return liveAllocations == 0 && lastUses.empty();
    }

    Device& device;
    AccessTable access;
    uint64_t bytes, taken = 0;
    Address address = 0;
    size_t liveAllocations = 0; ///< all that a launch uses count while it is being submitted
    std::vector<std::shared_ptr<Marker>> lastUses;

    std::unique_ptr<device::Reservation> reservation;
    AddressSpace::Claim claim;
    std::unique_ptr<device::Backing> backing;
    std::unique_ptr<device::Memory> memory; ///< null unless it is backed
};

namespace {

/// Only GraphMemory itself still knows it.
bool isAbandoned(const std::shared_ptr<GraphRegion>& region) {
    return region.use_count() == 1;
}

} // namespace

GraphAllocation::GraphAllocation(std::shared_ptr<GraphRegion> region, Address address, uint64_t bytes)
    : Allocation(region->device, {.size = bytes}, address), region_(std::move(region)) {}

CUmemAccess_flags GraphAllocation::accessOf(Device* device) {
    return accessIn(region_->access, device);
}

void GraphAllocation::free(Address start, Stream* stream) {
    requireStart(start);
    graphMemory().free(*this, stream);
}

bool GraphAllocation::isLike(const Device& device, const AccessTable& access) const {
    return &region_->device == &device && region_->access == access;
}

std::shared_ptr<GraphAllocation> GraphMemory::reserve(Device& device, const AccessTable& access,
                                                      uint64_t bytes, std::shared_ptr<GraphRegion>& region) {
    require(bytes <= device.properties().memoryBytes, CUDA_ERROR_OUT_OF_MEMORY,
            "the device has less memory than that");
    std::unique_lock lock(mutex_);
    if (!region || &region->device != &device || region->access != access ||
        bytes > region->bytes - region->taken) {
        release(isAbandoned);
        region = regions_.emplace_back(
            std::make_shared<GraphRegion>(device, access, alignUp(bytes, device::mappingGranule)));
    }
    auto allocation = std::make_shared<GraphAllocation>(region, region->address + region->taken, bytes);
    region->taken += alignUp(bytes, allocationAlignment);
    addressSpace().insert(allocation);
    lock.unlock();

    return {allocation.get(), [this, allocation](GraphAllocation*) mutable {
                std::scoped_lock held(mutex_);
                allocation->orphaned_ = true;
                setLive(*allocation, allocation->live_);
                allocation = nullptr;
            }};
}

void GraphMemory::setLive(GraphAllocation& allocation, bool live) {
    allocation.region_->liveAllocations += static_cast<int>(live) - static_cast<int>(allocation.live_);
    allocation.live_ = live;
    if (allocation.orphaned_ && !live)
        addressSpace().remove(allocation, /*isInStreamOrder=*/true);
}

void GraphMemory::setLastUse(GraphAllocation& allocation, const std::shared_ptr<Marker>& marker) {
    GraphRegion& region = *allocation.region_;
    allocation.lastUse_ = marker;
    if (std::ranges::count(region.lastUses, marker) == 0) {
        region.idle(); // forgets the uses that are over
        region.lastUses.push_back(marker);
    }
}

void GraphMemory::back(std::span<const MemoryUse> uses) {
    std::scoped_lock lock(mutex_);
    backAll(uses);
}

void GraphMemory::backAll(std::span<const MemoryUse> uses) {
    auto isNeeded = [&](const std::shared_ptr<GraphRegion>& region) {
        return std::ranges::any_of(uses,
                                   [&](const MemoryUse& use) { return use.allocation->region_ == region; });
    };
    for (const MemoryUse& use : uses) {
        GraphRegion& region = *use.allocation->region_;
        if (use.liveBefore || region.memory)
            continue;
        release(isAbandoned);
        bool crowded = false;
        pools().makingRoom([&] {
            if (std::exchange(crowded, true))
                release(std::not_fn(isNeeded));
            region.back();
        });
        Usage now = usageOf(region.device);
        Usage& highest = highest_[&region.device];
        highest = {std::max(highest.used, now.used), std::max(highest.reserved, now.reserved)};
    }
}

void GraphMemory::launch(std::span<const MemoryUse> uses, bool autoFree, Stream& stream,
                         const std::shared_ptr<Marker>& finished, const std::function<void()>& run) {
    std::unique_lock lock(mutex_);
    for (const auto& [allocation, liveBefore, liveAfter] : uses) {
        require(!liveBefore || allocation->live_, "the graph frees memory that is not allocated");
        require(liveBefore || !allocation->live_ || autoFree,
                "an allocation of an earlier launch has not been freed");
    }
    backAll(uses);
    for (const MemoryUse& use : uses) {
        if (const auto& earlier = use.allocation->lastUse_; earlier && earlier != finished)
            stream.submit(EventWait{earlier.get()});
        setLive(*use.allocation, true);
    }

    lock.unlock(); // a device may make the launch wait
    run();
    lock.lock();

    for (const MemoryUse& use : uses) {
        setLastUse(*use.allocation, finished);
        setLive(*use.allocation, use.liveAfter);
    }
}

void GraphMemory::free(GraphAllocation& allocation, Stream* stream) {
    if (!stream)
        Context::drainAll();
    std::scoped_lock lock(mutex_);
    require(allocation.live_, "no launch has left this memory allocated");
    if (stream) {
        auto marker = std::make_shared<Marker>();
        stream->submit(EventRecord{marker.get()});
        setLastUse(allocation, marker);
    }
    setLive(allocation, false);
}

/// Takes the memory from those of the wanted regions that are idle.
void GraphMemory::release(const std::function<bool(const std::shared_ptr<GraphRegion>&)>& wanted) {
    std::erase_if(regions_, [&](const std::shared_ptr<GraphRegion>& region) {
        if (!wanted(region) || !region->idle())
            return false;
        if (region->reservation) {
            region->memory.reset();
            region->backing.reset();
        }
        return isAbandoned(region);
    });
}

void GraphMemory::trim(const Device& device) {
    std::scoped_lock lock(mutex_);
    release([&](const auto& region) { return &region->device == &device; });
}

GraphMemory::Usage GraphMemory::usageOf(const Device& device) const {
    Usage usage;
    for (const auto& region : regions_) {
        if (&region->device == &device && region->memory) {
            usage.reserved += region->bytes;
            usage.used += isAbandoned(region) ? 0 : region->bytes;
        }
    }
    return usage;
}

uint64_t GraphMemory::attribute(const Device& device, CUgraphMem_attribute attribute) {
    std::scoped_lock lock(mutex_);
    Usage now = usageOf(device);
    switch (attribute) {
    case CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT:
        return now.used;
    case CU_GRAPH_MEM_ATTR_USED_MEM_HIGH:
        return std::max(highest_[&device].used, now.used);
    case CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT:
        return now.reserved;
    case CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH:
        return std::max(highest_[&device].reserved, now.reserved);
    }
    fail(CUDA_ERROR_INVALID_VALUE, "no such attribute");
}

void GraphMemory::resetHighWatermark(const Device& device, CUgraphMem_attribute attribute) {
    std::scoped_lock lock(mutex_);
    Usage now = usageOf(device);
    if (attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH)
        highest_[&device].used = now.used;
    else if (attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH)
        highest_[&device].reserved = now.reserved;
    else
        fail(CUDA_ERROR_INVALID_VALUE, "the attribute is not a high watermark");
}

GraphMemory& graphMemory() {
    static Forever<GraphMemory> instance;
    return *instance;
}

} // namespace heddle::cuda
