#include "libcuda/core/allocation.h"

#include "libcuda/core/context.h"
#include "libcuda/core/memcheck/ledger.h"
#include "libcuda/core/pools.h"
#include "support/forever.h"

#include <sys/mman.h>
#include <unistd.h>

#include <vector>

namespace heddle::cuda {
namespace {

std::unique_ptr<device::Memory> obtain(device::Device& backend, Allocation::Kind kind, uint64_t size,
                                       void* host) {
    switch (kind) {
    case Allocation::Kind::Registered:
        return backend.map(host, size);
    case Allocation::Kind::Pinned:
        return backend.allocate(memcheck::withRedZone(size), device::MemoryKind::Pinned);
    case Allocation::Kind::Managed:
        return backend.allocate(memcheck::withRedZone(size), device::MemoryKind::Managed);
    case Allocation::Kind::Device:
        break;
    }
    return backend.allocate(memcheck::withRedZone(size), device::MemoryKind::Device);
}

} // namespace

bool isMapped(Address address, uint64_t bytes) {
    uint64_t lead = address % getpagesize();
    // With this flag msync does nothing but check the range.
    return address + bytes >= address && !addressSpace().anyClaimed(address, bytes) &&
           msync(reinterpret_cast<void*>(address - lead), lead + bytes, MS_ASYNC) == 0;
}

Allocation::Allocation(Device& device, const Description& description, void* host)
    : device_(device), description_(description), id_(uniqueId()),
      memory_(obtain(device.backend(), description.kind, description.size, host)),
      address_(memory_->address()), hostAddress_(addressOf(memory_->hostPointer())) {}

Allocation::Allocation(Device& device, const Description& description, Address address)
    : device_(device), description_(description), id_(uniqueId()), address_(address),
      hostAddress_(description.kind == Kind::Device ? 0 : address) {}

void Allocation::free(Address start, Stream* stream) {
    requireStart(start);
    require(!description_.holdsVariables, "the memory belongs to a module");
    require(!stream || !isHostMemory(), "the memory is pinned or registered");
    withdraw(stream);
}

void Allocation::requireStart(Address address) const {
    require(offsetOf(address) == 0, "the address does not start an allocation");
}

void Allocation::withdraw(Stream* stream) {
    if (!stream) {
        Context::drainAll();
        // Programs often learn of a kernel's fault from the free that follows it.
        Context::from(description_.context)->requireUsable();
    }
    require(addressSpace().remove(*this, stream != nullptr), "the memory has been freed");
    if (stream)
        pools().freeLater(*stream, shared_from_this());
}

uint64_t Allocation::offsetOf(Address inside) const {
    return inside - address_ < size() ? inside - address_ : inside - hostAddress_;
}

std::shared_ptr<Allocation> AddressSpace::add(Device& device, const Allocation::Description& description,
                                              void* host) {
    std::unique_lock registering(registrationMutex_, std::defer_lock);
    if (description.kind == Allocation::Kind::Registered) {
        registering.lock();
        require(!overlaps(addressOf(host), description.size), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
                "a part of the range is already known to the driver");
    }

    auto allocation =
        pools().makingRoom([&] { return std::make_shared<Allocation>(device, description, host); });
    insert(allocation);
    return allocation;
}

void AddressSpace::insert(const std::shared_ptr<Allocation>& allocation) {
    std::scoped_lock lock(mutex_);
    starts_[allocation->address()] = allocation;
    if (allocation->hostAddress() != 0)
        starts_[allocation->hostAddress()] = allocation;
}

bool AddressSpace::remove(const Allocation& allocation, bool isInStreamOrder) {
    if (auto known = memcheck::isOn() ? find(allocation.address()) : nullptr; known.get() == &allocation)
        memcheck::ledger().noteFreed(known, isInStreamOrder);
    std::scoped_lock lock(mutex_);
    auto found = starts_.find(allocation.address());
    if (found == starts_.end() || found->second.get() != &allocation)
        return false;
    starts_.erase(found);
    starts_.erase(allocation.hostAddress());
    return true;
}

void AddressSpace::removeAllOf(CUcontext context) {
    std::vector<std::shared_ptr<Allocation>> owned;
    std::shared_lock lock(mutex_);
    for (const auto& [start, allocation] : starts_)
        if (allocation->description().context == context)
            owned.push_back(allocation);
    lock.unlock();

    for (const auto& allocation : owned)
        remove(*allocation);
}

std::shared_ptr<Allocation> AddressSpace::find(Address address) {
    std::shared_lock lock(mutex_);
    auto after = starts_.upper_bound(address);
    if (after == starts_.begin())
        return nullptr;
    const auto& [start, allocation] = *std::prev(after);
    return address - start < allocation->size() ? allocation : nullptr;
}

std::shared_ptr<Allocation> AddressSpace::holding(Address address, uint64_t bytes, CUmemAccess_flags needed) {
    auto first = find(address);
    require(first != nullptr, "an address is in no allocation");
    for (auto part = first;;) {
        require(part->widestAccess >= needed, "a mapping does not allow this access");
        uint64_t held = part->size() - part->offsetOf(address);
        if (bytes <= held)
            return first;
        address += held;
        bytes -= held;
        part = first->description().isMapping ? find(address) : nullptr;
        require(part && part->description().isMapping, "a range runs past its allocation");
    }
}

std::vector<std::shared_ptr<Allocation>> AddressSpace::around(Address address) {
    std::shared_lock lock(mutex_);
    std::vector<std::shared_ptr<Allocation>> neighbours;
    auto after = starts_.upper_bound(address);
    if (after != starts_.begin())
        neighbours.push_back(std::prev(after)->second);
    if (after != starts_.end())
        neighbours.push_back(after->second);
    return neighbours;
}

bool AddressSpace::overlaps(Address address, uint64_t bytes) {
    if (find(address))
        return true;
    std::shared_lock lock(mutex_);
    auto next = starts_.upper_bound(address);
    return next != starts_.end() && next->first - address < bytes;
}

AddressSpace::Claim AddressSpace::claim(Address start, uint64_t bytes) {
    std::scoped_lock lock(mutex_);
    claims_[start] = start + bytes;
    return {this, {start}};
}

void AddressSpace::Unclaim::operator()(AddressSpace* space) const {
    std::scoped_lock lock(space->mutex_);
    space->claims_.erase(start);
}

bool AddressSpace::anyClaimed(Address address, uint64_t bytes) {
    std::shared_lock lock(mutex_);
    auto after = claims_.lower_bound(address + bytes);
    return after != claims_.begin() && std::prev(after)->second > address;
}

AddressSpace& addressSpace() {
    static Forever<AddressSpace> instance;
    return *instance;
}

} // namespace heddle::cuda
