// Devices, contexts, and the process as a whole.

#include "tests/conformance/runtime/fixture.h"

#include <cuda.h>

#include <fstream>
#include <thread>

extern "C" cudaError_t cudaProfilerStart(), cudaProfilerStop(); // their header is not in every package

namespace runtime {
namespace {

using Device = Test;
using testing::HasSubstr;

CUcontext currentContext() {
    CUcontext context = nullptr;
    cuCtxGetCurrent(&context);
    return context;
}

bool isActive(int ordinal) {
    unsigned flags = 0;
    int active = 0;
    cuDevicePrimaryCtxGetState(ordinal, &flags, &active);
    return active != 0;
}

TEST_F(Device, IsChosenForEachThread) {
    NEEDS_TWO_GPUS();
    must(cudaSetDevice(1));
    std::jthread([] {
        EXPECT_EQ(get(cudaGetDevice), 0);
        EXPECT_EQ(currentContext(), nullptr) << "asking makes no context";
    }).join();
    std::jthread([] {
        std::array order{1, 0};
        must(cudaSetValidDevices(order.data(), 2));
        EXPECT_EQ(get(cudaPointerGetAttributes, upload({1})).device, 1);
    }).join();
    EXPECT_EQ(get(cudaGetDevice), 1);
    EXPECT_REFUSED(cudaSetDevice(-1), cudaErrorInvalidDevice);
    EXPECT_REFUSED(cudaGetDevice(nullptr), cudaErrorInvalidValue);
}

TEST_F(Device, ItsContextStartsWhenItIsNeeded) {
    must(cudaSetDevice(0));
    must(cudaDeviceReset());
    get(cudaGetDeviceProperties, 0);
    EXPECT_FALSE(isActive(0));
    must(cudaFree(nullptr));
    EXPECT_TRUE(isActive(0));

    must(cudaInitDevice(secondDevice(), cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid));
    EXPECT_TRUE(isActive(secondDevice()));
    EXPECT_EQ(get(cudaGetDevice), 0);
    must(cudaSetDevice(secondDevice()));
    EXPECT_EQ(get(cudaGetDeviceFlags), cudaDeviceScheduleYield | cudaDeviceMapHost);
    must(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    EXPECT_EQ(get(cudaGetDeviceFlags) & cudaDeviceScheduleMask, cudaDeviceScheduleBlockingSync);
    EXPECT_REFUSED(cudaSetDeviceFlags(1U << 20), cudaErrorInvalidValue);
}

TEST_F(Device, AContextOfTheDriversIsUsed) {
    must(cudaMemcpyToSymbol(&device::table, Words{9}.data(), 4));
    CUcontext own = nullptr;
    ASSERT_EQ(cuCtxCreate(&own, nullptr, 0, secondDevice()), CUDA_SUCCESS);
    EXPECT_EQ(get(cudaGetDevice), secondDevice());
    void* table = get(cudaGetSymbolAddress, &device::table);
    must(launch(&device::add, {}, table, 5));
    EXPECT_EQ(download(table, 1), Words{6});
    EXPECT_EQ(currentContext(), own);

    ASSERT_EQ(cuCtxDestroy(own), CUDA_SUCCESS);
    EXPECT_EQ(download(get(cudaGetSymbolAddress, &device::table), 1), Words{9});
}

TEST_F(Device, WorksAfterAnotherThreadHasResetIt) {
    upload({1});
    std::jthread([] { must(cudaDeviceReset()); }).join();
    EXPECT_EQ(download(upload({2}), 1), Words{2});
}

TEST_F(Device, WorksInAThreadsDestructors) {
    struct Late {
        Late() = default;
        Late(const Late&) = delete;
        Late& operator=(const Late&) = delete;
        ~Late() { EXPECT_DONE(cudaFree(memory)); }
        void* memory = nullptr;
    };
    std::jthread([] {
        thread_local Late late;
        late.memory = upload({1});
    }).join();
}

TEST_F(Device, KeepsItsLimitsAndPreferences) {
    must(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    EXPECT_EQ(get(cudaDeviceGetLimit, cudaLimitMallocHeapSize), 16 << 20);
    must(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
    EXPECT_EQ(get(cudaDeviceGetCacheConfig), cudaFuncCachePreferShared);
    must(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeFourByte));
    EXPECT_EQ(get(cudaDeviceGetSharedMemConfig), cudaSharedMemBankSizeFourByte);
    EXPECT_GE(get(cudaDeviceGetTexture1DLinearMaxWidth, &oneFloat, 0), 1 << 27);
    EXPECT_DONE(cudaCtxResetPersistingL2Cache());
    EXPECT_DONE(cudaProfilerStart());
    EXPECT_DONE(cudaProfilerStop());
}

TEST_F(Device, IsFoundByItsPlaceOnTheBus) {
    std::array<char, 32> place{};
    must(cudaDeviceGetPCIBusId(place.data(), place.size(), secondDevice()));
    EXPECT_EQ(get(cudaDeviceGetByPCIBusId, place.data()), secondDevice());
}

TEST_F(Device, ReachesAPeer) {
    NEEDS_TWO_GPUS();
    must(cudaSetDevice(1));
    uint32_t* theirs = upload({1});
    must(cudaSetDevice(0));
    ASSERT_EQ(get(cudaDeviceCanAccessPeer, 0, 1), 1);
    EXPECT_EQ(get(cudaDeviceGetP2PAttribute, cudaDevP2PAttrAccessSupported, 0, 1), 1);
    must(cudaDeviceEnablePeerAccess(1, 0));
    EXPECT_REFUSED(cudaDeviceEnablePeerAccess(1, 0), cudaErrorPeerAccessAlreadyEnabled);
    must(launch(&device::add, {}, theirs, 1));
    must(cudaDeviceSynchronize());
    EXPECT_EQ(download(theirs, 1), Words{2});
    must(cudaDeviceDisablePeerAccess(1));
    EXPECT_REFUSED(cudaDeviceDisablePeerAccess(1), cudaErrorPeerAccessNotEnabled);
}

TEST_F(Device, TellsItsAtomicsAsTheDriverDoes) {
    cudaAtomicOperation operation = cudaAtomicOperationIntegerAdd;
    CUatomicOperation same = CU_ATOMIC_OPERATION_INTEGER_ADD;
    unsigned expected = 0;
    get(cudaGetDeviceCount);
    ASSERT_EQ(cuDeviceGetHostAtomicCapabilities(&expected, &same, 1, 0), CUDA_SUCCESS);
    EXPECT_EQ(get(cudaDeviceGetHostAtomicCapabilities, &operation, 1, 0), expected);
}

TEST_F(Device, TellsItsAtomicsOnAPeerAsTheDriverDoes) {
    NEEDS_TWO_GPUS();
    cudaAtomicOperation operation = cudaAtomicOperationIntegerAdd;
    CUatomicOperation same = CU_ATOMIC_OPERATION_INTEGER_ADD;
    unsigned expected = 0;
    get(cudaGetDeviceCount);
    ASSERT_EQ(cuDeviceGetP2PAtomicCapabilities(&expected, &same, 1, 0, 1), CUDA_SUCCESS);
    EXPECT_EQ(get(cudaDeviceGetP2PAtomicCapabilities, &operation, 1, 0, 1), expected);
}

TEST_F(Device, TakesAndDropsANotification) {
    cudaAsyncCallbackHandle_t handle = nullptr;
    must(cudaDeviceRegisterAsyncNotification(0, [](auto*, void*, auto) {}, nullptr, &handle));
    EXPECT_DONE(cudaDeviceUnregisterAsyncNotification(0, handle));
}

TEST_F(Device, TheDriversFunctionsAreFoundByVersion) {
    cudaDriverEntryPointQueryResult status{};
    void* function = nullptr;
    must(cudaGetDriverEntryPoint("cuMemAlloc", &function, cudaEnableDefault, &status));
    EXPECT_EQ(function, reinterpret_cast<void*>(cuMemAlloc));
    must(cudaGetDriverEntryPointByVersion("cuMemAllocAsync", &function, 11000, cudaEnableDefault, &status));
    EXPECT_EQ(function, nullptr);
    EXPECT_EQ(status, cudaDriverEntryPointVersionNotSufficent);

    const void* table = nullptr;
    cudaUUID_t unknown{};
    EXPECT_NE(cudaGetExportTable(&table, &unknown), cudaSuccess);
    cudaGetLastError();
}

TEST_F(Device, TheLogHoldsTheDriversErrors) {
    int calls = 0;
    cudaLogsCallbackHandle handle = nullptr;
    must(cudaLogsRegisterCallback([](void* data, cudaLogLevel, char*, size_t) { ++*static_cast<int*>(data); },
                                  &calls, &handle));
    must(cudaFree(nullptr));
    cudaLogIterator start = get(cudaLogsCurrent, 0);
    calls = 0;
    EXPECT_REFUSED(cudaFree(&calls), cudaErrorInvalidValue);
    must(cudaLogsUnregisterCallback(handle));
    EXPECT_GE(calls, 1);

    std::string text(4096, '\0');
    size_t bytes = text.size();
    cudaLogIterator place = start;
    must(cudaLogsDumpToMemory(&place, text.data(), &bytes, 0));
    EXPECT_THAT(text, HasSubstr("cuMemFree"));
    std::string path = testing::TempDir() + "runtime-log" + std::to_string(getpid());
    must(cudaLogsDumpToFile(&start, path.c_str(), 0));
    std::getline(std::ifstream(path), text, '\0');
    EXPECT_THAT(text, HasSubstr("cuMemFree"));
    std::remove(path.c_str());
}

} // namespace
} // namespace runtime
