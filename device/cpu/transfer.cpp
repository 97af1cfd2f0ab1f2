#include "device/cpu/transfer.h"

#include "device/cpu/worker.h"
#include "support/bits.h"

#include <cstring>

namespace heddle::device::cpu {
namespace {

constexpr uint64_t pieceBytes = uint64_t{512} << 10;
/// Other jobs may have to wait for this much.
constexpr uint64_t mostBytes = uint64_t{256} << 20;
constexpr uint64_t smallBytes = uint64_t{32} << 10;

void runPart(const Copy& copy, uint64_t row, uint64_t offset, uint64_t bytes) {
    std::memmove(reinterpret_cast<void*>(copy.to + row * copy.toPitch + offset),
                 reinterpret_cast<const void*>(copy.from + row * copy.fromPitch + offset), bytes);
}

void runPart(const Fill& fill, uint64_t row, uint64_t offset, uint64_t bytes) {
    auto* to = reinterpret_cast<std::byte*>(fill.to + row * fill.pitch + offset);
    if (fill.elementBytes == 1 || fill.value == 0) {
        std::memset(to, static_cast<uint8_t>(fill.value), bytes);
        return;
    }
    std::array<uint32_t, 16> pattern{};
    pattern.fill(fill.elementBytes == 2 ? (fill.value & 0xffff) * 0x10001 : fill.value);
    for (; bytes >= sizeof pattern; bytes -= sizeof pattern, to += sizeof pattern)
        std::memcpy(to, pattern.data(), sizeof pattern);
    std::memcpy(to, pattern.data(), bytes);
}

} // namespace

Transfer::Transfer(const Copy& copy, unsigned workers) : Transfer(copy, copy.rowBytes, copy.rows, workers) {}

Transfer::Transfer(const Fill& fill, unsigned workers)
    : Transfer(fill, fill.rowElements * fill.elementBytes, fill.rows, workers) {}

Transfer::Transfer(std::variant<Copy, Fill> what, uint64_t rowBytes, uint64_t rows, unsigned workers)
    : Job(divideRoundingUp(rowBytes * rows, pieceBytes)), what_(what), rowBytes_(rowBytes),
      bytes_(rowBytes * rows), workers_(workers) {}

bool Transfer::small() const {
    return bytes_ <= smallBytes;
}

bool Transfer::work(Worker& worker) {
    // The C library picks its method by the size, and bypasses the caches only for very large ones. So a
    // worker takes its whole share of what is left.
    while (auto piece = claim(std::clamp<uint64_t>(unclaimed() / workers_, 1, mostBytes / pieceBytes))) {
        run(piece->begin * pieceBytes, std::min(piece->end * pieceBytes, bytes_));
        if (worker.wantedElsewhere())
            break;
    }
    return true;
}

void Transfer::run(uint64_t begin, uint64_t end) const {
    while (begin < end) {
        uint64_t row = begin / rowBytes_;
        uint64_t offset = begin % rowBytes_;
        uint64_t bytes = std::min(rowBytes_ - offset, end - begin);
        std::visit([&](const auto& what) { runPart(what, row, offset, bytes); }, what_);
        begin += bytes;
    }
}

} // namespace heddle::device::cpu
