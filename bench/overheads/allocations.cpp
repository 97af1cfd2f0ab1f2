// How the cost of pointer look-up and pool allocation grows from 10,000 to 100,000 live allocations.
//
// The peer is std::map, which is known to be logarithmic. Both sizes work on equally many addresses, spread
// over all that are live, so that the processor's caches favour neither.

#include "bench/overheads/driver.h"

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <vector>

using namespace heddle::bench;

namespace {

constexpr size_t fewer = 10'000, more = 100'000, probes = 500;

template <class Probe>
double timeOf(const Probe& probe) {
    return bestStep(200, probes, probe);
}

constexpr std::array names{"A `std::map` look-up", "A pointer look-up", "A free and an allocation in a pool"};

std::array<double, names.size()> measure(size_t count) {
    std::mt19937 random(count);
    std::vector<std::pair<CUdeviceptr, size_t>> live(2 * count);
    for (auto& [address, bytes] : live) {
        bytes = 1 + random() % 4096;
        must(cuMemAllocAsync(&address, bytes, nullptr));
    }
    // Freeing half leaves about as many holes, so the pool's own lists grow too.
    std::ranges::shuffle(live, random);
    for (; live.size() > count; live.pop_back())
        must(cuMemFreeAsync(live.back().first, nullptr));
    must(cuCtxSynchronize());

    std::map peer(live.begin(), live.end());
    auto check = [&](size_t index, CUdeviceptr start) {
        if (start != live[index].first)
            throw std::runtime_error("a look-up found the wrong allocation");
    };
    auto inside = [&](size_t index) { return live[index].first + live[index].second / 2; };
    std::array times{
        timeOf([&](size_t index) { check(index, std::prev(peer.upper_bound(inside(index)))->first); }),
        timeOf([&](size_t index) {
            CUdeviceptr start = 0;
            must(cuPointerGetAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, inside(index)));
            check(index, start);
        }),
        timeOf([&](size_t index) {
            must(cuMemFreeAsync(live[index].first, nullptr));
            must(cuMemAllocAsync(&live[index].first, live[index].second, nullptr));
        }),
    };

    for (auto [address, bytes] : live)
        must(cuMemFreeAsync(address, nullptr));
    must(cuCtxSynchronize());
    return times;
}

void compareSizes() {
    enterContext();
    auto few = measure(fewer);
    auto many = measure(more);
    std::printf("| Among live allocations | %zu | %zu | Growth |\n|---|--:|--:|--:|\n", fewer, more);
    for (size_t row = 0; row < names.size(); ++row)
        std::printf("| %s | %.0f ns | %.0f ns | %.2f |\n", names.at(row), few.at(row), many.at(row),
                    many.at(row) / few.at(row));
}

} // namespace

int main() {
    return statusOf(compareSizes);
}
