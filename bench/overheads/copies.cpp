// For a size in MiB: the nanoseconds of memcpy and then of the driver's copy, between the same buffers. There
// is a line for each direction: to the device, within it, and from it.

#include "bench/overheads/driver.h"

#include <cstring>
#include <numeric>
#include <vector>

using namespace heddle::bench;

namespace {

/// The CPU device's addresses are the host's. Each copy is followed by a wait, since some may return early.
void compare(void* to, const void* from, size_t bytes) {
    auto viaDriver = [&] {
        must(cuMemcpy(reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from), bytes));
        must(cuCtxSynchronize());
    };
    std::memset(to, 0, bytes);
    viaDriver();
    if (std::memcmp(to, from, bytes) != 0)
        throw std::runtime_error("the copy is wrong");

    double plain = INFINITY;
    double ours = INFINITY;
    for (size_t round = 0; round < std::max<size_t>(3, (size_t{1} << 29) / bytes); ++round) {
        plain = std::min(plain, bestStep(2, 1, [&](size_t) { std::memcpy(to, from, bytes); }));
        ours = std::min(ours, bestStep(2, 1, [&](size_t) { viaDriver(); }));
    }
    std::printf("%.0f %.0f\n", plain, ours);
}

void* allocate(size_t bytes) {
    CUdeviceptr address = 0;
    must(cuMemAlloc(&address, bytes));
    return reinterpret_cast<void*>(address);
}

} // namespace

int main(int count, char** words) {
    return statusOf([&] {
        size_t bytes = std::stoul(count == 2 ? words[1] : "") << 20;
        enterContext();
        std::vector<uint32_t> host(bytes / sizeof(uint32_t));
        std::iota(host.begin(), host.end(), 1);
        void* first = allocate(bytes);
        void* second = allocate(bytes);
        compare(first, host.data(), bytes);
        compare(second, first, bytes);
        compare(host.data(), second, bytes);
    });
}
