#include "tests/conformance/memory_fixture.h"

#include <unistd.h>

#include <cstring>

namespace {

class VirtualMemory : public InContext {
protected:
    void SetUp() override {
        InContext::SetUp();
        ASSERT_EQ(deviceAttribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED), 1);
        unit = granule();
        start = get(cuMemAddressReserve, 4 * unit, 0, 0, 0);
    }

    void TearDown() override {
        EXPECT_OK(cuMemAddressFree(start, 4 * unit));
        InContext::TearDown();
    }

    /// Puts new memory behind one granule of the reservation, and keeps no reference to it.
    void grow(size_t index, CUmemAccess_flags access = readWrite) const {
        Handle handle = create(unit);
        must(cuMemMap(start + index * unit, unit, 0, handle, 0));
        must(cuMemRelease(handle));
        must(allow(start + index * unit, unit, access));
    }

    size_t unit = 0;
    CUdeviceptr start = 0;
};

TEST_F(VirtualMemory, ReservesAlignedAddressesAndTakesAHint) {
    CUmemAllocationProp properties = memoryAt(device0);
    EXPECT_EQ(get(cuMemGetAllocationGranularity, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED) % unit,
              0);
    EXPECT_EQ(start % unit, 0);

    constexpr size_t huge = size_t{64} << 30; // more than any memory behind it
    CUdeviceptr wide = get(cuMemAddressReserve, huge, size_t{1} << 30, 0, 0);
    EXPECT_EQ(wide % (size_t{1} << 30), 0);
    ASSERT_OK(cuMemAddressFree(wide, huge));
    ASSERT_EQ(get(cuMemAddressReserve, unit, 0, wide + unit, 0), wide + unit);
    CUdeviceptr elsewhere = get(cuMemAddressReserve, unit, 0, wide + unit, 0);
    EXPECT_NE(elsewhere, wide + unit);
    EXPECT_OK(cuMemAddressFree(wide + unit, unit));
    EXPECT_OK(cuMemAddressFree(elsewhere, unit));
}

TEST_F(VirtualMemory, MappedTwiceIsOneMemory) {
    Handle handle = create(2 * unit);
    Mapped whole(handle, 2 * unit);
    Mapped front(handle, unit);
    store(whole.start + 64, sequence(32));
    ASSERT_OK(launch(loadAdd(), {.threads = 32}, front.start + 64, 5));
    EXPECT_EQ(download(whole.start + 64, 32), sequence(32, 5));
    EXPECT_EQ(attributeOf<uint64_t>(whole.start, CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID),
              attributeOf<uint64_t>(front.start, CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID));
    EXPECT_OK(cuMemRelease(handle));
}

TEST_F(VirtualMemory, GrowsInPlaceAndWorkCrossesTheSeam) {
    CUdeviceptr seam = start + unit;
    grow(0);
    store(seam - 64, sequence(16));
    EXPECT_EQ(cuMemsetD32(seam - 64, 0, 32), CUDA_ERROR_INVALID_VALUE);
    grow(1);
    store(seam, sequence(16, 16));
    ASSERT_OK(launch(loadAdd(), {.threads = 32}, seam - 64, 100));
    EXPECT_EQ(download(seam - 64, 32), sequence(32, 100));

    ASSERT_OK(cuMemsetD32(seam - 64, 7, 32));
    ASSERT_OK(cuMemsetD2D32(seam - 36, 16, 1, 2, 5)); // the third row straddles the seam
    Words expected(32, 7);
    for (size_t row = 0; row < 5; ++row)
        expected[7 + 4 * row] = expected[8 + 4 * row] = 1;
    EXPECT_EQ(download(seam - 64, 32), expected);

    CUDA_MEMCPY2D rows{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                       .srcDevice = upload(sequence(10, 50)),
                       .srcPitch = 8,
                       .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                       .dstDevice = seam - 36,
                       .dstPitch = 16,
                       .WidthInBytes = 8,
                       .Height = 5};
    ASSERT_OK(cuMemcpy2D(&rows));
    for (uint32_t index = 0; index < 10; ++index)
        expected[7 + 4 * (index / 2) + index % 2] = 50 + index;
    EXPECT_EQ(download(seam - 64, 32), expected);
    EXPECT_OK(cuMemUnmap(start, 2 * unit));
}

