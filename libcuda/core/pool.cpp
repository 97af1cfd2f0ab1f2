#include "libcuda/core/pool.h"

#include "libcuda/core/driver.h"
#include "libcuda/core/memcheck/ledger.h"
#include "libcuda/core/pools.h"
#include "support/bits.h"

#include <unistd.h>

#include <algorithm>

namespace heddle::cuda {
namespace {

constexpr uint64_t blockGranule = 512;
/// A pool grows by doubling, in steps between these, unless one allocation needs more.
constexpr uint64_t chunkGranule = uint64_t{2} << 20, largestStep = uint64_t{32} << 20;
constexpr uint64_t noLimit = uint64_t{1} << 56;

uint64_t blockFor(uint64_t bytes) {
    return alignUp(memcheck::withRedZone(bytes), blockGranule);
}

bool nonePending(const Release&) {
    return false;
}

} // namespace

Pool::Pool(const CUmemPoolProps& properties, std::optional<Identity> original)
    : properties_(properties), identity_(original.value_or(Identity{getpid(), id()})),
      imported_(original.has_value()), home_(homeOf(properties.location, properties.allocType)),
      limit_(properties.maxSize == 0 ? noLimit
                                     : alignUp(std::min(properties.maxSize, noLimit), chunkGranule)),
      access_{{home_, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}} {}

Device& Pool::provider() const {
    return home_ ? *home_ : driver::deviceAt(0);
}

Allocation::Kind Pool::kind() const {
    if (properties_.allocType == CU_MEM_ALLOCATION_TYPE_MANAGED)
        return Allocation::Kind::Managed;
    return home_ ? Allocation::Kind::Device : Allocation::Kind::Pinned;
}

Address Pool::allocate(uint64_t bytes, Stream& stream) {
    require(!imported_, "an imported pool cannot allocate");
    if (bytes == 0)
        return 0;

    std::unique_lock lock(mutex_);
    require(bytes <= limit_ - used_.now, CUDA_ERROR_OUT_OF_MEMORY, "the pool would pass its largest size");
    std::optional<FreeBlocks::Found> found = find(blockFor(bytes), stream);
    if (!found) {
        lock.unlock();
        pools().releaseUnused();
        lock.lock();
        found = find(blockFor(bytes), stream);
    }
    if (!found)
        fail(CUDA_ERROR_OUT_OF_MEMORY, "the pool has no room and cannot grow");
    used_.add(bytes);
    lock.unlock();

    for (const auto& release : found->releases)
        release->holdBack(stream);
    addressSpace().insert(std::make_shared<PoolAllocation>(shared(), found->address, bytes));
    return found->address;
}

std::optional<FreeBlocks::Found> Pool::find(uint64_t bytes, Stream& stream) {
    if (auto found = reuse(bytes, stream))
        return found;
    uint64_t least = alignUp(bytes, chunkGranule);
    uint64_t step = std::min(reserved_.now, largestStep);
    if ((step > least && grow(step)) || grow(least))
        return free_.takeFrom(FreeBlocks::idle, bytes);

    // Memory is short, which makes it worth waiting for other streams.
    auto usable = [&](const Release& release) {
        return addsDependencies_ || release.stream() == stream.id();
    };
    if (auto found = free_.takeRun(bytes, usable))
        return found;
    if (kind() == Allocation::Kind::Device && bytes > provider().properties().memoryBytes)
        return std::nullopt;
    dropChunks([](uint64_t) { return true; }, usable);
    return grow(least) ? free_.takeFrom(FreeBlocks::idle, bytes) : std::nullopt;
}

/// Tries the ways that delay nothing.
std::optional<FreeBlocks::Found> Pool::reuse(uint64_t bytes, Stream& stream) {
    auto found = free_.takeFrom(stream.id(), bytes);
    if (!found && followsEvents_)
        found = free_.takePending(bytes, [&](const Release& release) { return release.precedes(stream); });
    if (!found && opportunistic_)
        free_.retire();
    return found ? found : free_.takeFrom(FreeBlocks::idle, bytes);
}

bool Pool::grow(uint64_t bytes) {
    if (bytes > limit_ - reserved_.now)
        return false;
    std::shared_ptr<Allocation> memory;
    try {
        memory = std::make_shared<Allocation>(provider(), Allocation::Description{kind(), bytes});
    } catch (const device::Error& error) {
        if (error.kind() != device::Error::Kind::OutOfMemory)
            throw;
        return false;
    }
    Address start = memory->address();
    chunks_.try_emplace(start, std::move(memory), addressSpace().claim(start, bytes));
    reserved_.add(bytes);
    free_.add(start, {bytes, start, nullptr});
    return true;
}

void Pool::free(Address address, uint64_t bytes, Stream* stream) {
    // Releases are made under the lock, so that their serial numbers follow each stream's order.
    std::scoped_lock lock(mutex_);
    free_.add(address, {blockFor(bytes), chunkAt(address)->first,
                        stream ? std::make_shared<Release>(*stream) : nullptr});
    used_.now -= bytes;
    pools().noteUnsettled();
}

void Pool::trimTo(uint64_t bytes) {
    std::scoped_lock lock(mutex_);
    free_.retire();
    dropChunks([&](uint64_t chunk) { return reserved_.now - chunk >= bytes; }, nonePending);
}

bool Pool::settle(const std::function<bool()>& mayFree) {
    std::scoped_lock lock(mutex_);
    free_.retire();
    auto overThreshold = [&](uint64_t) { return reserved_.now > (closed() ? 0 : releaseThreshold_); };
    if (overThreshold(0)) {
        if (!provider().isHost() && !mayFree())
            return true;
        dropChunks(overThreshold, nonePending);
    }
    return free_.anyPending();
}

void Pool::dropChunks(const std::function<bool(uint64_t)>& wanted, const FreeBlocks::Usable& usable) {
    for (auto chunk = chunks_.begin(); chunk != chunks_.end();) {
        uint64_t bytes = chunk->second.memory->size();
        auto whole = wanted(bytes) ? free_.takeAt(chunk->first, bytes, usable) : std::nullopt;
        if (!whole) {
            ++chunk;
            continue;
        }
        for (const auto& release : whole->releases)
            release->synchronize();
        reserved_.now -= bytes;
        chunk = chunks_.erase(chunk);
    }
}

uint64_t Pool::attribute(CUmemPool_attribute attribute) {
    std::scoped_lock lock(mutex_);
    switch (attribute) {
    case CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES:
        return followsEvents_;
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC:
        return opportunistic_;
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES:
        return addsDependencies_;
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return releaseThreshold_;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
        return reserved_.now;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return reserved_.high;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return used_.now;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return used_.high;
    }
    fail(CUDA_ERROR_INVALID_VALUE, "no such attribute");
}

void Pool::setAttribute(CUmemPool_attribute attribute, uint64_t value) {
    std::scoped_lock lock(mutex_);
    switch (attribute) {
    case CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES:
        followsEvents_ = value != 0;
        break;
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC:
        opportunistic_ = value != 0;
        break;
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES:
        addsDependencies_ = value != 0;
        break;
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        releaseThreshold_ = value;
        pools().noteUnsettled();
        break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: {
        require(value == 0, "a high watermark can only be reset");
        Gauge& gauge = attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH ? used_ : reserved_;
        gauge.high = gauge.now;
        break;
    }
    default:
        fail(CUDA_ERROR_INVALID_VALUE, "the attribute cannot be set");
    }
}

CUmemAccess_flags Pool::accessOf(Device* device) {
    std::scoped_lock lock(mutex_);
    return kind() == Allocation::Kind::Managed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                               : accessIn(access_, device);
}

void Pool::setAccess(const AccessTable& changes) {
    bool onDevice = kind() == Allocation::Kind::Device;
    requireReachable(changes, onDevice ? home_ : nullptr);
    require(!changes.contains(home_) || changes.at(home_) == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
            CUDA_ERROR_INVALID_DEVICE, "a pool's own location keeps its access");

    std::scoped_lock lock(mutex_);
    for (auto [device, flags] : changes) {
        // A device keeps its access to a peer, which contexts and other pools may rely on.
        if (onDevice && flags != CU_MEM_ACCESS_FLAGS_PROT_NONE)
            device->backend().setAccess(home_->backend(), true);
        access_[device] = flags;
    }
}

std::shared_ptr<Allocation> Pool::chunkOf(Address address) {
    std::scoped_lock lock(mutex_);
    return chunkAt(address)->second.memory;
}

bool Pool::empty() {
    std::scoped_lock lock(mutex_);
    return chunks_.empty();
}

Pool::Chunks::iterator Pool::chunkAt(Address address) {
    return std::prev(chunks_.upper_bound(address));
}

PoolAllocation::PoolAllocation(std::shared_ptr<Pool> pool, Address address, uint64_t bytes,
                               std::shared_ptr<device::Memory> foreign)
    : Allocation(pool->provider(), {pool->kind(), bytes}, address), pool_(std::move(pool)),
      foreign_(std::move(foreign)) {}

Allocation::Provenance PoolAllocation::provenance() const {
    return {.rangeStart = address(),
            .rangeBytes = size(),
            .blockId = id(),
            .handleTypes = pool_->properties().handleTypes,
            .pool = pool_->handle()};
}

void PoolAllocation::free(Address start, Stream* stream) {
    requireStart(start);
    if (borrowers_-- > 0)
        return;
    require(addressSpace().remove(*this, stream != nullptr), "the memory has been freed");
    if (!foreign_)
        pool_->free(address(), size(), stream);
    else if (stream)
        pools().freeLater(*stream, foreign_);
}

} // namespace heddle::cuda
