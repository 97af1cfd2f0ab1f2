// Allocations of every kind, pools, and memory that processes share.

#include "tests/conformance/partner.h"
#include "tests/conformance/runtime/fixture.h"

#include <cuda.h>
#include <fcntl.h>

#include <cstring>

namespace runtime {
namespace {

using Memory = Test;
using testing::FieldsAre;

constexpr cudaMemLocation device0{cudaMemLocationTypeDevice, 0};

cudaMemLocation second() {
    return {cudaMemLocationTypeDevice, secondDevice()};
}

TEST_F(Memory, NoBytesGiveNullAndNullCanBeFreed) {
    EXPECT_EQ(get(cudaMalloc, 0), nullptr);
    EXPECT_EQ(get(cudaMallocHost, 0), nullptr);
    EXPECT_DONE(cudaFree(nullptr));
    EXPECT_DONE(cudaFreeHost(nullptr));
    EXPECT_DONE(cudaFreeArray(nullptr));
    EXPECT_DONE(cudaMemcpy(nullptr, nullptr, 0, toDevice));
    EXPECT_DONE(cudaMemset(nullptr, 0, 0));
}

TEST_F(Memory, MistakesAreRefused) {
    size_t total = 0;
    EXPECT_LE(get(cudaMemGetInfo, &total), get(cudaGetDeviceProperties, 0).totalGlobalMem);
    void* memory = nullptr;
    EXPECT_REFUSED(cudaMalloc(&memory, 1000 * total), cudaErrorMemoryAllocation);
    EXPECT_REFUSED(cudaMalloc(nullptr, 4), cudaErrorInvalidValue);
    must(cudaFree(memory = upload({1})));
    EXPECT_REFUSED(cudaFree(memory), cudaErrorInvalidValue);
}

TEST_F(Memory, KernelsReachTheHosts) {
    void* allocated = get(cudaHostAlloc, 4, cudaHostAllocMapped | cudaHostAllocPortable);
    EXPECT_EQ(get(cudaHostGetFlags, allocated), cudaHostAllocMapped | cudaHostAllocPortable);
    Words own{1};
    must(cudaHostRegister(own.data(), 4, cudaHostRegisterMapped));
    for (void* host : {allocated, static_cast<void*>(own.data())}) {
        *static_cast<uint32_t*>(host) = 1;
        must(launch(&device::add, {}, get(cudaHostGetDevicePointer, host, 0), 1));
        must(cudaDeviceSynchronize());
        EXPECT_EQ(*static_cast<uint32_t*>(host), 2);
    }
    must(cudaFreeHost(allocated));
    must(cudaHostUnregister(own.data()));
    EXPECT_REFUSED(cudaHostUnregister(own.data()), cudaErrorHostMemoryNotRegistered);
}

TEST_F(Memory, ManagedRemembersItsHints) {
    size_t bytes = 4096;
    void* memory = get(cudaMallocManaged, bytes, cudaMemAttachGlobal);
    cudaStream_t stream = newStream();
    auto lastPrefetch = [&] {
        int ordinal = 99;
        must(cudaMemRangeGetAttribute(&ordinal, 4, cudaMemRangeAttributeLastPrefetchLocation, memory, bytes));
        return ordinal;
    };
    must(cudaMemPrefetchAsync(memory, bytes, second(), 0, stream));
    EXPECT_EQ(lastPrefetch(), secondDevice());
    size_t first = 0;
    cudaMemLocation location = device0;
    must(cudaMemPrefetchBatchAsync(&memory, &bytes, 1, &location, &first, 1, 0, stream));
    EXPECT_EQ(lastPrefetch(), 0);
    location = second();
    must(cudaMemDiscardBatchAsync(&memory, &bytes, 1, 0, stream));
    must(cudaMemDiscardAndPrefetchBatchAsync(&memory, &bytes, 1, &location, &first, 1, 0, stream));
    EXPECT_EQ(lastPrefetch(), secondDevice());

    must(cudaMemAdvise(memory, bytes, cudaMemAdviseSetReadMostly, device0));
    int readMostly = 0;
    void* value = &readMostly;
    size_t valueBytes = sizeof readMostly;
    cudaMemRangeAttribute attribute = cudaMemRangeAttributeReadMostly;
    must(cudaMemRangeGetAttributes(&value, &valueBytes, &attribute, 1, memory, bytes));
    EXPECT_EQ(readMostly, 1);
    EXPECT_DONE(cudaStreamAttachMemAsync(stream, memory, 0, cudaMemAttachSingle));
}

TEST_F(Memory, ArraysKnowTheirShape) {
    cudaChannelFormatDesc twoShorts = cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindSigned);
    cudaArray_t array = get(cudaMalloc3DArray, &twoShorts, cudaExtent{4, 3, 2}, cudaArrayLayered);
    cudaExtent extent{};
    unsigned flags = 0;
    EXPECT_THAT(get(cudaArrayGetInfo, &extent, &flags, array),
                FieldsAre(16, 16, 0, 0, cudaChannelFormatKindSigned));
    EXPECT_THAT(extent, FieldsAre(4, 3, 2));
    EXPECT_EQ(flags, cudaArrayLayered);
    must(cudaFreeArray(array));

