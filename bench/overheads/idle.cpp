// The nanoseconds of CPU time that all other threads take while the main one sleeps for two seconds, after
// work that has started them.

#include "bench/overheads/driver.h"

#include <ctime>
#include <thread>

using namespace heddle::bench;
using namespace std::chrono_literals;

namespace {

std::chrono::nanoseconds timeOf(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// The calling thread's own time between the two readings is far below a microsecond.
std::chrono::nanoseconds timeOfOthers() {
    std::chrono::nanoseconds own = timeOf(CLOCK_THREAD_CPUTIME_ID);
    return timeOf(CLOCK_PROCESS_CPUTIME_ID) - own;
}

} // namespace

int main() {
    return statusOf([] {
        enterContext();
        CUstream stream = nullptr;
        must(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        must(cuLaunchKernel(loadEmptyKernel(), 1000, 1, 1, 256, 1, 1, 0, stream, nullptr, nullptr));
        must(cuLaunchHostFunc(stream, [](void*) {}, nullptr));
        must(cuStreamSynchronize(stream));

        std::chrono::nanoseconds before = timeOfOthers();
        std::this_thread::sleep_for(2s);
        std::printf("%ld\n", std::max(0ns, timeOfOthers() - before).count());
    });
}