TEST_F(VirtualMemory, KeepsItsContentsWhereverItIsMapped) {
    std::array handles{create(unit), create(unit)};
    for (uint32_t index = 0; index < 2; ++index)
        store(Mapped(handles.at(index), unit).start, {index + 10});
    for (uint32_t index = 0; index < 2; ++index) {
        ASSERT_OK(cuMemMap(start, unit, 0, handles.at(index), 0));
        EXPECT_EQ(get(cuMemGetAccess, &device0, start), noAccess);
        ASSERT_OK(allow(start, unit, readWrite));
        ASSERT_OK(launch(loadAdd(), {}, start, 100));
        EXPECT_EQ(download(start, 1), Words{index + 110});
        ASSERT_OK(cuMemUnmap(start, unit));
        ASSERT_OK(cuMemRelease(handles.at(index)));
    }
}

TEST_F(VirtualMemory, AReleasedHandleLivesUntilItIsUnmapped) {
    grow(0); // the first mapping may make the driver allocate for itself
    size_t before = freeBytes();
    Handle handle = create(2 * unit);
    ASSERT_OK(cuMemMap(start + unit, 2 * unit, 0, handle, 0));
    ASSERT_OK(cuMemRelease(handle));
    size_t during = freeBytes();
    EXPECT_LE(during, before - 2 * unit);

    EXPECT_EQ(get(cuMemRetainAllocationHandle, pointerTo(start + 2 * unit + 5)), handle);
    ASSERT_OK(cuMemUnmap(start, 3 * unit));
    EXPECT_EQ(get(cuMemGetAllocationPropertiesFromHandle, handle).location.id, 0);
    ASSERT_OK(cuMemRelease(handle));
    EXPECT_GE(freeBytes(), during + 3 * unit);
}

TEST_F(VirtualMemory, OutlivesTheContextAndQueuedWork) {
    CUcontext other = newContext();
    grow(0);
    store(start, {1, 2});
    ASSERT_OK(cuCtxDestroy(other));

    uint32_t* target = pinned({0, 0});
    CUstream stream = newStream(CU_STREAM_NON_BLOCKING);
    Gate gate(stream);
    ASSERT_OK(cuMemcpyDtoHAsync(target, start, 8, stream));
    gate.openSoon();
    ASSERT_OK(cuMemUnmap(start, unit));
    EXPECT_EQ(Words(target, target + 2), (Words{1, 2}));
}

