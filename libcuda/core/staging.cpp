#include "libcuda/core/staging.h"

#include "libcuda/core/stream.h"

#include <algorithm>
#include <cstring>

namespace heddle::cuda {

bool Staging::upload(Stream& stream, const device::Copy& copy) {
    if (copy.rows * copy.rowBytes > bufferBytes)
        return false;
    std::optional<Buffer> buffer = take();
    if (!buffer)
        return false;

    auto* packed = static_cast<std::byte*>(buffer->memory->hostPointer());
    const auto* source = reinterpret_cast<const std::byte*>(copy.from);
    for (uint64_t row = 0; row < copy.rows; ++row)
        std::memcpy(packed + row * copy.rowBytes, source + row * copy.fromPitch, copy.rowBytes);

    device::Copy staged = copy;
    staged.from = buffer->memory->address();
    staged.fromPitch = copy.rowBytes;
    try {
        stream.submit(staged);
        stream.submit(EventRecord{buffer->emptied.get()});
        std::scoped_lock lock(mutex_);
        buffers_.push_back(std::move(*buffer));
    } catch (...) {
        stream.synchronize(); // the copy may be in the queue, and its buffer is about to go
        throw;
    }
    return true;
}

std::optional<Staging::Buffer> Staging::take() {
    std::scoped_lock lock(mutex_);
    auto free = std::ranges::find_if(buffers_, [](const Buffer& each) { return each.emptied->reached(); });
    if (free != buffers_.end()) {
        Buffer buffer = std::move(*free);
        buffers_.erase(free);
        return buffer;
    }
    if (buffers_.size() >= maxBuffers)
        return std::nullopt;
    return Buffer{backend_.allocate(bufferBytes, device::MemoryKind::Pinned), std::make_unique<Marker>()};
}

void Staging::clear() {
    std::scoped_lock lock(mutex_);
    buffers_.clear();
}

} // namespace heddle::cuda
