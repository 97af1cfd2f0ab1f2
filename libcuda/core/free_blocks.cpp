#include "libcuda/core/free_blocks.h"

namespace heddle::cuda {

using device::Address;

void FreeBlocks::add(Address address, Block block) {
    auto absorb = [&](Blocks::iterator neighbour) {
        if (neighbour->second.chunk != block.chunk || neighbour->second.stream() != block.stream())
            return;
        address = std::min(address, neighbour->first);
        block.bytes += extract(neighbour->first).bytes; // the new block's release is the later one
    };
    if (auto next = blocks_.find(address + block.bytes); next != blocks_.end())
        absorb(next);
    if (auto after = blocks_.lower_bound(address); after != blocks_.begin())
        if (auto before = std::prev(after); before->first + before->second.bytes == address)
            absorb(before);
    insert(address, block);
}

void FreeBlocks::retire() {
    for (auto lane = lanes_.upper_bound(idle); lane != lanes_.end();) {
        uint64_t stream = lane->first;
        Address oldest = lane->second.byAge.begin()->second;
        if (!blocks_.at(oldest).release->reached()) {
            ++lane;
            continue;
        }
        Block block = extract(oldest);
        add(oldest, {block.bytes, block.chunk, nullptr});
        lane = lanes_.lower_bound(stream);
    }
}

std::optional<FreeBlocks::Found> FreeBlocks::takeFrom(uint64_t stream, uint64_t bytes) {
    auto lane = lanes_.find(stream);
    if (lane == lanes_.end())
        return std::nullopt;
    auto fit = lane->second.bySize.lower_bound({bytes, 0});
    if (fit == lane->second.bySize.end())
        return std::nullopt;
    return take(fit->second, bytes);
}

std::optional<FreeBlocks::Found> FreeBlocks::takePending(uint64_t bytes, const Usable& usable) {
    constexpr int mostTries = 16;
    for (auto lane = lanes_.upper_bound(idle); lane != lanes_.end(); ++lane) {
        const Index& sizes = lane->second.bySize;
        auto fit = sizes.lower_bound({bytes, 0});
        for (int tries = 0; fit != sizes.end() && tries < mostTries; ++fit, ++tries)
            if (usable(*blocks_.at(fit->second).release))
                return take(fit->second, bytes);
    }
    return std::nullopt;
}

std::optional<FreeBlocks::Found> FreeBlocks::takeRun(uint64_t bytes, const Usable& usable) {
    for (auto block = blocks_.begin(); block != blocks_.end();) {
        uint64_t run = runFrom(block, bytes, usable);
        if (run >= bytes)
            return take(block->first, bytes);
        block = blocks_.lower_bound(block->first + std::max<uint64_t>(run, 1));
    }
    return std::nullopt;
}

std::optional<FreeBlocks::Found> FreeBlocks::takeAt(Address start, uint64_t bytes, const Usable& usable) {
    auto block = blocks_.find(start);
    if (block == blocks_.end() || runFrom(block, bytes, usable) < bytes)
        return std::nullopt;
    return take(start, bytes);
}

uint64_t FreeBlocks::runFrom(Blocks::iterator block, uint64_t wanted, const Usable& usable) {
    const auto& [start, first] = *block;
    uint64_t run = 0;
    for (; block != blocks_.end() && run < wanted; ++block) {
        const auto& [address, next] = *block;
        if (address != start + run || next.chunk != first.chunk || (next.release && !usable(*next.release)))
            break;
        run += next.bytes;
    }
    return run;
}

FreeBlocks::Found FreeBlocks::take(Address start, uint64_t bytes) {
    Found found{start, {}};
    for (Address next = start, end = start + bytes; next < end;) {
        Block block = extract(next);
        if (block.release)
            found.releases.push_back(block.release);
        next += block.bytes;
        if (next > end)
            insert(end, {next - end, block.chunk, block.release});
    }
    return found;
}

void FreeBlocks::insert(Address address, const Block& block) {
    blocks_.emplace(address, block);
    try {
        Lane& lane = lanes_[block.stream()];
        lane.bySize.emplace(block.bytes, address);
        if (block.release)
            lane.byAge.emplace(block.release->serial(), address);
    } catch (const std::bad_alloc&) {
        extract(address); // the block is lost, but the indices agree
        throw;
    }
}

FreeBlocks::Block FreeBlocks::extract(Address address) {
    Block block = std::move(blocks_.extract(address).mapped());
    auto lane = lanes_.find(block.stream());
    if (lane == lanes_.end())
        return block;
    lane->second.bySize.erase({block.bytes, address});
    if (block.release)
        lane->second.byAge.erase({block.release->serial(), address});
    if (lane->second.bySize.empty())
        lanes_.erase(lane);
    return block;
}

} // namespace heddle::cuda