TEST_F(VirtualMemory, CopiesObeyItsAccess) {
    uint32_t word = 0;
    EXPECT_EQ(cuMemcpy(addressOf(&word), start, 4), CUDA_ERROR_INVALID_VALUE);
    grow(0, noAccess);
    EXPECT_EQ(cuMemcpyDtoH(&word, start, 4), CUDA_ERROR_INVALID_VALUE);
    ASSERT_OK(allow(start, unit, readWrite));
    store(start, {3});

    ASSERT_OK(allow(start, unit, readOnly));
    EXPECT_EQ(get(cuMemGetAccess, &device0, start + 9), readOnly);
    EXPECT_EQ(attributeOf<unsigned>(start, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS),
              CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ);
    EXPECT_EQ(cuMemsetD8(start, 0, 1), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(download(start, 1), Words{3});
    EXPECT_OK(cuMemUnmap(start, unit));
}

TEST_F(VirtualMemory, IsDescribedByItsPointersAndHandles) {
    CUmemAllocationProp asked = memoryAt(device0, byDescriptor);
    asked.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_GENERIC;
    asked.allocFlags.gpuDirectRDMACapable = 1;
    Handle handle = create(unit, asked);
    CUmemAllocationProp got = get(cuMemGetAllocationPropertiesFromHandle, handle);
    EXPECT_EQ(got.type, CU_MEM_ALLOCATION_TYPE_PINNED);
    EXPECT_EQ(got.location.type, CU_MEM_LOCATION_TYPE_DEVICE);
    EXPECT_EQ(got.requestedHandleTypes, byDescriptor);
    EXPECT_EQ(got.allocFlags.compressionType,
              deviceAttribute(CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED));
    EXPECT_EQ(got.allocFlags.gpuDirectRDMACapable,
              deviceAttribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED));

    ASSERT_OK(cuMemMap(start + unit, unit, 0, handle, 0));
    CUdeviceptr inside = start + unit + 40;
    EXPECT_EQ(attributeOf<unsigned>(inside, CU_POINTER_ATTRIBUTE_MEMORY_TYPE), CU_MEMORYTYPE_DEVICE);
    EXPECT_EQ(attributeOf<CUdeviceptr>(inside, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR), start);
    EXPECT_EQ(attributeOf<size_t>(inside, CU_POINTER_ATTRIBUTE_RANGE_SIZE), 4 * unit);
    EXPECT_EQ(attributeOf<CUdeviceptr>(inside, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR), start + unit);
    EXPECT_EQ(attributeOf<size_t>(inside, CU_POINTER_ATTRIBUTE_MAPPING_SIZE), unit);
    EXPECT_EQ(attributeOf<unsigned>(inside, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES), byDescriptor);
    EXPECT_EQ(attributeOf<unsigned>(inside, CU_POINTER_ATTRIBUTE_MAPPED), 1);
    EXPECT_OK(cuMemUnmap(start + unit, unit));
    EXPECT_EQ(attributeOf<unsigned>(inside, CU_POINTER_ATTRIBUTE_MAPPED), 0);
    EXPECT_EQ(attributeOf<CUdeviceptr>(inside, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR), start);
    EXPECT_OK(cuMemRelease(handle));
}

