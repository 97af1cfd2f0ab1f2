// Handles of what has ended, or of another kind of object. CUDA leaves their use undefined, and Heddle
// refuses them.

#include "tests/conformance/arrays.h"
#include "tests/conformance/graph_fixture.h"
#include "tests/conformance/memory_fixture.h"

namespace {

constexpr CUresult badHandle = CUDA_ERROR_INVALID_HANDLE, badValue = CUDA_ERROR_INVALID_VALUE;

class StaleHandles : public InContext {
protected:
    void SetUp() override {
        InContext::SetUp();
        HEDDLES_OWN("it refuses stale handles");
    }
};

TEST_F(StaleHandles, OfAContextAndAllThatItOwned) {
    CUcontext second = newContext();
    CUstream stream = newStream();
    CUevent event = newEvent();
    CUmodule module = loadModule(addKernel);
    CUfunction function = functionOf(module, "add");
    CUarray array = arrayOf(Words(4), 4);
    CUgraph graph = newGraph();
    add(graph, filling(upload({0}), 1));
    CUgraphExec executable = instantiate(graph);
    ASSERT_OK(cuCtxDestroy(second));

    EXPECT_EQ(cuStreamQuery(stream), badHandle);
    EXPECT_EQ(cuEventQuery(event), badHandle);
    EXPECT_EQ(cuFuncLoad(function), badHandle);
    EXPECT_EQ(cuModuleUnload(module), badHandle);
    EXPECT_THAT(cuArrayDestroy(array), testing::AnyOf(badHandle, CUDA_ERROR_CONTEXT_IS_DESTROYED));
    EXPECT_NE(cuGraphLaunch(executable, nullptr), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxPushCurrent(second), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuCtxDestroy(second), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(StaleHandles, OfStreamsAndEvents) {
    CUstream stream = newStream();
    ASSERT_OK(cuStreamDestroy(stream));
    newStream();
    EXPECT_EQ(cuStreamSynchronize(stream), badHandle);
    EXPECT_EQ(cuStreamDestroy(stream), badHandle);

    CUevent event = newEvent();
    ASSERT_OK(cuEventDestroy(event));
    EXPECT_EQ(cuEventDestroy(event), badHandle);
}

TEST_F(StaleHandles, OfCode) {
    CUmodule module = loadModule(addKernel);
    CUfunction function = functionOf(module, "add");
    ASSERT_OK(cuModuleUnload(module));
    EXPECT_EQ(launch(function, {}, upload({0}), 1), badHandle);
    EXPECT_EQ(cuModuleUnload(module), badHandle);

    CUlibrary library =
        get(cuLibraryLoadData, ptx(addKernel).c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    CUkernel kernel = get(cuLibraryGetKernel, library, "add");
    function = get(cuKernelGetFunction, kernel);
    ASSERT_OK(cuLibraryUnload(library));
    EXPECT_EQ(cuFuncLoad(function), badHandle);
    EXPECT_EQ(cuKernelGetFunction(&function, kernel), badHandle);
    EXPECT_EQ(cuLibraryUnload(library), badHandle);

    CUlinkState link = nullptr;
    ASSERT_OK(cuLinkCreate(0, nullptr, nullptr, &link));
    ASSERT_OK(cuLinkDestroy(link));
    EXPECT_EQ(cuLinkDestroy(link), badHandle);
}

TEST_F(StaleHandles, OfCallbacks) {
    CUasyncCallbackHandle notification = nullptr;
    ASSERT_OK(cuDeviceRegisterAsyncNotification(0, [](auto*, void*, auto) {}, nullptr, &notification));
    ASSERT_OK(cuDeviceUnregisterAsyncNotification(0, notification));
    EXPECT_EQ(cuDeviceUnregisterAsyncNotification(0, notification), badValue);

    CUlogsCallbackHandle listener = nullptr;
    ASSERT_OK(cuLogsRegisterCallback([](void*, CUlogLevel, char*, size_t) {}, nullptr, &listener));
    ASSERT_OK(cuLogsUnregisterCallback(listener));
    EXPECT_EQ(cuLogsUnregisterCallback(listener), badValue);
}

TEST_F(StaleHandles, OfGraphs) {
    CUgraph graph = newGraph();
    CUgraphNode node = add(graph, filling(upload({0}), 1));
    CUgraphExec executable = instantiate(graph);
    ASSERT_OK(cuGraphDestroy(graph));
    EXPECT_EQ(cuGraphDestroyNode(node), badValue);
    EXPECT_EQ(cuGraphDestroy(graph), badValue);

    Gate gate(nullptr);
    ASSERT_OK(cuGraphLaunch(executable, nullptr));
    ASSERT_OK(cuGraphExecDestroy(executable));
    EXPECT_EQ(cuGraphLaunch(executable, nullptr), badValue) << "though its launch still needs it";
}

TEST_F(StaleHandles, OfArrays) {
    CUDA_ARRAY3D_DESCRIPTOR shape{4, 0, 0, CU_AD_FORMAT_FLOAT, 1};
    CUarray array = newArray(shape);
    ASSERT_OK(cuArrayDestroy(array));
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    CUDA_ARRAY_DESCRIPTOR description{};
    EXPECT_EQ(cuArrayGetDescriptor(&description, array), badHandle);
    EXPECT_EQ(cuArrayDestroy(array), badHandle);

    CUmipmappedArray mipmap = get(cuMipmappedArrayCreate, &shape, 2);
    CUarray level = get(cuMipmappedArrayGetLevel, mipmap, 1);
    ASSERT_OK(cuMipmappedArrayDestroy(mipmap));
    EXPECT_EQ(cuMipmappedArrayGetLevel(&array, mipmap, 0), badHandle);
    EXPECT_EQ(cuArray3DGetDescriptor(&shape, level), badHandle);
}

TEST_F(StaleHandles, OfTextureReferences) {
    CUtexref reference = get(cuTexRefCreate);
    ASSERT_OK(cuTexRefDestroy(reference));
    EXPECT_EQ(cuTexRefSetFlags(reference, 0), badValue);

    CUmodule module = loadModule(".global .texref image;");
    reference = get(cuModuleGetTexRef, module, "image");
    ASSERT_OK(cuModuleUnload(module));
    EXPECT_EQ(cuTexRefSetFlags(reference, 0), badValue);
}

TEST_F(StaleHandles, OfMemoryThatLivesOn) {
    CUmemoryPool pool = newPool();
    CUdeviceptr address = get(cuMemAllocFromPoolAsync, 4, pool, nullptr);
    ASSERT_OK(cuMemPoolDestroy(pool));
    EXPECT_EQ(cuMemPoolTrimTo(pool, 0), badValue);
    EXPECT_OK(cuMemFree(address));

    Handle handle = create(granule());
    address = get(cuMemAddressReserve, granule(), 0, 0, 0);
    ASSERT_OK(cuMemMap(address, granule(), 0, handle, 0));
    ASSERT_OK(cuMemRelease(handle));
    EXPECT_EQ(cuMemRelease(handle), badValue);
    ASSERT_OK(cuMemUnmap(address, granule()));
    EXPECT_EQ(cuMemMap(address, granule(), 0, handle, 0), badValue);
    EXPECT_OK(cuMemAddressFree(address, granule()));
}

TEST_F(StaleHandles, OfAnotherKind) {
    CUstream stream = newStream();
    EXPECT_EQ(cuCtxSetCurrent(reinterpret_cast<CUcontext>(stream)), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(get(cuCtxGetCurrent), context);
    EXPECT_EQ(cuMemPoolDestroy(reinterpret_cast<CUmemoryPool>(stream)), badValue);
    EXPECT_EQ(cuStreamQuery(reinterpret_cast<CUstream>(newEvent())), badHandle);
    EXPECT_EQ(cuStreamQuery(reinterpret_cast<CUstream>(&stream)), badHandle);

    auto* semaphore = reinterpret_cast<CUexternalSemaphore>(newEvent());
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal{};
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait{};
    EXPECT_EQ(cuSignalExternalSemaphoresAsync(&semaphore, &signal, 1, nullptr), badHandle);
    EXPECT_EQ(cuWaitExternalSemaphoresAsync(&semaphore, &wait, 1, nullptr), badHandle);
    EXPECT_EQ(cuDestroyExternalSemaphore(semaphore), badHandle);
}

} // namespace
