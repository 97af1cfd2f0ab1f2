#include "tests/guest/fixture.h"

#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <latch>

extern "C" void** __cudaRegisterFatBinary(void*);  // NOLINT(bugprone-reserved-identifier)
extern "C" void __cudaUnregisterFatBinary(void**); // NOLINT(bugprone-reserved-identifier)

namespace {

bool isChild = false;

/// Whether a forked child gets through `body` and its exit handlers.
bool childSurvives(const std::function<void()>& body) {
    pid_t child = fork();
    isChild = child == 0;
    if (isChild)
        runAndExit(body);
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

void expectRefusals(CUstream stream) {
    CUdeviceptr address = 0;
    CUlogIterator iterator = 0;
    for (CUresult result : {cuInit(0), cuMemAlloc(&address, 4), cuStreamSynchronize(stream),
                            cuCtxSynchronize(), cuDevicePrimaryCtxRelease(0), cuLogsCurrent(&iterator, 0)})
        CHECK(result == CUDA_ERROR_NOT_INITIALIZED);

    void* pointer = nullptr;
    for (cudaError_t result :
         {cudaMalloc(&pointer, 4), cudaSetDevice(0), cudaDeviceSynchronize(), cudaDeviceReset()})
        CHECK(result == cudaErrorInitializationError);

    CHECK(getOf(cuGetErrorName, CUDA_ERROR_NOT_INITIALIZED) == std::string("CUDA_ERROR_NOT_INITIALIZED"));
    // As a library with kernels does when it is opened and closed.
    static void* image = nullptr;
    __cudaUnregisterFatBinary(__cudaRegisterFatBinary(static_cast<void*>(&image)));
}

TEST(Fork, BeforeInitialisationGivesEachProcessItsOwnDriver) {
    auto scenario = [] {
        CHECK(get(cuDriverGetVersion) != 0 && cuCtxSynchronize() == CUDA_ERROR_NOT_INITIALIZED);
        auto work = [] {
            startCuda();
            CHECK(kernelWorks() && cudaDeviceSynchronize() == cudaSuccess);
        };
        CHECK(childSurvives(work));
        work();
    };
    IN_NEW_PROCESS(scenario, succeeds, "");
}

TEST(Fork, AChildIsRefusedAndItsParentGoesOn) {
    startCuda();
    CHECK(cudaFree(nullptr) == cudaSuccess);
    CUfunction add = loadAdd();
    CUstream stream = newStream();
    uint32_t* words = pinned(sequence(32));
    Gate gate(stream);
    ASSERT_OK(launch(add, {1, 32, 0, stream}, words, 1U));

    EXPECT_TRUE(childSurvives([&] { expectRefusals(stream); }));
    EXPECT_TRUE(childSurvives([] { CHECK(execlp("true", "true", nullptr) == 0); }));

    gate.open();
    ASSERT_OK(cuStreamSynchronize(stream));
    EXPECT_EQ(Words(words, words + 32), sequence(32, 1));
    EXPECT_TRUE(kernelWorks());
}

TEST(Fork, AChildDoesNotWaitForAThreadThatWasInTheErrorLog) {
    startCuda();
    struct Meeting {
        std::latch inside{1}, forked{1};
    } meeting;
    auto stay = [](void* data, CUlogLevel, char*, size_t) {
        static_cast<Meeting*>(data)->inside.count_down();
        static_cast<Meeting*>(data)->forked.wait();
    };
    CUlogsCallbackHandle listener = nullptr;
    ASSERT_OK(cuLogsRegisterCallback(stay, &meeting, &listener));
    std::jthread failing([] { EXPECT_EQ(cuInit(1), CUDA_ERROR_INVALID_VALUE); });

    meeting.inside.wait();
    EXPECT_TRUE(childSurvives([] { expectRefusals(nullptr); }));
    meeting.forked.count_down();
    EXPECT_OK(cuLogsUnregisterCallback(listener));
}

TEST(Fork, ChildrenOfABusyParentNeverHang) {
    startCuda();
    CUfunction add = loadAdd();
    std::jthread busy([&](const std::stop_token& stop) {
        ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
        CUdeviceptr word = upload({0});
        uint32_t rounds = 0;
        for (uint32_t one = 1; !stop.stop_requested(); ++rounds) {
            void* arguments[] = {&word, &one};
            ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
            ASSERT_EQ(cudaLaunchKernel(add, {1}, {1}, arguments, 0, cudaStreamPerThread), cudaSuccess);
            ASSERT_EQ(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
        }
        EXPECT_EQ(download(word, 1), Words{rounds});
    });
    for (int round = 0; round < 30; ++round)
        ASSERT_TRUE(childSurvives([] { expectRefusals(nullptr); }));
}

} // namespace

/// What the parent's other threads held is lost in a child, and is no leak.
extern "C" int __lsan_is_turned_off() { // NOLINT(bugprone-reserved-identifier)
    return isChild;
}
