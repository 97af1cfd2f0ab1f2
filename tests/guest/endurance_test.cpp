#include "tests/guest/fixture.h"

#include <cuda_runtime_api.h>
#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace {

struct Footprint {
    int64_t heapBytes, residentBytes, threads, descriptors;
};

Footprint footprint() {
    auto entries = [](const char* folder) {
        return std::ranges::distance(std::filesystem::directory_iterator(folder));
    };
    int64_t pages = 0;
    int64_t residentPages = 0;
    std::ifstream("/proc/self/statm") >> pages >> residentPages;
    struct mallinfo2 heap = mallinfo2();
    return {static_cast<int64_t>(heap.uordblks + heap.hblkhd), residentPages * getpagesize(),
            entries("/proc/self/task"), entries("/proc/self/fd")};
}

/// Once `round` has run a tenth of the times, the rest must add nothing.
void expectFlat(unsigned rounds, const std::function<void()>& round) {
    for (unsigned done = 0; done < rounds / 10; ++done)
        round();
    Footprint before = footprint();
    for (unsigned done = rounds / 10; done < rounds; ++done)
        round();
    Footprint after = footprint();

    // The least leak, of 32 bytes a time, passes this after 8,192 times.
    EXPECT_LT(after.heapBytes - before.heapBytes, 256 << 10);
    EXPECT_LT(after.residentBytes - before.residentBytes, 4 << 20);
    EXPECT_LE(after.threads, before.threads);
    EXPECT_LE(after.descriptors, before.descriptors);
}

using Endurance = InContext;

TEST_F(Endurance, LaunchesLeaveNothingBehind) {
    constexpr unsigned perRound = 100;
    unsigned launches = onCpuDevice() || isFullRun() ? 1'000'000 : 30'000;
    CUfunction add = loadAdd();
    CUdeviceptr word = upload({0});
    uint32_t one = 1;
    void* arguments[] = {&word, &one};
    CUstream stream = newStream();
    CUevent event = newEvent();

    must(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (unsigned node = 0; node < perRound / 5; ++node)
        must(launch(add, {.stream = stream}, word, one));
    CUgraphExec graph = get(cuGraphInstantiateWithFlags, getOf(cuStreamEndCapture, stream), 0);

    // The legacy stream's rule keeps all of these in order.
    expectFlat(launches / perRound, [&] {
        for (CUstream each : {stream, CU_STREAM_LEGACY}) {
            for (unsigned count = 0; count < perRound / 5; ++count) {
                must(launch(add, {.stream = each}, word, one));
                ASSERT_EQ(cudaLaunchKernel(add, {1}, {1}, arguments, 0, each), cudaSuccess);
            }
        }
        must(cuGraphLaunch(graph, stream));
        must(cuEventRecord(event, stream));
        must(cuEventSynchronize(event));
    });
    EXPECT_EQ(download(word, 1), Words{launches});
}

TEST_F(Endurance, ContextsAndThreadsLeaveNothingBehind) {
    expectFlat(isFullRun() ? 3000 : 200, [] {
        std::jthread([] {
            CUcontext own = newContext();
            EXPECT_TRUE(kernelWorks());
            must(cuLaunchHostFunc(CU_STREAM_PER_THREAD, [](void*) {}, nullptr));
            must(cuEventRecord(newEvent(), newStream()));
            must(cuCtxDestroy(own));
        }).join();
    });
}

} // namespace
