#include "support/parallel.h"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>

namespace heddle {
namespace {

TEST(Parallel, RunsEachIndexOnce) {
    for (size_t count : {0, 1, 1000}) {
        std::vector<std::atomic<int>> runs(count);
        forEachInParallel(count, [&](size_t index) { ++runs.at(index); }, 4);
        EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), count);
    }
}

TEST(Parallel, ThrowsWhatOneThreadWouldHave) {
    std::latch started(3);
    std::atomic<int> runs = 0;
    auto work = [&](size_t index) {
        ++runs;
        started.arrive_and_wait();
        throw std::runtime_error(std::to_string(index));
    };
    EXPECT_THAT([&] { forEachInParallel(100, work, 3); },
                testing::ThrowsMessage<std::runtime_error>(testing::StrEq("0")));
    EXPECT_EQ(runs, 3);
}

} // namespace
} // namespace heddle