    cudaMipmappedArray_t mipmap = get(cudaMallocMipmappedArray, &oneFloat, cudaExtent{8, 4, 0}, 3, 0);
    must(cudaArrayGetInfo(nullptr, &extent, nullptr, get(cudaGetMipmappedArrayLevel, mipmap, 2)));
    EXPECT_THAT(extent, FieldsAre(2, 1, 0));
    must(cudaFreeMipmappedArray(mipmap));

    cudaChannelFormatDesc video{8, 8, 8, 0, cudaChannelFormatKindNV12};
    cudaArray_t chroma = get(cudaArrayGetPlane, get(cudaMallocArray, &video, 8, 4, 0), 1);
    EXPECT_THAT(get(cudaGetChannelDesc, chroma), FieldsAre(8, 8, 0, 0, cudaChannelFormatKindUnsigned));

    cudaChannelFormatDesc uneven{8, 16, 0, 0, cudaChannelFormatKindSigned};
    EXPECT_REFUSED(cudaMallocArray(&array, &uneven, 4, 4), cudaErrorInvalidChannelDescriptor);
}

TEST_F(Memory, PoolsAreChosenAndKeepWhatTheyAreToldTo) {
    cudaMemLocation location = device0;
    cudaMemPool_t standard = get(cudaDeviceGetDefaultMemPool, 0);
    EXPECT_EQ(get(cudaMemGetDefaultMemPool, &location, cudaMemAllocationTypePinned), standard);
    cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned, .location = device0};
    cudaMemPool_t pool = get(cudaMemPoolCreate, &properties);
    must(cudaDeviceSetMemPool(0, pool));
    EXPECT_EQ(get(cudaMemGetMemPool, &location, cudaMemAllocationTypePinned), pool);

