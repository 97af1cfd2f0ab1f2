// What a launch costs the thread that makes it. It links the runtime dynamically, so either one can serve it.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

namespace {

__global__ void count(unsigned* total) {
    ++*total;
}

constexpr unsigned launches = 1000, batches = 200;

} // namespace

int main() {
    unsigned* total = nullptr;
    cudaMallocManaged(&total, sizeof *total);
    *total = 0;
    double best = 1e9;
    for (unsigned batch = 0; batch < batches; ++batch) {
        // The stream is held back, so that the device's work is not in the time.
        std::atomic<bool> open = false;
        auto hold = [](void* flag) {
            while (!*static_cast<std::atomic<bool>*>(flag))
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
        };
        cudaLaunchHostFunc(nullptr, hold, &open);
        auto start = std::chrono::steady_clock::now();
        for (unsigned launch = 0; launch < launches; ++launch)
            count<<<1, 1>>>(total);
        std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
        best = std::min(best, took.count() / launches);
        open = true;
        cudaDeviceSynchronize();
    }
    std::printf("%.1f\n", best);
    return *total == launches * batches ? 0 : 1;
}