TEST_F(VirtualMemory, TravelsThroughAFileDescriptor) {
    ASSERT_EQ(deviceAttribute(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED), 1);
    Handle exported = create(unit, memoryAt(device0, byDescriptor));
    store(Mapped(exported, unit).start, {4, 5});
    int descriptor = -1;
    ASSERT_OK(cuMemExportToShareableHandle(&descriptor, exported, byDescriptor, 0));
    ASSERT_OK(cuMemRelease(exported));

    Handle imported = get(cuMemImportFromShareableHandle, pointerTo(descriptor), byDescriptor);
    ASSERT_EQ(close(descriptor), 0);
    EXPECT_EQ(download(Mapped(imported, unit).start, 2), (Words{4, 5}));
    EXPECT_EQ(cuMemMap(start, 2 * unit, 0, imported, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_OK(cuMemRelease(imported));

    Handle unshared = create(unit);
    EXPECT_EQ(cuMemExportToShareableHandle(&descriptor, unshared, byDescriptor, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_OK(cuMemRelease(unshared));
    FILE* file = std::tmpfile();
    ASSERT_EQ(ftruncate(fileno(file), static_cast<off_t>(unit)), 0);
    for (int wrong : {fileno(file), 987654, -1})
        EXPECT_EQ(cuMemImportFromShareableHandle(&imported, pointerTo(wrong), byDescriptor),
                  CUDA_ERROR_INVALID_VALUE);
    std::fclose(file);
}

TEST_F(VirtualMemory, LiesOnTheHostIfThatIsPromised) {
    for (auto [location, promise] :
         {std::pair{theHost, CU_DEVICE_ATTRIBUTE_HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED},
          {node0, CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED}}) {
        CUmemAllocationProp properties = memoryAt(location);
        Handle handle = 0;
        CUresult result = cuMemCreate(&handle, unit, &properties, 0);
        ASSERT_EQ(result, deviceAttribute(promise) ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED);
        if (result != CUDA_SUCCESS)
            continue;

        Mapped mapped(handle, unit, location);
        auto* word = static_cast<uint32_t*>(pointerTo(mapped.start));
        *word = 20;
        ASSERT_OK(allow(mapped.start, unit, readWrite));
        ASSERT_OK(launch(loadAdd(), {}, mapped.start, 3));
        ASSERT_OK(cuCtxSynchronize());
        EXPECT_EQ(*word, 23);
        EXPECT_EQ(attributeOf<unsigned>(mapped.start, CU_POINTER_ATTRIBUTE_MEMORY_TYPE), CU_MEMORYTYPE_HOST);
        EXPECT_EQ(get(cuMemGetAllocationPropertiesFromHandle, handle).location.type, location.type);
        EXPECT_OK(cuMemRelease(handle));
    }
}

TEST_F(VirtualMemory, RefusesBadSizesAndProperties) {
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAddressReserve(&address, 0, 0, 0, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuMemAddressReserve(&address, unit + 1, 0, 0, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuMemAddressReserve(&address, unit, 3 * unit, 0, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuMemAddressReserve(&address, unit, 0, 0, 1), CUDA_ERROR_INVALID_VALUE);
    for (size_t bytes : {size_t{1} << 55, 0 - unit})
        EXPECT_EQ(cuMemAddressReserve(&address, bytes, 0, 0, 0), CUDA_ERROR_OUT_OF_MEMORY);

    auto creating = [](size_t bytes, CUmemAllocationProp properties) {
        Handle handle = 0;
        return cuMemCreate(&handle, bytes, &properties, 0);
    };
    EXPECT_EQ(creating(0, memoryAt(device0)), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(creating(unit + 4096, memoryAt(device0)), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(creating(size_t{1} << 50, memoryAt(device0)), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(creating(unit, {.location = device0}), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(creating(unit, memoryAt({CU_MEM_LOCATION_TYPE_DEVICE, 99})), CUDA_ERROR_INVALID_DEVICE);
    EXPECT_EQ(creating(unit, memoryAt({CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, 0})),
              CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(creating(unit, memoryAt(theHost, byDescriptor)), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(creating(unit, memoryAt(device0, CU_MEM_HANDLE_TYPE_WIN32)), CUDA_ERROR_NOT_SUPPORTED);
    EXPECT_EQ(cuMemRelease(0), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(VirtualMemory, RefusesBadRangesAndChangesNothing) {
    Handle handle = create(2 * unit);
    ASSERT_OK(cuMemMap(start, 2 * unit, 0, handle, 0));
    ASSERT_OK(allow(start, 2 * unit, readWrite));
    store(start, {8});
    Handle retained = 0;
    unsigned long long flags = 0;

    const CUresult results[] = {
        cuMemMap(start + unit, unit, 0, handle, 0),         // mapped already
        cuMemMap(start + 3 * unit, 2 * unit, 0, handle, 0), // past the reservation
        cuMemMap(start + 2 * unit + 4096, unit, 0, handle, 0),
        cuMemMap(start + 2 * unit, unit, 0, handle, 1),
        cuMemMap(unit, unit, 0, handle, 0),
        cuMemUnmap(start, unit),
        cuMemUnmap(start + unit, unit),
        cuMemUnmap(start, 3 * unit),
        cuMemUnmap(upload({1}), unit),
        allow(start, 3 * unit, noAccess),
        allow(start, 2 * unit, static_cast<CUmemAccess_flags>(2)),
        allow(start, 2 * unit, readWrite, node0),
        cuMemSetAccess(start, 2 * unit, nullptr, 1),
        cuMemGetAccess(&flags, &device0, start + 2 * unit),
        cuMemRetainAllocationHandle(&retained, pointerTo(start + 2 * unit)),
        cuMemAddressFree(start, unit),
        cuMemAddressFree(start, 4 * unit), // still mapped
        cuMemFree(start),
    };
    EXPECT_THAT(results, testing::Each(CUDA_ERROR_INVALID_VALUE));
    EXPECT_EQ(allow(start, 2 * unit, noAccess, {CU_MEM_LOCATION_TYPE_DEVICE, 99}), CUDA_ERROR_INVALID_DEVICE);

    ASSERT_OK(launch(loadAdd(), {}, start, 1));
    EXPECT_EQ(download(start, 1), Words{9});
    EXPECT_OK(cuMemUnmap(start, 2 * unit));
    EXPECT_OK(cuMemRelease(handle));
}

} // namespace
