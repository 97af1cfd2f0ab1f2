#include "libcuda/core/memcheck/ledger.h"

#include "libcuda/core/launch.h"
#include "ptx/abi/check.h"
#include "support/forever.h"
#include "support/settings.h"

namespace heddle::cuda::memcheck {
namespace {

/// Far more than a stream can hold, so none that a queued kernel needs is forgotten.
constexpr size_t freesRemembered = 1 << 16;
constexpr uint64_t quarantineBytes = 256 << 20;

Extent extentOf(const Allocation& allocation) {
    static constexpr const char* kinds[] = {"a device allocation", "a pinned allocation",
                                            "a registered range", "a managed allocation"};
    return {.start = allocation.address(),
            .bytes = allocation.size(),
            .name = allocation.description().isMapping ? "a mapping"
                                                       : kinds[static_cast<size_t>(allocation.kind())],
            .isWritable = allocation.widestAccess == CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
}

uint64_t footprintOf(const Allocation& allocation) {
    return allocation.size() + allocationAlignment;
}

} // namespace

bool isOn() {
    return !settings().findingsFile.empty();
}

uint64_t withRedZone(uint64_t bytes) {
    return isOn() ? std::max(bytes, bytes + abi::redZoneBytes) : bytes;
}

void Ledger::addPart(Extent part) {
    std::scoped_lock lock(mutex_);
    parts_[part.start] = std::move(part);
}

void Ledger::freePart(Address start) {
    std::scoped_lock lock(mutex_);
    if (auto part = parts_.find(start); part != parts_.end() && !part->second.outlastsKernels)
        remember(std::move(parts_.extract(part).mapped()), 0);
}

void Ledger::forgetParts(Address start, uint64_t bytes) {
    std::scoped_lock lock(mutex_);
    parts_.erase(parts_.lower_bound(start), parts_.lower_bound(start + bytes));
}

void Ledger::noteFreed(const std::shared_ptr<const Allocation>& allocation, bool isInStreamOrder) {
    if (allocation->description().holdsVariables) {
        forgetParts(allocation->address(), allocation->size());
        return;
    }
    std::vector<std::shared_ptr<const Allocation>> released; // after the lock
    std::scoped_lock lock(mutex_);
    remember(extentOf(*allocation), isInStreamOrder ? latestGridId() : 0);
    if (!allocation->memory() || allocation->kind() == Allocation::Kind::Registered ||
        footprintOf(*allocation) > quarantineBytes)
        return;
    quarantine_.push_front(allocation);
    for (quarantinedBytes_ += footprintOf(*allocation); quarantinedBytes_ > quarantineBytes;
         quarantine_.pop_back())
        quarantinedBytes_ -= footprintOf(*released.emplace_back(std::move(quarantine_.back())));
}

void Ledger::remember(Extent extent, uint64_t lastGrid) {
    extent.isFreed = true;
    freed_.push_front({std::move(extent), lastGrid});
    if (freed_.size() > freesRemembered)
        freed_.pop_back();
}

std::optional<Extent> Ledger::usableAt(Address address, uint64_t gridId) {
    constexpr uint64_t longestAccess = 32;
    std::optional<Extent> longest;
    if (auto allocation = addressSpace().find(address);
        allocation && !allocation->description().holdsVariables &&
        allocation->widestAccess != CU_MEM_ACCESS_FLAGS_PROT_NONE)
        longest = extentOf(*allocation);
    if (longest && longest->holds(address + longestAccess - 1))
        return longest;

    std::shared_lock lock(mutex_);
    if (auto after = parts_.upper_bound(address);
        after != parts_.begin() && std::prev(after)->second.holds(address))
        return std::prev(after)->second;
    // A pool may have promised the place to a smaller allocation, for after this launch.
    for (const auto& [extent, lastGrid] : freed_)
        if (lastGrid >= gridId && extent.holds(address) &&
            (!longest || extent.start + extent.bytes > longest->start + longest->bytes))
            longest = extent;
    return longest;
}

std::optional<Extent> Ledger::nearestTo(Address address) {
    std::vector<Extent> candidates;
    for (const auto& allocation : addressSpace().around(address))
        if (!allocation->description().holdsVariables)
            candidates.push_back(extentOf(*allocation));
    std::shared_lock lock(mutex_);
    for (const auto& [start, part] : parts_)
        candidates.push_back(part);
    for (const Freed& freed : freed_)
        candidates.push_back(freed.extent);
    auto nearest = std::ranges::min_element(candidates, {},
                                            [&](const Extent& extent) { return extent.distanceTo(address); });
    return nearest == candidates.end() ? std::nullopt : std::optional(*nearest);
}

Ledger& ledger() {
    static Forever<Ledger> instance;
    return *instance;
}

} // namespace heddle::cuda::memcheck
