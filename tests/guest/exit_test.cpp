#include "tests/guest/fixture.h"

#include <cuda_runtime_api.h>
#include <unistd.h>

namespace {

const testing::ExitedWithCode exitsWith7(7); // NOLINT(bugprone-throwing-static-initialization)

TEST(Exit, LetsWorkInFlightFinish) {
    auto scenario = [] {
        startCuda();
        CUfunction add = loadAdd();
        CUstream stream = newStream();
        uint32_t* word = pinned({0});
        must(cuLaunchHostFunc(stream, [](void*) { usleep(50'000); }, nullptr));
        for (int round = 0; round < 10; ++round)
            must(launch(add, {.stream = stream}, word, 1U));
        auto tell = [](void* sum) { std::fprintf(stderr, "the sum is %u", *static_cast<uint32_t*>(sum)); };
        must(cuLaunchHostFunc(stream, tell, word));
    };
    IN_NEW_PROCESS(scenario, succeeds, "the sum is 10");
}

TEST(Exit, AbandonsAnEndlessKernelAndWhoeverWaitsForIt) {
    auto scenario = [] {
        std::atexit([] {
            CHECK(cuDevicePrimaryCtxRelease(0) == CUDA_ERROR_DEINITIALIZED);
            CHECK(cudaDeviceSynchronize() == cudaErrorCudartUnloading);
            std::fputs("the host's handler ran", stderr);
        });
        startCuda();
        std::thread(cuStreamSynchronize, startEndlessKernel()).detach();
        std::exit(7);
    };
    IN_NEW_PROCESS(scenario, exitsWith7, "the host's handler ran");
}

TEST(Exit, MayComeWhileOtherThreadsWork) {
    auto scenario = [] {
        startCuda();
        static std::atomic<int> rounds = 0;
        auto work = [context = get(cuCtxGetCurrent), add = loadAdd(), word = upload({0})] {
            for (cuCtxSetCurrent(context);; ++rounds)
                for (CUresult result : {launch(add, {}, word, 1U), cuCtxSynchronize()})
                    CHECK(result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED);
        };
        for (int thread = 0; thread < 3; ++thread)
            std::thread(work).detach();
        while (rounds < 30)
            usleep(1000);
    };
    IN_NEW_PROCESS(scenario, succeeds, "");
}

TEST(Exit, MayComeFromAHostFunction) {
    auto scenario = [] {
        startCuda();
        must(cuLaunchHostFunc(nullptr, [](void*) { std::exit(7); }, nullptr));
        must(cuCtxSynchronize());
    };
    IN_NEW_PROCESS(scenario, exitsWith7, "");
}

/// Uses both APIs as it ends.
struct LastUser {
    const char* name;

    ~LastUser() {
        CHECK(cudaSetDevice(0) == cudaSuccess && kernelWorks());
        std::fprintf(stderr, "%s;", name);
    }
};

TEST(Exit, ServesHandlersAndDestructorsThatCameAfterInitialisation) {
    auto scenario = [] {
        startCuda();
        CHECK(kernelWorks());
        static LastUser ofProcess{"static"};
        std::atexit([] { LastUser ofHandler{"handler"}; });
        thread_local LastUser ofMainThread{"main thread"};
        std::thread([] { thread_local LastUser ofThread{"thread"}; }).join();
    };
    IN_NEW_PROCESS(scenario, succeeds, "^thread;main thread;handler;static;$");
}

TEST(Exit, AnswersHandlersThatCameBeforeInitialisation) {
    auto scenario = [] {
        static void* memory = nullptr;
        std::atexit([] {
            CHECK(cudaMemset(memory, 0, 4) == (onCpuDevice() ? cudaSuccess : cudaErrorCudartUnloading));
            CHECK(cudaFree(memory) == (onCpuDevice() ? cudaSuccess : cudaErrorCudartUnloading));
            std::fputs("answered", stderr);
        });
        CHECK(cudaMalloc(&memory, 4) == cudaSuccess);
    };
    IN_NEW_PROCESS(scenario, succeeds, "answered");
}

} // namespace
