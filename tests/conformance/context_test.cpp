#include "tests/conformance/fixture.h"

#include <cudaTypedefs.h>

namespace {

using Context = InContext;

struct PrimaryState {
    unsigned flags = 0;
    int active = 0;
};

PrimaryState primaryState() {
    PrimaryState state;
    must(cuDevicePrimaryCtxGetState(0, &state.flags, &state.active));
    return state;
}

bool isAllocated(CUdeviceptr address) {
    unsigned type = 0;
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS;
}

TEST_F(Context, BecomesCurrentWhenCreatedAndIsPoppedWhenDestroyed) {
    CUcontext second = newContext();
    EXPECT_EQ(get(cuCtxGetCurrent), second);
    EXPECT_NE(getOf(cuCtxGetId, second), getOf(cuCtxGetId, context));
    EXPECT_EQ(getOf(cuCtxGetId, nullptr), getOf(cuCtxGetId, second));
    ASSERT_OK(cuCtxDestroy(second));
    EXPECT_EQ(get(cuCtxGetCurrent), context);
    EXPECT_EQ(get(cuCtxGetDevice), 0);
    EXPECT_EQ(get(cuCtxGetDevice_v2, context), 0);
    EXPECT_GE(getOf(cuCtxGetApiVersion, context), 3020);
}

TEST_F(Context, IsCreatedByOlderRevisionsToo) {
    auto revision = [](int version) {
        void* address = nullptr;
        must(cuGetProcAddress("cuCtxCreate", &address, version, 0, nullptr));
        return address;
    };
    CUcontext second = get(reinterpret_cast<PFN_cuCtxCreate_v3020>(revision(3020)), CU_CTX_SCHED_SPIN, 0);
    EXPECT_EQ(get(cuCtxGetFlags) & CU_CTX_SCHED_MASK, CU_CTX_SCHED_SPIN);
    CUcontext third =
        get(reinterpret_cast<PFN_cuCtxCreate_v11040>(revision(11040)), nullptr, 0, CU_CTX_SCHED_YIELD, 0);
    EXPECT_EQ(get(cuCtxGetFlags) & CU_CTX_SCHED_MASK, CU_CTX_SCHED_YIELD);
    EXPECT_OK(cuCtxDestroy(third));
    EXPECT_OK(cuCtxDestroy(second));
}

TEST_F(Context, PopsIntoNullButNotFromAnEmptyStack) {
    ASSERT_OK(cuCtxPushCurrent(context));
    EXPECT_EQ(get(cuCtxPopCurrent), context);
    EXPECT_OK(cuCtxPopCurrent(nullptr));
    CUcontext popped = nullptr;
    EXPECT_EQ(cuCtxPopCurrent(&popped), CUDA_ERROR_INVALID_CONTEXT);

    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(Context, IsReplacedOrPoppedBySetting) {
    CUcontext second = newContext();
    ASSERT_OK(cuCtxSetCurrent(context));
    EXPECT_EQ(get(cuCtxPopCurrent), context);
    EXPECT_EQ(get(cuCtxGetCurrent), context);
    ASSERT_OK(cuCtxSetCurrent(nullptr));
    EXPECT_EQ(get(cuCtxGetCurrent), nullptr);
    EXPECT_OK(cuCtxSetCurrent(nullptr));
    EXPECT_OK(cuCtxDestroy(second));
}

TEST_F(Context, IsCurrentPerThreadAndStaysSoWhenAnotherThreadDestroysIt) {
    CUcontext second = newContext();
    std::thread([&] {
        EXPECT_EQ(get(cuCtxGetCurrent), nullptr);
        EXPECT_OK(cuCtxDestroy(second));
    }).join();
    EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    EXPECT_EQ(get(cuCtxPopCurrent), second);
}

TEST_F(Context, TakesItsMemoryWithIt) {
    CUdeviceptr kept = upload({1});
    CUcontext second = newContext();
    CUdeviceptr memory = upload({2});
    uint32_t* hostMemory = pinned({3});
    ASSERT_OK(cuCtxDestroy(second));

    EXPECT_FALSE(isAllocated(memory));
    EXPECT_FALSE(isAllocated(addressOf(hostMemory)));
    EXPECT_EQ(download(kept, 1), Words{1});
}

TEST_F(Context, LivesUntilItsLastUserDetaches) {
    CUcontext second = newContext();
    CUdeviceptr memory = upload({1});
    CUcontext attached = nullptr;
    EXPECT_EQ(cuCtxAttach(&attached, 1), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(get(cuCtxAttach, 0), second);
    EXPECT_EQ(cuCtxDetach(context), CUDA_ERROR_INVALID_CONTEXT);

    ASSERT_OK(cuCtxDetach(second));
    EXPECT_EQ(download(memory, 1), Words{1});
    ASSERT_OK(cuCtxDetach(second));
    EXPECT_FALSE(isAllocated(memory));
    EXPECT_EQ(get(cuCtxGetCurrent), context);
}

TEST_F(Context, HasTheWholeDeviceUnlessAffinityIsSupported) {
    constexpr auto type = CU_EXEC_AFFINITY_TYPE_SM_COUNT;
    EXPECT_EQ(get(cuCtxGetExecAffinity, type).param.smCount.val,
              deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    CUexecAffinityParam affinity{type, {.smCount = {1}}};
    EXPECT_EQ(cuCtxGetExecAffinity(&affinity, CU_EXEC_AFFINITY_TYPE_MAX), CUDA_ERROR_INVALID_VALUE);

    CUctxCreateParams parameters{&affinity, 1};
    CUcontext limited = nullptr;
    if (get(cuDeviceGetExecAffinitySupport, type, 0) != 0)
        EXPECT_OK(cuCtxDestroy(get(cuCtxCreate, &parameters, 0, 0)));
    else
        EXPECT_EQ(cuCtxCreate(&limited, &parameters, 0, 0), CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
}

TEST_F(Context, SetsAsideNoMoreCacheThanTheDeviceAllows) {
    ASSERT_OK(cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 4096));
    EXPECT_LE(get(cuCtxGetLimit, CU_LIMIT_PERSISTING_L2_CACHE_SIZE),
              deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE));
    EXPECT_OK(cuCtxResetPersistingL2Cache());
    ASSERT_OK(cuCtxPopCurrent(nullptr));
    EXPECT_EQ(cuCtxResetPersistingL2Cache(), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(Context, RefusesBadArguments) {
    CUcontext created = nullptr;
    EXPECT_EQ(cuCtxCreate(&created, nullptr, 0x1000, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuCtxCreate(&created, nullptr, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD, 0),
              CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuCtxCreate(&created, nullptr, 0, 99), CUDA_ERROR_INVALID_DEVICE);
    EXPECT_EQ(cuCtxDestroy(nullptr), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(get(cuCtxGetCurrent), context);
}

TEST_F(Context, SynchronisesAllItsStreams) {
    for (bool byHandle : {false, true}) {
        CUstream stream = newStream(CU_STREAM_NON_BLOCKING);
        Gate gate(stream);
        gate.openSoon();
        ASSERT_OK(byHandle ? cuCtxSynchronize_v2(context) : cuCtxSynchronize());
        EXPECT_OK(cuStreamQuery(stream));
    }
}

TEST_F(Context, KeepsItsFlagsLimitsAndHints) {
    ASSERT_OK(cuCtxSetFlags(CU_CTX_SCHED_BLOCKING_SYNC));
    EXPECT_EQ(get(cuCtxGetFlags) & CU_CTX_SCHED_MASK, CU_CTX_SCHED_BLOCKING_SYNC);

    EXPECT_EQ(get(cuCtxGetLimit, CU_LIMIT_STACK_SIZE), 1024);
    EXPECT_EQ(get(cuCtxGetLimit, CU_LIMIT_MALLOC_HEAP_SIZE), 8 << 20);
    EXPECT_EQ(get(cuCtxGetLimit, CU_LIMIT_CIG_ENABLED), 0);
    ASSERT_OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
    EXPECT_NE(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, size_t{1} << 40), CUDA_SUCCESS);
    EXPECT_EQ(get(cuCtxGetLimit, CU_LIMIT_STACK_SIZE), 4096);
    EXPECT_EQ(cuCtxSetLimit(CU_LIMIT_MAX, 1), CUDA_ERROR_INVALID_VALUE);

    ASSERT_OK(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
    EXPECT_EQ(get(cuCtxGetCacheConfig), CU_FUNC_CACHE_PREFER_L1);
    ASSERT_OK(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
    EXPECT_EQ(get(cuCtxGetSharedMemConfig), CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
}

TEST_F(Context, PrimaryLivesFromTheFirstRetainToTheLastRelease) {
    ASSERT_OK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
    EXPECT_FALSE(primaryState().active);
    CUcontext primary = get(cuDevicePrimaryCtxRetain, 0);
    EXPECT_EQ(get(cuDevicePrimaryCtxRetain, 0), primary);
    EXPECT_EQ(get(cuCtxGetCurrent), context);
    EXPECT_EQ(primaryState().flags & CU_CTX_SCHED_MASK, CU_CTX_SCHED_YIELD);
    EXPECT_EQ(cuCtxDestroy(primary), CUDA_ERROR_INVALID_CONTEXT);

    ASSERT_OK(cuCtxPushCurrent(primary));
    CUdeviceptr memory = upload({1});
    ASSERT_OK(cuCtxPopCurrent(nullptr));
    ASSERT_OK(cuDevicePrimaryCtxRelease(0));
    EXPECT_TRUE(primaryState().active && isAllocated(memory));
    ASSERT_OK(cuDevicePrimaryCtxRelease(0));
    EXPECT_FALSE(primaryState().active || isAllocated(memory));
    EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(Context, PrimaryStartsAfreshAfterAReset) {
    CUcontext primary = get(cuDevicePrimaryCtxRetain, 0);
    ASSERT_OK(cuCtxPushCurrent(primary));
    CUdeviceptr memory = upload({1});
    ASSERT_OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
    ASSERT_OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));

    ASSERT_OK(cuDevicePrimaryCtxReset(0));
    EXPECT_FALSE(primaryState().active || isAllocated(memory));
    EXPECT_EQ(cuMemAlloc(&memory, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);

    EXPECT_EQ(get(cuDevicePrimaryCtxRetain, 0), primary);
    EXPECT_EQ(get(cuCtxGetLimit, CU_LIMIT_STACK_SIZE), 1024);
    memory = upload({1});
    ASSERT_OK(cuMemsetD32Async(memory, 7, 1, CU_STREAM_PER_THREAD));
    EXPECT_EQ(download(memory, 1), Words{7});

    EXPECT_OK(cuCtxPopCurrent(nullptr));
    EXPECT_OK(cuDevicePrimaryCtxRelease(0));
    EXPECT_OK(cuDevicePrimaryCtxRelease(0));
}

TEST_F(Context, KeepsAKernelsFaultToItselfForGood) {
    CUcontext doomed = newContext();
    CUfunction trap = functionOf(loadModule(".visible .entry stop() { trap; }"), "stop");
    ASSERT_OK(cuFuncLoad(trap));
    CUdeviceptr memory = upload({1});
    CUevent event = newEvent();

    bool hostFunctionRan = false;
    CUresult callbackStatus = CUDA_SUCCESS;
    Gate gate(nullptr);
    ASSERT_OK(launch(trap, {}));
    ASSERT_OK(
        cuLaunchHostFunc(nullptr, [](void* ran) { *static_cast<bool*>(ran) = true; }, &hostFunctionRan));
    auto keepStatus = [](CUstream, CUresult status, void* kept) { *static_cast<CUresult*>(kept) = status; };
    ASSERT_OK(cuStreamAddCallback(nullptr, keepStatus, &callbackStatus, 0));
    gate.open();

    CUresult fault = cuCtxSynchronize();
    EXPECT_THAT(fault, testing::AnyOf(CUDA_ERROR_LAUNCH_FAILED, CUDA_ERROR_ILLEGAL_INSTRUCTION));
    EXPECT_FALSE(hostFunctionRan);
    EXPECT_EQ(callbackStatus, fault);
    EXPECT_EQ(cuCtxSynchronize(), fault);
    EXPECT_EQ(cuStreamQuery(nullptr), fault);
    EXPECT_EQ(cuEventSynchronize(event), fault);
    EXPECT_EQ(cuMemFree(memory), fault);
    EXPECT_EQ(launch(trap, {}), fault);

    ASSERT_OK(cuCtxDestroy(doomed));
    EXPECT_EQ(download(upload({5}), 1), Words{5});
}

} // namespace
