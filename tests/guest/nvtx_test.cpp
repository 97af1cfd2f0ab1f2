// NVTX from many threads at once, which end with ranges still open.

#include "support/file.h"
#include "support/trace/trace.h"

#include <gtest/gtest.h>
#include <nvtx3/nvToolsExt.h>

#include <fstream>
#include <map>
#include <thread>

namespace heddle {
namespace {

constexpr int threadCount = 16, rounds = 50;

void annotate() {
    for (int round = 0; round < rounds; ++round) {
        nvtxDomainHandle_t domain = nvtxDomainCreateA("crowd");
        nvtxDomainNameCategoryA(domain, 1, "first");
        nvtxEventAttributes_t attributes{};
        attributes.version = NVTX_VERSION;
        attributes.size = sizeof attributes;
        attributes.category = 1;
        attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
        attributes.message.registered = nvtxDomainRegisterStringA(domain, std::to_string(round).c_str());
        EXPECT_EQ(nvtxDomainRangePushEx(domain, &attributes), round);
        nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &attributes));
    }
}

TEST(Nvtx, LosesNothingFromManyThreads) {
    File spool = File::inMemory("spool");
    std::string path = "/proc/self/fd/" + std::to_string(spool.descriptor());
    setenv(trace::spoolVariable, path.c_str(), 1);
    {
        std::vector<std::jthread> threads(threadCount);
        for (std::jthread& thread : threads)
            thread = std::jthread(annotate);
    }

    std::map<trace::Kind, std::map<std::string, int>> counts;
    for (std::ifstream events(path); auto event = trace::decode(events);)
        ++counts[event->kind][event->name];
    for (int round = 0; round < rounds; ++round) {
        EXPECT_EQ(counts[trace::Kind::Push][std::to_string(round)], threadCount);
        EXPECT_EQ(counts[trace::Kind::Start][std::to_string(round)], threadCount);
    }
    EXPECT_EQ(counts[trace::Kind::End][""], threadCount * rounds);
}

} // namespace
} // namespace heddle
