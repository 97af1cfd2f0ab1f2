// Memory and events that two real processes share, and memory from other APIs.

#include "tests/conformance/memory_fixture.h"
#include "tests/conformance/partner.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

using namespace std::chrono_literals;

namespace {

using Sharing = InContext;

constexpr unsigned lazily = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
constexpr unsigned interprocess = CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING;

/// Adds 100 to a word with a kernel, and returns what it held.
constexpr auto bump = [](CUdeviceptr address) {
    uint32_t before = download(address, 1)[0];
    must(launch(loadAdd(), {}, address, 100));
    must(cuCtxSynchronize());
    return before;
};

constexpr auto tryOpening = [](CUipcMemHandle handle) {
    CUdeviceptr address = 0;
    return cuIpcOpenMemHandle(&address, handle, lazily);
};

TEST_F(Sharing, AnAllocationIsOneMemoryInBothProcesses) {
    Partner partner;
    auto open = [](CUipcMemHandle handle) { return get(cuIpcOpenMemHandle, handle, lazily); };
    auto close = [](CUdeviceptr address) { return cuIpcCloseMemHandle(address); };

    for (uint32_t count : {3, 1 << 19}) {
        CUdeviceptr neighbour = upload({77});
        CUdeviceptr here = upload(sequence(count));
        EXPECT_EQ(attributeOf<unsigned>(here, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE), 1);
        CUipcMemHandle handle = get(cuIpcGetMemHandle, here);
        CUdeviceptr there = partner.run(open, handle);
        size_t last = 4 * (count - 1);
        EXPECT_EQ(partner.run(bump, there + last), count - 1);
        EXPECT_EQ(bump(here + last), count + 99);
        EXPECT_EQ(download(neighbour, 1), Words{77});

        EXPECT_EQ(partner.run(open, handle), there);
        EXPECT_EQ(partner.run([](CUdeviceptr address) { return cuMemFree(address); }, there),
                  CUDA_ERROR_INVALID_VALUE);
        EXPECT_OK(partner.run(close, there));
        EXPECT_EQ(partner.run(bump, there + last), count + 199);
        EXPECT_OK(partner.run(close, there));
        EXPECT_EQ(partner.run(close, there), CUDA_ERROR_INVALID_VALUE);

        EXPECT_EQ(tryOpening(handle), CUDA_ERROR_INVALID_CONTEXT);
        ASSERT_OK(cuMemFree(here));
        CUipcMemHandle next = get(cuIpcGetMemHandle, get(cuMemAlloc, 4 * count));
        EXPECT_NE(std::memcmp(&next, &handle, sizeof handle), 0);
        EXPECT_EQ(partner.run(tryOpening, handle), CUDA_ERROR_INVALID_HANDLE);
    }

    auto theirs = partner.run([](uint32_t word) { return get(cuIpcGetMemHandle, upload({word})); }, 5U);
    CUdeviceptr opened = open(theirs);
    EXPECT_EQ(download(opened, 1), Words{5});
    EXPECT_OK(close(opened));
}

TEST_F(Sharing, ExportingNeitherWaitsForWorkNorLosesItsWrites) {
    constexpr uint32_t words = 256;
    constexpr uint32_t rounds = 200;
    CUfunction add = loadAdd();
    CUdeviceptr address = get(cuMemAlloc, 80 * mebibyte);
    store(address, Words(words));
    CUstream stream = newStream(CU_STREAM_NON_BLOCKING);
    Gate before(stream);
    for (uint32_t round = 0; round < rounds; ++round)
        ASSERT_OK(launch(add, {.threads = words, .stream = stream}, address, 1));
    Gate after(stream);
    before.open();
    get(cuIpcGetMemHandle, address);
    after.open();
    ASSERT_OK(cuStreamSynchronize(stream));
    EXPECT_EQ(download(address, words), Words(words, rounds));
}

TEST_F(Sharing, AnEventOrdersTheWorkOfBothProcesses) {
    Partner partner;
    CUevent here = newEvent(interprocess);
    CUevent there = partner.run([](CUipcEventHandle handle) { return get(cuIpcOpenEventHandle, handle); },
                                get(cuIpcGetEventHandle, here));
    auto query = [](CUevent event) { return cuEventQuery(event); };
    EXPECT_OK(partner.run(query, there));

    Gate gate(nullptr);
    ASSERT_OK(cuEventRecord(here, nullptr));
    EXPECT_EQ(partner.run(query, there), CUDA_ERROR_NOT_READY);
    auto waitThenRecord = [](CUevent event) {
        must(cuStreamWaitEvent(nullptr, event, 0));
        must(cuEventRecord(event, nullptr));
        std::this_thread::sleep_for(30ms);
        return cuStreamQuery(nullptr);
    };
    EXPECT_EQ(partner.run(waitThenRecord, there), CUDA_ERROR_NOT_READY);
    EXPECT_EQ(query(here), CUDA_ERROR_NOT_READY);
    gate.openSoon();
    ASSERT_OK(cuEventSynchronize(here));
    EXPECT_OK(partner.run(query, there));

    // A wait ends if the process that owes the record does.
    auto recordNever = [](CUevent event) {
        must(cuLaunchHostFunc(nullptr, [](void*) { pause(); }, nullptr));
        return cuEventRecord(event, nullptr);
    };
    ASSERT_OK(partner.run(recordNever, there));
    ASSERT_OK(cuStreamWaitEvent(nullptr, here, 0));
    EXPECT_EQ(cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
    partner.kill();
    EXPECT_OK(cuStreamSynchronize(nullptr));
}

TEST_F(Sharing, MappingsAndPoolsTravelThroughFileDescriptors) {
    ASSERT_EQ(deviceAttribute(CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES), byDescriptor);
    Handle handle = create(granule(), memoryAt(device0, byDescriptor));
    CUmemoryPool pool = newPool(poolAt(device0, byDescriptor));
    int ofMemory = -1;
    int ofPool = -1;
    ASSERT_OK(cuMemExportToShareableHandle(&ofMemory, handle, byDescriptor, 0));
    ASSERT_OK(cuMemPoolExportToShareableHandle(&ofPool, pool, byDescriptor, 0));
    for (int descriptor : {ofMemory, ofPool})
        fcntl(descriptor, F_SETFD, 0); // for the partner to inherit
    Partner partner;

    Mapped mapped(handle, granule());
    store(mapped.start, {1});
    auto bumpMapped = [](int descriptor) {
        return bump(
            Mapped(get(cuMemImportFromShareableHandle, pointerTo(descriptor), byDescriptor), granule())
                .start);
    };
    EXPECT_EQ(partner.run(bumpMapped, ofMemory), 1);
    EXPECT_EQ(download(mapped.start, 1), Words{101});

    struct Import {
        CUmemoryPool pool;
        CUmemPoolPtrExportData data;
    };
    auto importPool = [](int descriptor) {
        return get(cuMemPoolImportFromShareableHandle, pointerTo(descriptor), byDescriptor, 0);
    };
    auto bumpImported = [](Import what) {
        CUdeviceptr address = get(cuMemPoolImportPointer, what.pool, &what.data);
        uint32_t before = bump(address);
        must(cuMemFreeAsync(address, nullptr));
        return before;
    };
    CUmemoryPool there = partner.run(importPool, ofPool);
    CUmemoryPool here = importPool(ofPool);
    std::array<CUdeviceptr, 2> addresses{};
    for (uint32_t index = 0; index < 2; ++index) {
        CUdeviceptr address = addresses.at(index) = get(cuMemAllocFromPoolAsync, 4, pool, nullptr);
        store(address, {index});
        CUmemPoolPtrExportData data = get(cuMemPoolExportPointer, address);
        EXPECT_EQ(partner.run(bumpImported, Import{there, data}), index);
        EXPECT_EQ(bumpImported({here, data}), index + 100);
        EXPECT_EQ(download(address, 1), Words{index + 200});
    }

    CUdeviceptr none = 0;
    EXPECT_EQ(cuMemAllocFromPoolAsync(&none, 4, here, nullptr), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuDeviceSetMemPool(0, here), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuMemPoolImportFromShareableHandle(&there, pointerTo(ofMemory), byDescriptor, 0),
              CUDA_ERROR_INVALID_VALUE);
    for (CUresult result : {cuMemFree(addresses[0]), cuMemFree(addresses[1]), cuMemPoolDestroy(here),
                            cuMemPoolDestroy(pool), cuMemRelease(handle)})
        EXPECT_OK(result);
    close(ofMemory);
    close(ofPool);
}

TEST_F(Sharing, RefusesWhatWasNotMadeForItAndMadeUpHandles) {
    CUipcMemHandle memory{};
    CUipcEventHandle event{};
    CUmemPoolPtrExportData data{};
    int descriptor = -1;
    CUdeviceptr pooled = get(cuMemAllocAsync, 4, nullptr);
    const CUresult results[] = {
        cuIpcGetMemHandle(&memory, 0),
        cuIpcGetMemHandle(&memory, pooled),
        cuIpcGetMemHandle(&memory, get(cuMemAllocManaged, 4, CU_MEM_ATTACH_GLOBAL)),
        cuIpcGetMemHandle(nullptr, upload({1})),
        cuIpcCloseMemHandle(upload({1})),
        cuIpcGetEventHandle(&event, newEvent(CU_EVENT_DISABLE_TIMING)),
        cuMemPoolExportPointer(&data, pooled),
        cuMemPoolImportPointer(&pooled, get(cuDeviceGetDefaultMemPool, 0), &data),
        cuMemPoolExportToShareableHandle(&descriptor, get(cuDeviceGetDefaultMemPool, 0), byDescriptor, 0),
    };
    EXPECT_THAT(results, testing::Each(CUDA_ERROR_INVALID_VALUE));
    EXPECT_EQ(attributeOf<unsigned>(pooled, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE), 0);
    EXPECT_OK(cuMemFree(pooled));

    for (int filling : {0, 0xff}) {
        std::memset(&memory, filling, sizeof memory);
        std::memset(&event, filling, sizeof event);
        CUevent opened = nullptr;
        EXPECT_EQ(tryOpening(memory), CUDA_ERROR_INVALID_HANDLE);
        EXPECT_EQ(cuIpcOpenEventHandle(&opened, event), CUDA_ERROR_INVALID_HANDLE);
    }
}

TEST_F(Sharing, ExternalMemoryIsMappedOnAGpuAndRefusedElsewhere) {
    HEDDLES_OWN("exported memory stands in for Vulkan's");
    Handle handle = create(granule(), memoryAt(device0, byDescriptor));
    Mapped original(handle, granule());
    store(original.start + 4096, {1, 2});
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC description{
        .type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, .handle = {.fd = -1}, .size = granule()};
    CUexternalMemory memory = nullptr;
    EXPECT_EQ(cuImportExternalMemory(&memory, &description), CUDA_ERROR_INVALID_VALUE);
    ASSERT_OK(cuMemExportToShareableHandle(&description.handle.fd, handle, byDescriptor, 0));
    ASSERT_OK(cuMemRelease(handle));

    std::array<char, 256> name{};
    ASSERT_OK(cuDeviceGetName(name.data(), name.size(), 0));
    if (std::strstr(name.data(), "CPU")) {
        EXPECT_EQ(cuImportExternalMemory(&memory, &description), CUDA_ERROR_NOT_SUPPORTED);
        EXPECT_EQ(close(description.handle.fd), 0);
        return;
    }
    ASSERT_OK(cuImportExternalMemory(&memory, &description));
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC all{.size = granule()};
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC part{.offset = 4096, .size = 4096};
    CUdeviceptr whole = get(cuExternalMemoryGetMappedBuffer, memory, &all);
    CUdeviceptr buffer = get(cuExternalMemoryGetMappedBuffer, memory, &part);
    EXPECT_EQ(bump(buffer + 4), 2);
    ASSERT_OK(cuMemFree(buffer));
    EXPECT_EQ(cuMemFree(buffer), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(bump(whole + 4096), 1);
    EXPECT_EQ(download(original.start + 4096, 2), (Words{101, 102}));

    part.size = granule();
    EXPECT_EQ(cuExternalMemoryGetMappedBuffer(&buffer, memory, &part), CUDA_ERROR_INVALID_VALUE);
    EXPECT_OK(cuDestroyExternalMemory(memory));
    EXPECT_EQ(cuDestroyExternalMemory(memory), CUDA_ERROR_INVALID_HANDLE);
    EXPECT_OK(cuMemFree(whole));
}

} // namespace
