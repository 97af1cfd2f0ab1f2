// The CPU device as a guest: kernels' faults stay ours, and the host's signals and modes stay the host's.

#include "cpu_fixture.h"
#include "device/cpu/pages.h"
#include "support/file.h"

#include <sys/mman.h>
#include <xmmintrin.h>

#include <csignal>
#include <set>
#include <thread>

namespace heddle::test {
namespace {

using abi::Fault;
using testing::Each;

Stop store(const Thread& thread) {
    return leaveWith(thread, 1);
}

/// Block 5 writes through `out`. The others poll for ever, or wait at a barrier for a lane that does.
Stop strayAmongPollers(const Thread& thread) {
    if (thread.block() == 5 && thread.step == 1)
        *thread.parameters.out = 1;
    return thread.block() != 5 && thread.inBlock() == 40 ? again : barrier;
}

TEST(CpuFaults, ABadAddressCancelsTheGridAndNoMore) {
    File empty = File::inMemory("empty");
    void* pastTheFile = mmap(nullptr, 4096, PROT_WRITE, MAP_SHARED, empty.descriptor(), 0); // gives SIGBUS
    auto stray = Cpu::kernel<strayAmongPollers>(true);
    Cpu cpu(2);
    for (void* address : {reinterpret_cast<void*>(0x18), pastTheFile, reinterpret_cast<void*>(0x28)}) {
        cpu.queue.launch(stray, {{INT32_MAX, 65535}, {64}}, {static_cast<uint32_t*>(address)});
        cpu.queue->synchronize();
        EXPECT_EQ(cpu.fault(), Fault::IllegalAddress);
        EXPECT_EQ(cpu.queue.status().address, reinterpret_cast<uint64_t>(address));
        EXPECT_EQ(cpu.queue.status().kernelId, Launcher::kernelId);
        EXPECT_THAT(cpu.run<store>({{8}, {64}}), Each(0));

        cpu.queue.status() = {};
        EXPECT_THAT(cpu.run<store>({{8}, {64}}), Each(1));
    }
    munmap(pastTheFile, 4096);
}

Stop storeShared(const Thread& thread) {
    thread.shared[thread.parameters.number / 4] = 1;
    return leave;
}

TEST(CpuFaults, SharedAddressesOutOfRangeFault) {
    for (uint32_t offset : {device::cpu::sharedBytesPerWorker, 0xfffffffcU}) {
        Cpu cpu;
        cpu.run<storeShared>({}, false, offset);
        EXPECT_EQ(cpu.fault(), Fault::IllegalAddress);
    }
}

TEST(CpuFaults, AStackOverflowFaults) {
    Cpu cpu;
    cpu.queue.run(*cpu.device->load(compiled(*cpu.device, "recurse")), {}, 100'000'000);
    EXPECT_EQ(cpu.fault(), Fault::IllegalAddress);
}

Stop trapAmongWaiters(const Thread& thread) {
    if (thread.inGrid() != thread.parameters.number)
        return thread.warp() == 0 ? barrier : again;
    std::atomic_ref(reinterpret_cast<abi::KernelStatus*>(thread.header.status)->fault) = Fault::Trap;
    return leave;
}

TEST(CpuFaults, ATrapEndsBlocksThatWouldWaitForEver) {
    for (auto [polls, trapper] : {std::pair{true, 400U}, {false, 3U}}) {
        Cpu cpu(2);
        auto kernel = Cpu::kernel<trapAmongWaiters>(polls);
        cpu.queue.launch(kernel, {{INT32_MAX}, {polls ? 64U : 32U}}, {.number = trapper});
        cpu.queue->synchronize();
        EXPECT_EQ(cpu.fault(), Fault::Trap);
    }
}

/// Each runs in a new process, in which our handlers are not yet installed.
class CpuSignalsDeathTest : public testing::Test {
protected:
    void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

    static void faultInKernel(const Cpu& cpu) {
        cpu.run<storeShared>({}, false, 0xfffffffc);
        if (cpu.fault() == Fault::IllegalAddress)
            std::fputs("the kernel's fault was caught", stderr);
    }
    static void faultInHost() { *static_cast<volatile std::byte*>(device::cpu::Pages(0, {}).data()) = {}; }
};

TEST_F(CpuSignalsDeathTest, TheHostsOwnFaultsReachItsHandler) {
    auto body = [] {
        std::signal(SIGSEGV, [](int) { _exit(7); });
        Cpu cpu;
        faultInKernel(cpu);
        cpu.queue->call(faultInHost);
    };
    EXPECT_EXIT(body(), testing::ExitedWithCode(7), "caught");
}

TEST_F(CpuSignalsDeathTest, WithoutAHandlerTheyKillTheProcess) {
    EXPECT_EXIT((faultInKernel(Cpu()), faultInHost()), testing::KilledBySignal(SIGSEGV), "caught");
    EXPECT_EXIT((faultInKernel(Cpu()), raise(SIGBUS)), testing::KilledBySignal(SIGBUS), "caught");
}

uint32_t blocksAsynchronousSignals() {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    return sigismember(&mask, SIGINT) && sigismember(&mask, SIGCHLD) && !sigismember(&mask, SIGSEGV);
}

Stop readSignalMask(const Thread& thread) {
    return leaveWith(thread, blocksAsynchronousSignals());
}

TEST(CpuGuest, OurThreadsTakeNoAsynchronousSignals) {
    Cpu cpu;
    uint32_t inCall = 0;
    cpu.queue->call([&] { inCall = blocksAsynchronousSignals(); });
    EXPECT_THAT(cpu.run<readSignalMask>({}), Each(1));
    EXPECT_EQ(inCall, 1);
    EXPECT_EQ(blocksAsynchronousSignals(), 0);
}

Stop readFloatMode(const Thread& thread) {
    return leaveWith(thread, _mm_getcsr() & ~_MM_EXCEPT_MASK);
}

TEST(CpuGuest, KernelsDoNotInheritTheHostsFloatMode) {
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | _MM_FLUSH_ZERO_ON | _MM_ROUND_UP);
    EXPECT_THAT(Cpu().run<readFloatMode>({}), Each(_MM_MASK_MASK | _MM_ROUND_NEAREST));
    _mm_setcsr(before);
}

size_t runningThreads() {
    size_t running = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
        running += File::open(task.path() / "stat").read().find(") R ") != std::string::npos ? 1 : 0;
    return running;
}

TEST(CpuGuest, IdleWorkersSleep) {
    Cpu cpu(3);
    cpu.run<store>({{64}, {64}});
    for (int attempt = 0; attempt < 1000 && runningThreads() > 1; ++attempt)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_EQ(runningThreads(), 1);
}

TEST(CpuGuest, LoadedKernelsAreDistinctAndHoldNoDescriptors) {
    auto descriptors = [] {
        return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
    };
    Cpu cpu;
    abi::CompiledKernel code = compiled(*cpu.device, "number");
    auto before = descriptors();
    std::vector<std::unique_ptr<device::Kernel>> kernels;
    std::set<device::cpu::CpuKernel::Entry> entries;
    for (int i = 0; i < 20; ++i) {
        kernels.push_back(cpu.device->load(code));
        entries.insert(static_cast<device::cpu::CpuKernel&>(*kernels.back()).entry());
    }
    EXPECT_EQ(entries.size(), 20);
    EXPECT_EQ(descriptors(), before);

    kernels.clear();
    EXPECT_THAT(File::open("/proc/self/maps").read(), testing::Not(testing::HasSubstr("heddle-kernel")));
}

} // namespace
} // namespace heddle::test
