// These tests need two devices.

#include "tests/conformance/memory_fixture.h"

namespace {

class Peers : public InContext {
protected:
    void SetUp() override {
        InContext::SetUp();
        NEEDS(get(cuDeviceGetCount) >= 2, "two GPUs");
        peer = newContext(1);
        remote = upload(sequence(64));
        must(cuCtxPopCurrent(nullptr));
    }

    void TearDown() override {
        if (peer)
            must(cuCtxDestroy(peer));
        InContext::TearDown();
    }

    CUcontext peer = nullptr;
    CUdeviceptr remote = 0;
};

TEST_F(Peers, AreToldApart) {
    EXPECT_THAT(get(cuDeviceGetUuid, 0).bytes,
                testing::Not(testing::ElementsAreArray(get(cuDeviceGetUuid, 1).bytes)));
    std::array<char, 32> id{};
    ASSERT_OK(cuDeviceGetPCIBusId(id.data(), id.size(), 1));
    EXPECT_EQ(get(cuDeviceGetByPCIBusId, id.data()), 1);
    int ordinal = 0;
    ASSERT_OK(cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, remote));
    EXPECT_EQ(ordinal, 1);
}

TEST_F(Peers, APopRestoresTheEarlierDevice) {
    ASSERT_OK(cuCtxPushCurrent(peer));
    EXPECT_EQ(get(cuCtxGetDevice), 1);
    EXPECT_EQ(getOf(cuStreamGetDevice, nullptr), 1);
    ASSERT_OK(cuCtxPopCurrent(nullptr));
    EXPECT_EQ(get(cuCtxGetDevice), 0);
}

