// The host's heap runs out.
#include "tests/faults/workload.h"

#include <cstdlib>
#include <set>
#include <utility>

namespace {

/// How many more of this thread's allocations succeed before one fails. Negative for no end.
thread_local long allocationsLeft = -1;
bool hasFailed = false;

} // namespace

void* operator new(size_t bytes) {
    if (allocationsLeft-- == 0) {
        hasFailed = true;
        throw std::bad_alloc();
    }
    void* memory = std::malloc(bytes);
    return memory ? memory : throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, size_t) noexcept {
    std::free(memory);
}

namespace {

TEST(HostAllocation, EachOneMayFail) {
    must(cuInit(0));
    ASSERT_FALSE(runWorkload());

    std::set<std::string> calls;
    hasFailed = true;
    for (long index = 0; std::exchange(hasFailed, false); ++index) {
        allocationsLeft = index;
        if (auto failure = runWorkload([] { allocationsLeft = -1; })) {
            EXPECT_EQ(failure->code, CUDA_ERROR_OUT_OF_MEMORY) << failure->call << ", allocation " << index;
            calls.insert(failure->call);
        }
    }
    EXPECT_GT(calls.size(), 15);
    EXPECT_FALSE(runWorkload());
}

} // namespace