    auto reserved = [&] {
        uint64_t bytes = 0;
        must(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
        return bytes;
    };
    uint64_t everything = UINT64_MAX;
    must(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
    must(cudaFreeAsync(get(cudaMallocAsync, 4, nullptr), nullptr));
    must(cudaDeviceSynchronize());
    EXPECT_GT(reserved(), 0);
    must(cudaMemPoolTrimTo(pool, 0));
    EXPECT_EQ(reserved(), 0);

    cudaMemAccessDesc access{second(), cudaMemAccessFlagsProtReadWrite};
    must(cudaMemPoolSetAccess(pool, &access, 1));
    EXPECT_EQ(get(cudaMemPoolGetAccess, pool, &access.location), cudaMemAccessFlagsProtReadWrite);
    must(cudaMemSetMemPool(&location, cudaMemAllocationTypePinned, standard));
    EXPECT_EQ(get(cudaDeviceGetMemPool, 0), standard);
    EXPECT_DONE(cudaMemPoolDestroy(pool));
}

TEST_F(Memory, AnotherProcessSharesAllocationsAndEvents) {
    Partner partner;
    uint32_t* word = upload({1});
    cudaEvent_t event = get(cudaEventCreateWithFlags, cudaEventInterprocess | cudaEventDisableTiming);
    struct Handles {
        cudaIpcMemHandle_t memory;
        cudaIpcEventHandle_t event;
    };
    auto bump = [](Handles handles) {
        void* memory = get(cudaIpcOpenMemHandle, handles.memory, cudaIpcMemLazyEnablePeerAccess);
        must(cudaStreamWaitEvent(nullptr, get(cudaIpcOpenEventHandle, handles.event)));
        must(launch(&device::add, {}, memory, 10));
        must(cudaDeviceSynchronize());
        return cudaIpcCloseMemHandle(memory);
    };
    Handles handles{get(cudaIpcGetMemHandle, word), get(cudaIpcGetEventHandle, event)};
    must(launch(&device::add, {}, word, 1));
    must(cudaEventRecord(event));
    EXPECT_DONE(partner.run(bump, handles));
    EXPECT_EQ(download(word, 1), Words{12});
}

TEST_F(Memory, AnotherProcessSharesAPool) {
    constexpr auto byDescriptor = cudaMemHandleTypePosixFileDescriptor;
    cudaMemPoolProps properties{cudaMemAllocationTypePinned, byDescriptor, device0};
    cudaMemPool_t pool = get(cudaMemPoolCreate, &properties);
    struct Export {
        int descriptor;
        cudaMemPoolPtrExportData pointer;
    } exported{};
    must(cudaMemPoolExportToShareableHandle(&exported.descriptor, pool, byDescriptor, 0));
    fcntl(exported.descriptor, F_SETFD, 0); // for the partner to inherit
    void* word = get(cudaMallocFromPoolAsync, 4, pool, nullptr);
    must(cudaMemset(word, 1, 4));
    must(cudaDeviceSynchronize());
    exported.pointer = get(cudaMemPoolExportPointer, word);

    auto read = [](Export given) {
        void* handle = reinterpret_cast<void*>(given.descriptor);
        cudaMemPool_t imported = get(cudaMemPoolImportFromShareableHandle, handle, byDescriptor, 0);
        return download(get(cudaMemPoolImportPointer, imported, &given.pointer), 1)[0];
    };
    EXPECT_EQ(Partner().run(read, exported), 0x01010101);
    close(exported.descriptor);
}

TEST_F(Memory, ExternalMemoryIsMappedOnAGpuAndRefusedElsewhere) {
    HEDDLES_OWN("exported memory stands in for Vulkan's");
    must(cudaSetDevice(0));
    constexpr size_t bytes = 2 << 20;
    constexpr auto byDescriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    CUmemAllocationProp properties{
        CU_MEM_ALLOCATION_TYPE_PINNED, byDescriptor, {CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemGenericAllocationHandle handle = 0;
    ASSERT_EQ(cuMemCreate(&handle, bytes, &properties, 0), CUDA_SUCCESS);
    cudaExternalMemoryHandleDesc description{.type = cudaExternalMemoryHandleTypeOpaqueFd, .size = bytes};
    ASSERT_EQ(cuMemExportToShareableHandle(&description.handle.fd, handle, byDescriptor, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuMemRelease(handle), CUDA_SUCCESS);

    cudaExternalMemory_t memory = nullptr;
    if (std::strstr(get(cudaGetDeviceProperties, 0).name, "CPU")) {
        EXPECT_REFUSED(cudaImportExternalMemory(&memory, &description), cudaErrorNotSupported);
        close(description.handle.fd);
        return;
    }
    must(cudaImportExternalMemory(&memory, &description));
    cudaExternalMemoryBufferDesc all{0, bytes};
    cudaExternalMemoryBufferDesc part{4096, 4096};
    auto* whole = static_cast<uint32_t*>(get(cudaExternalMemoryGetMappedBuffer, memory, &all));
    void* buffer = get(cudaExternalMemoryGetMappedBuffer, memory, &part);
    must(cudaMemset(buffer, 1, 4));
    EXPECT_EQ(download(whole + 1024, 1), Words{0x01010101});
    EXPECT_DONE(cudaFree(buffer));
    EXPECT_DONE(cudaFree(whole));
    EXPECT_DONE(cudaDestroyExternalMemory(memory));
}

} // namespace
} // namespace runtime