TEST_F(Peers, CopyWithoutPeerAccess) {
    CUdeviceptr local = upload(Words(64));
    ASSERT_OK(cuMemcpyPeerAsync(local, context, remote + 4, peer, 63 * 4, newStream()));
    EXPECT_EQ(download(local, 63), sequence(63, 1));
    ASSERT_OK(cuMemcpy(remote, local, 63 * 4));
    EXPECT_EQ(download(remote, 63), sequence(63, 1));
    EXPECT_EQ(cuMemcpyPeer(local, context, remote, nullptr, 4), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(Peers, ASynchronousCopyFollowsTheWorkOfBoth) {
    CUdeviceptr local = upload({0});
    ASSERT_OK(cuCtxPushCurrent(peer));
    Gate gate(nullptr);
    ASSERT_OK(cuMemsetD32(remote, 9, 1));
    ASSERT_OK(cuCtxPopCurrent(nullptr));
    gate.openSoon();
    ASSERT_OK(cuMemcpyPeer(local, context, remote, peer, 4));
    EXPECT_EQ(download(local, 1), Words{9});
}

TEST_F(Peers, WaitForEachOthersEvents) {
    uint32_t* word = pinned({0});
    ASSERT_OK(cuCtxPushCurrent(peer));
    CUevent event = newEvent();
    Gate gate(nullptr);
    ASSERT_OK(cuMemsetD32(remote, 9, 1));
    ASSERT_OK(cuEventRecord(event, nullptr));
    ASSERT_OK(cuCtxPopCurrent(nullptr));

    ASSERT_OK(cuStreamWaitEvent(nullptr, event, 0));
    ASSERT_OK(cuMemcpyDtoHAsync(word, remote, 4, nullptr));
    gate.openSoon();
    ASSERT_OK(cuStreamSynchronize(nullptr));
    EXPECT_EQ(*word, 9);
}

TEST_F(Peers, LetKernelsInOnceAccessIsEnabled) {
    EXPECT_EQ(get(cuDeviceCanAccessPeer, 0, 0), 0);
    ASSERT_EQ(get(cuDeviceCanAccessPeer, 0, 1), 1);
    EXPECT_EQ(get(cuDeviceGetP2PAttribute, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 1), 1);
    EXPECT_EQ(cuCtxEnablePeerAccess(context, 0), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuCtxEnablePeerAccess(peer, 1), CUDA_ERROR_INVALID_VALUE);

    ASSERT_OK(cuCtxEnablePeerAccess(peer, 0));
    EXPECT_EQ(cuCtxEnablePeerAccess(peer, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    ASSERT_OK(launch(loadAdd(), {.threads = 64}, remote, 100));
    EXPECT_EQ(download(remote, 64), sequence(64, 100));

    ASSERT_OK(cuCtxDisablePeerAccess(peer));
    EXPECT_EQ(cuCtxDisablePeerAccess(peer), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
}

TEST_F(Peers, ListTheAtomicOperationsBetweenThem) {
    CUatomicOperation operation = CU_ATOMIC_OPERATION_INTEGER_ADD;
    bool native =
        get(cuDeviceGetP2PAttribute, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, 0, 1) != 0 ||
        get(cuDeviceGetP2PAttribute, CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED, 0, 1) != 0;
    unsigned forms = get(cuDeviceGetP2PAtomicCapabilities, &operation, 1, 0, 1);
    EXPECT_EQ((forms & CU_ATOMIC_CAPABILITY_SCALAR_32) != 0, native);
    EXPECT_EQ(cuDeviceGetP2PAtomicCapabilities(&forms, &operation, 1, 1, 1), CUDA_ERROR_INVALID_DEVICE);
}

TEST_F(Peers, UseEachOthersMappingsOnceAllowed) {
    Handle handle = create(granule(), memoryAt(device1));
    Mapped mapped(handle, granule(), device1);
    ASSERT_OK(cuMemRelease(handle));
    EXPECT_EQ(attributeOf<int>(mapped.start, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL), 1);
    EXPECT_EQ(get(cuMemGetAccess, &device0, mapped.start), noAccess);

    CUdeviceptr local = upload(sequence(64, 1));
    ASSERT_OK(cuMemcpy(mapped.start, local, 4 * 64)); // copies need only the owner's access
    ASSERT_OK(cuMemcpy(local, mapped.start + 4, 4 * 63));
    EXPECT_EQ(download(local, 63), sequence(63, 2));
    EXPECT_EQ(download(mapped.start, 64), sequence(64, 1));

    ASSERT_OK(allow(mapped.start, granule(), readWrite, device0));
    ASSERT_OK(launch(loadAdd(), {.threads = 64}, mapped.start, 100));
    EXPECT_EQ(download(mapped.start, 64), sequence(64, 101));
}

TEST_F(Peers, CopyBetweenMappingsAndOtherMemoryWithoutAccess) {
    std::array handles{create(granule()), create(granule(), memoryAt(device1)), create(granule())};
    Mapped first(handles[0], granule());
    Mapped second(handles[1], granule(), device1);
    Mapped third(handles[2], granule());
    ASSERT_OK(cuMemcpy(first.start, remote + 4, 4 * 63));
    ASSERT_OK(cuMemcpy(second.start, first.start + 4, 4 * 62));
    ASSERT_OK(cuMemcpy(third.start, second.start + 4, 4 * 61));
    ASSERT_OK(cuMemcpy(remote, third.start + 4, 4 * 60));
    EXPECT_EQ(download(remote, 60), sequence(60, 4));
    for (Handle handle : handles)
        EXPECT_OK(cuMemRelease(handle));
}

TEST_F(Peers, UseEachOthersPoolsOnceAllowed) {
    CUmemoryPool pool = newPool(poolAt(device1));
    EXPECT_EQ(cuDeviceSetMemPool(0, pool), CUDA_ERROR_INVALID_VALUE);
    CUdeviceptr address = get(cuMemAllocFromPoolAsync, 4 * 64, pool, nullptr);
    EXPECT_EQ(attributeOf<int>(address, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL), 1);
    ASSERT_OK(cuMemcpy(address, remote, 4 * 64));

    CUmemAccessDesc access{device0, readWrite};
    EXPECT_EQ(get(cuMemPoolGetAccess, pool, &access.location), noAccess);
    ASSERT_OK(cuMemPoolSetAccess(pool, &access, 1));
    EXPECT_EQ(get(cuMemPoolGetAccess, pool, &access.location), readWrite);
    ASSERT_OK(launch(loadAdd(), {.threads = 64}, address, 100));
    EXPECT_EQ(download(address, 64), sequence(64, 100));
    EXPECT_OK(cuMemFreeAsync(address, nullptr));
    EXPECT_OK(cuMemPoolDestroy(pool));
}

TEST_F(Peers, RunOneLibraryOnEach) {
    CUlibrary library =
        get(cuLibraryLoadData, ptx(addKernel).c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    auto* add = reinterpret_cast<CUfunction>(get(cuLibraryGetKernel, library, "add"));
    CUdeviceptr managed = get(cuMemAllocManaged, 4, CU_MEM_ATTACH_GLOBAL);
    *reinterpret_cast<uint32_t*>(managed) = 1;
    for (CUcontext each : {peer, context}) {
        ASSERT_OK(cuCtxSetCurrent(each));
        ASSERT_OK(launch(add, {}, managed, 10));
        ASSERT_OK(cuCtxSynchronize());
    }
    EXPECT_EQ(*reinterpret_cast<uint32_t*>(managed), 21);
    EXPECT_OK(cuLibraryUnload(library));
}

} // namespace
