#include "device/cpu/heap.h"

#include "device/cpu/fault_guard.h"
#include "support/bits.h"
#include "support/text.h"

#include <sys/mman.h>

#include <cstring>

namespace heddle::device::cpu {
namespace {

constexpr uint64_t arenaBytes = uint64_t{64} << 20;
/// From this size on, fewer TLB misses and page faults are worth a huge page's footprint.
constexpr uint64_t largeBytes = hugePageBytes / 2;
/// This much freed memory is kept, so that a loop that allocates and frees takes no page faults.
constexpr uint64_t retainedBytes = uint64_t{32} << 20;

/// The room that an allocation takes.
uint64_t footprint(uint64_t bytes) {
    // Arrays whose size is a power of two would otherwise fall on the same cache sets, element for element.
    constexpr uint64_t stagger = 3 * pageBytes;
    constexpr uint64_t granule = 512;
    return bytes >= largeBytes ? alignUp(bytes, pageBytes) + stagger
                               : alignUp(std::max<uint64_t>(bytes, 1), granule);
}

/// Copies into fresh memory, but leaves it untouched where there are only zeros to copy.
void copySparsely(std::byte* to, const std::byte* from, uint64_t bytes) {
    static constexpr std::array<std::byte, pageBytes> zeros{};
    for (uint64_t done = 0; done < bytes; done += pageBytes) {
        uint64_t count = std::min(pageBytes, bytes - done);
        if (std::memcmp(from + done, zeros.data(), count) != 0)
            std::memcpy(to + done, from + done, count);
    }
}

} // namespace

Address Heap::allocate(uint64_t bytes, MemoryKind kind) {
    std::scoped_lock lock(mutex_);
    requireRoom(bytes); // first, because a footprint can overflow
    requireRoom(footprint(bytes));
    Address address = arenasFor(bytes, kind).take(footprint(bytes));
    used_ += footprint(bytes);
    peakSinceTrim_ = std::max(peakSinceTrim_, used_);
    return address;
}

void Heap::free(Address address, uint64_t bytes, MemoryKind kind) {
    std::scoped_lock lock(mutex_);
    arenasFor(bytes, kind).give(address, footprint(bytes));
    used_ -= footprint(bytes);
    if (peakSinceTrim_ - used_ > retainedBytes) {
        for (Arenas& arenas : arenas_)
            arenas.trim();
        peakSinceTrim_ = used_;
    }
}

uint64_t Heap::freeBytes() {
    std::scoped_lock lock(mutex_);
    return capacity_ - used_ - charged_;
}

void Heap::charge(uint64_t bytes) {
    std::scoped_lock lock(mutex_);
    requireRoom(bytes);
    charged_ += bytes;
}

void Heap::refund(uint64_t bytes) {
    std::scoped_lock lock(mutex_);
    charged_ -= bytes;
}

Heap::Shared Heap::share(Address address, uint64_t bytes) {
    std::scoped_lock lock(mutex_);
    return arenasFor(bytes, MemoryKind::Device).share(address);
}

Heap::Arenas& Heap::arenasFor(uint64_t bytes, MemoryKind kind) {
    return arenas_.at((kind == MemoryKind::Device ? 0 : 2) + (bytes >= largeBytes ? 1 : 0));
}

void Heap::requireRoom(uint64_t bytes) const {
    if (uint64_t left = capacity_ - used_ - charged_; bytes > left)
        throw Error(Error::Kind::OutOfMemory, format("cannot allocate {} bytes: {} are free", bytes, left));
}

Address Heap::Arenas::take(uint64_t bytes) {
    auto fit = gapsBySize_.lower_bound({bytes, 0});
    if (fit == gapsBySize_.end()) {
        Pages arena(std::max(bytes, arenaBytes), {.huge = huge_});
        auto start = reinterpret_cast<Address>(arena.data());
        uint64_t size = arena.size();
        arenas_.emplace(start, Arena{std::move(arena), std::nullopt});
        insert(start, {size, false});
        fit = gapsBySize_.lower_bound({bytes, 0});
    }

    auto chosen = gaps_.find(fit->second);
    auto [address, gap] = *chosen;
    erase(chosen);
    if (gap.bytes > bytes)
        insert(address + bytes, {gap.bytes - bytes, gap.touched});
    return address;
}

void Heap::Arenas::give(Address address, uint64_t bytes) {
    auto next = gaps_.lower_bound(address);
    if (next != gaps_.end() && next->first == address + bytes) {
        bytes += next->second.bytes;
        next = erase(next);
    }
    if (next != gaps_.begin()) {
        if (auto before = std::prev(next); before->first + before->second.bytes == address) {
            address = before->first;
            bytes += before->second.bytes;
            erase(before);
        }
    }
    try {
        insert(address, {bytes, true});
    } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the range is only lost
    }
}

void Heap::Arenas::trim() {
    uint64_t page = huge_ ? hugePageBytes : pageBytes;
    for (auto entry = gaps_.begin(); entry != gaps_.end();) {
        auto& [address, gap] = *entry;
        auto arena = arenaOf(address);
        if (arena->second.pages.size() == gap.bytes) {
            arenas_.erase(arena);
            entry = erase(entry);
            continue;
        }
        Address first = alignUp(address, page);
        Address end = (address + gap.bytes) / page * page;
        if (std::exchange(gap.touched, false) && first < end)
            madvise(reinterpret_cast<void*>(first), end - first,
                    arena->second.file ? MADV_REMOVE : MADV_DONTNEED);
        ++entry;
    }
}

Heap::Shared Heap::Arenas::share(Address address) {
    auto& [start, arena] = *arenaOf(address);
    const File& file = arena.file ? *arena.file : arena.file.emplace(moveToFile(arena.pages));
    return {FileLocator::of(file), address - start};
}

std::map<Address, Heap::Arenas::Arena>::iterator Heap::Arenas::arenaOf(Address address) {
    return std::prev(arenas_.upper_bound(address));
}

File Heap::Arenas::moveToFile(const Pages& pages) {
    File file = File::inMemory(arenaLabel);
    resize(file, pages.size());
    FileView copy(file.descriptor(), 0, pages.size());

    FaultGuard::HoldWriters holding(pages);
    auto start = reinterpret_cast<Address>(pages.data());
    for (uint64_t done = 0; done < pages.size();) {
        auto gap = gaps_.lower_bound(start + done);
        uint64_t end = gap == gaps_.end() ? pages.size() : std::min(gap->first - start, pages.size());
        copySparsely(copy.data() + done, pages.data() + done, end - done);
        done = end < pages.size() ? end + gap->second.bytes : end;
    }
    if (mremap(copy.data(), 0, pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED, pages.data()) == MAP_FAILED)
        throw Error(Error::Kind::OutOfMemory, "the system refused to share memory");
    return file;
}

void Heap::Arenas::insert(Address address, Gap gap) {
    gaps_.emplace(address, gap);
    gapsBySize_.emplace(gap.bytes, address);
}

Heap::Arenas::Gaps::iterator Heap::Arenas::erase(Gaps::iterator gap) {
    gapsBySize_.erase({gap->second.bytes, gap->first});
    return gaps_.erase(gap);
}

} // namespace heddle::device::cpu
