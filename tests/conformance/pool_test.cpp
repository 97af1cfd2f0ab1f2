#include "tests/conformance/memory_fixture.h"

#include <map>
#include <random>

namespace {

constexpr auto used = CU_MEMPOOL_ATTR_USED_MEM_CURRENT, reserved = CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
constexpr auto threshold = CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
/// So large that a pool has no room to spare beside it.
constexpr size_t large = 32 * mebibyte;

/// Waits without the synchronisation that lets pools shrink.
void pollUntilDone(CUstream stream) {
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        std::this_thread::yield();
}

class Pool : public InContext {
protected:
    void SetUp() override {
        InContext::SetUp();
        pool = newPool();
        first = newStream(CU_STREAM_NON_BLOCKING);
        second = newStream(CU_STREAM_NON_BLOCKING);
    }

    void TearDown() override {
        EXPECT_OK(cuMemPoolDestroy(pool));
        InContext::TearDown();
    }

    void replacePool(const CUmemPoolProps& properties) {
        must(cuMemPoolDestroy(pool));
        pool = newPool(properties);
    }
    void limitTo(size_t bytes) {
        CUmemPoolProps properties = poolAt(device0);
        properties.maxSize = bytes;
        replacePool(properties);
    }

    CUdeviceptr allocate(size_t bytes, CUstream stream) const {
        return get(cuMemAllocFromPoolAsync, bytes, pool, stream);
    }
    /// Allocates and frees, and says where.
    CUdeviceptr borrow(size_t bytes, CUstream stream) const {
        CUdeviceptr address = allocate(bytes, stream);
        must(cuMemFreeAsync(address, stream));
        return address;
    }

    uint64_t read(CUmemPool_attribute attribute) const {
        uint64_t value = 0;
        must(cuMemPoolGetAttribute(pool, attribute, &value));
        return value;
    }
    CUresult set(CUmemPool_attribute attribute, uint64_t value) const {
        return cuMemPoolSetAttribute(pool, attribute, &value);
    }

    CUmemoryPool pool = nullptr;
    CUstream first = nullptr, second = nullptr;
};

TEST_F(Pool, AllocatesAndFreesWithoutWaitingForTheStream) {
    CUfunction add = loadAdd();
    uint32_t* results = pinned({0, 0});
    std::array<CUdeviceptr, 2> addresses{};
    Gate gate(first);
    for (uint32_t round = 0; round < 2; ++round) {
        CUdeviceptr address = addresses.at(round) = get(cuMemAllocAsync, 4, first);
        ASSERT_OK(cuMemsetD32Async(address, 10 * round, 1, first));
        ASSERT_OK(launch(add, {.stream = first}, address, 1));
        ASSERT_OK(cuMemcpyDtoHAsync(results + round, address, 4, first));
        ASSERT_OK(cuMemFreeAsync(address, first));
    }
    EXPECT_EQ(addresses[0], addresses[1]);
    gate.open();
    ASSERT_OK(cuStreamSynchronize(first));
    EXPECT_EQ(Words(results, results + 2), (Words{1, 11}));
}

TEST_F(Pool, GivesAnotherStreamMemoryOnlyAfterAnEventOrTheFree) {
    ASSERT_OK(set(threshold, UINT64_MAX));
    CUevent freed = newEvent();
    Gate gate(first);
    CUdeviceptr address = borrow(large, first);
    ASSERT_OK(cuEventRecord(freed, first));
    CUdeviceptr other = allocate(large, second);
    EXPECT_NE(other, address);

    ASSERT_OK(cuStreamWaitEvent(second, freed, 0));
    ASSERT_OK(set(CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, 0));
    CUdeviceptr another = allocate(large, second);
    EXPECT_NE(another, address);
    ASSERT_OK(set(CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, 1));
    EXPECT_EQ(borrow(large, second), address);

    gate.open();
    pollUntilDone(second);
    EXPECT_EQ(borrow(large, first), address);
    EXPECT_OK(cuMemFree(other));
    EXPECT_OK(cuMemFree(another));
}

TEST_F(Pool, FollowsTheLegacyStream) {
    CUstream blocking = newStream();
    Gate gate(nullptr);
    CUdeviceptr address = borrow(large, nullptr);
    EXPECT_EQ(borrow(large, blocking), address);
    EXPECT_NE(borrow(large, first), address);
}

TEST_F(Pool, WithoutOpportunismWaitsForASynchronisation) {
    ASSERT_OK(set(threshold, UINT64_MAX));
    ASSERT_OK(set(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 0));
    CUdeviceptr address = borrow(large, first);
    CUdeviceptr other = allocate(large, second);
    EXPECT_NE(other, address);
    ASSERT_OK(cuStreamSynchronize(first));
    EXPECT_EQ(borrow(large, second), address);
    EXPECT_OK(cuMemFreeAsync(other, second));
}

TEST_F(Pool, WhenFullMakesAStreamWaitForAnothersFree) {
    limitTo(large);
    uint32_t* result = pinned({0});
    CUdeviceptr address = allocate(large, first);
    ASSERT_OK(cuMemsetD32Async(address, 1, 1, first));
    Gate gate(first);
    ASSERT_OK(cuMemcpyDtoHAsync(result, address, 4, first));
    ASSERT_OK(cuMemFreeAsync(address, first));

    CUdeviceptr again = 0;
    ASSERT_OK(set(CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, 0));
    EXPECT_EQ(cuMemAllocFromPoolAsync(&again, large, pool, second), CUDA_ERROR_OUT_OF_MEMORY);
    ASSERT_OK(set(CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, 1));
    ASSERT_OK(cuMemAllocFromPoolAsync(&again, large, pool, second));
    EXPECT_EQ(again, address);
    ASSERT_OK(cuMemsetD32Async(again, 2, 1, second));
    gate.openSoon();
    ASSERT_OK(cuStreamSynchronize(second));
    EXPECT_EQ(*result, 1);
    EXPECT_EQ(cuMemAllocFromPoolAsync(&again, 1, pool, second), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_OK(cuMemFree(address));
}

TEST_F(Pool, ServesOneLargeAllocationAfterManySmallOnes) {
    limitTo(large);
    std::vector<CUdeviceptr> small;
    while (small.size() < 32)
        small.push_back(allocate(mebibyte, first));
    for (CUdeviceptr address : small)
        ASSERT_OK(cuMemFreeAsync(address, first));
    borrow(large, first);
    EXPECT_EQ(read(CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH), large);
}

TEST_F(Pool, KeepsMemoryUpToItsThresholdAndCountsIt) {
    EXPECT_EQ(read(threshold), 0);
    CUdeviceptr kept = allocate(1000, first);
    borrow(large, first);
    EXPECT_EQ(read(used), 1000);
    EXPECT_EQ(read(CU_MEMPOOL_ATTR_USED_MEM_HIGH), large + 1000);
    EXPECT_GT(read(reserved), large);
    ASSERT_OK(cuStreamSynchronize(first));
    EXPECT_LE(read(reserved), large);
    EXPECT_GT(read(CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH), large);

    ASSERT_OK(cuMemFreeAsync(kept, first));
    CUevent event = newEvent();
    ASSERT_OK(cuEventRecord(event, first));
    ASSERT_OK(cuEventSynchronize(event));
    EXPECT_EQ(read(reserved), 0);
    for (auto high : {CU_MEMPOOL_ATTR_USED_MEM_HIGH, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH}) {
        EXPECT_EQ(set(high, 1), CUDA_ERROR_INVALID_VALUE);
        ASSERT_OK(set(high, 0));
        EXPECT_EQ(read(high), 0);
    }

    ASSERT_OK(set(threshold, large));
    borrow(large, first);
    ASSERT_OK(cuCtxSynchronize());
    EXPECT_EQ(read(reserved), large);
    ASSERT_OK(set(threshold, 0));
    ASSERT_OK(cuCtxSynchronize());
    EXPECT_EQ(read(reserved), 0);
}

TEST_F(Pool, TrimsOnlyWhatNoWorkUses) {
    ASSERT_OK(set(threshold, UINT64_MAX));
    std::array addresses{allocate(large, first), allocate(large, first), allocate(large, first)};
    ASSERT_OK(cuMemFreeAsync(addresses[0], first));
    ASSERT_OK(cuMemFreeAsync(addresses[1], first));
    ASSERT_OK(cuStreamSynchronize(first));
    ASSERT_OK(cuMemPoolTrimTo(pool, large + 1));
    EXPECT_EQ(read(reserved), 2 * large);
    ASSERT_OK(cuMemPoolTrimTo(pool, 0));
    EXPECT_EQ(read(reserved), large);

    Gate gate(first);
    ASSERT_OK(cuMemFreeAsync(addresses[2], first));
    ASSERT_OK(cuMemPoolTrimTo(pool, 0));
    EXPECT_EQ(read(reserved), large);
}

TEST_F(Pool, GivesUpUnusedMemoryWhenAnyAllocationNeedsIt) {
    ASSERT_OK(set(threshold, UINT64_MAX));
    size_t most = freeBytes() / 3 * 2;
    borrow(most, first);
    ASSERT_OK(cuStreamSynchronize(first));
    EXPECT_GE(read(reserved), most);
    EXPECT_OK(cuMemFree(get(cuMemAlloc, most)));
    EXPECT_EQ(read(reserved), 0);
}

TEST_F(Pool, ServesThreadsThatEachKeepTheirData) {
    constexpr uint32_t rounds = 50;
    std::vector<std::jthread> threads;
    for (uint32_t firstValue : {0, 1000, 2000}) {
        threads.emplace_back([this, firstValue] {
            must(cuCtxSetCurrent(context));
            CUstream stream = newStream(CU_STREAM_NON_BLOCKING);
            uint32_t* results = pinned(Words(rounds));
            for (uint32_t round = 0; round < rounds; ++round) {
                CUdeviceptr address = allocate(4 << round % 20, stream);
                must(cuMemsetD32Async(address, firstValue + round, 1, stream));
                must(cuMemcpyDtoHAsync(results + round, address, 4, stream));
                must(cuMemFreeAsync(address, stream));
                if (round % 10 == 9)
                    must(cuStreamSynchronize(stream));
            }
            EXPECT_EQ(Words(results, results + rounds), sequence(rounds, firstValue));
        });
    }
}

TEST_F(Pool, ShrinksWithoutWaitingForOtherStreams) {
    borrow(large, first);
    pollUntilDone(first); // the two may share a hardware queue
    Gate gate(second);
    ASSERT_OK(cuStreamSynchronize(first));
    EXPECT_EQ(cuStreamQuery(second), CUDA_ERROR_NOT_READY);
    gate.open();
    ASSERT_OK(cuStreamSynchronize(second));
    EXPECT_EQ(read(reserved), 0);
}

TEST_F(Pool, NeverHandsOutMemoryTwice) {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): every run is the same
    std::mt19937 random(7);
    std::map<CUdeviceptr, size_t> live;
    size_t total = 0;
    for (int step = 0; step < 2000; ++step) {
        CUstream stream = random() % 2 == 0 ? first : second;
        if (live.size() > random() % 64) {
            auto victim = std::next(live.begin(), static_cast<long>(random() % live.size()));
            ASSERT_OK(cuMemFreeAsync(victim->first, stream));
            total -= victim->second;
            live.erase(victim);
            continue;
        }
        size_t bytes = 1 + random() % (size_t{1} << random() % 22);
        auto [made, fresh] = live.emplace(allocate(bytes, stream), bytes);
        ASSERT_TRUE(fresh && made->first % 256 == 0);
        ASSERT_TRUE(std::next(made) == live.end() || made->first + bytes <= std::next(made)->first);
        ASSERT_TRUE(made == live.begin() || std::prev(made)->first + std::prev(made)->second <= made->first);
        ASSERT_EQ(read(used), total += bytes);
    }
    for (auto [address, bytes] : live)
        ASSERT_OK(cuMemFreeAsync(address, first));
    ASSERT_OK(cuCtxSynchronize());
    EXPECT_EQ(read(reserved), 0);
}

TEST_F(Pool, IsCurrentUntilItIsDestroyedAndItsMemoryLivesOn) {
    CUmemoryPool standard = get(cuDeviceGetDefaultMemPool, 0);
    CUmemLocation location = device0;
    EXPECT_EQ(get(cuMemGetDefaultMemPool, &location, CU_MEM_ALLOCATION_TYPE_PINNED), standard);
    EXPECT_EQ(cuMemPoolDestroy(standard), CUDA_ERROR_INVALID_VALUE);

    CUmemoryPool chosen = newPool();
    ASSERT_OK(cuDeviceSetMemPool(0, chosen));
    EXPECT_EQ(get(cuMemGetMemPool, &location, CU_MEM_ALLOCATION_TYPE_PINNED), chosen);
    CUcontext passing = newContext();
    CUdeviceptr address = get(cuMemAllocAsync, 8, nullptr);
    store(address, {1, 2});
    ASSERT_OK(cuCtxDestroy(passing));
    EXPECT_EQ(attributeOf<CUmemoryPool>(address + 4, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE), chosen);
    EXPECT_EQ(attributeOf<size_t>(address, CU_POINTER_ATTRIBUTE_RANGE_SIZE), 8);

    ASSERT_OK(cuMemPoolDestroy(chosen));
    EXPECT_EQ(get(cuDeviceGetMemPool, 0), standard);
    EXPECT_EQ(download(address, 2), (Words{1, 2}));
    EXPECT_OK(cuMemFree(address));
}

TEST_F(Pool, HoldsHostAndManagedMemory) {
    CUfunction add = loadAdd();
    for (auto [location, type] : {std::pair{theHost, CU_MEM_ALLOCATION_TYPE_PINNED},
                                  {node0, CU_MEM_ALLOCATION_TYPE_PINNED},
                                  {CUmemLocation{}, CU_MEM_ALLOCATION_TYPE_MANAGED}}) {
        replacePool({.allocType = type, .location = location});
        EXPECT_EQ(cuDeviceSetMemPool(0, pool), CUDA_ERROR_INVALID_VALUE);
        ASSERT_OK(cuMemSetMemPool(&location, type, pool));
        EXPECT_EQ(get(cuMemGetMemPool, &location, type), pool);
        EXPECT_NE(get(cuMemGetDefaultMemPool, &location, type), pool);
        CUmemAccessDesc access{device0, readWrite};
        if (type == CU_MEM_ALLOCATION_TYPE_PINNED) {
            EXPECT_EQ(get(cuMemPoolGetAccess, pool, &access.location), noAccess);
            ASSERT_OK(cuMemPoolSetAccess(pool, &access, 1));
        }
        EXPECT_EQ(get(cuMemPoolGetAccess, pool, &access.location), readWrite);

        CUdeviceptr address = allocate(4, first);
        ASSERT_OK(cuStreamSynchronize(first));
        auto* word = static_cast<uint32_t*>(pointerTo(address));
        *word = 40;
        ASSERT_OK(launch(add, {.stream = first}, address, 2));
        ASSERT_OK(cuStreamSynchronize(first));
        EXPECT_EQ(*word, 42);
        EXPECT_EQ(attributeOf<unsigned>(address, CU_POINTER_ATTRIBUTE_IS_MANAGED),
                  type == CU_MEM_ALLOCATION_TYPE_MANAGED);
        ASSERT_OK(cuMemFreeAsync(address, first));
    }
}

TEST_F(Pool, FreesOrdinaryMemoryInAStreamsOrder) {
    Words words = sequence(1 << 14);
    CUdeviceptr source = upload(words);
    uint32_t* target = pinned(Words(words.size()));
    Gate gate(first);
    ASSERT_OK(cuMemcpyDtoHAsync(target, source, 4 * words.size(), first));
    ASSERT_OK(cuMemFreeAsync(source, first));
    EXPECT_NE(get(cuMemAlloc, 4 * words.size()), source);
    gate.open();
    ASSERT_OK(cuStreamSynchronize(first));
    EXPECT_TRUE(std::equal(words.begin(), words.end(), target));
    EXPECT_EQ(cuMemFree(source), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Pool, RefusesBadInputAndChangesNothing) {
    CUdeviceptr address = allocate(1024, first);
    CUdeviceptr freed = borrow(1024, first);
    EXPECT_EQ(allocate(0, first), 0);
    EXPECT_OK(cuMemFreeAsync(0, first));
    CUdeviceptr none = 0;
    for (size_t bytes : {size_t{1} << 50, SIZE_MAX})
        EXPECT_EQ(cuMemAllocFromPoolAsync(&none, bytes, pool, first), CUDA_ERROR_OUT_OF_MEMORY);

    auto creating = [](CUmemPoolProps properties) {
        CUmemoryPool made = nullptr;
        return cuMemPoolCreate(&made, &properties);
    };
    uint32_t word = 0;
    const CUresult results[] = {
        cuMemFreeAsync(freed, first),
        cuMemFree(freed),
        cuMemcpy(addressOf(&word), freed, 4),
        cuMemFreeAsync(address + 512, first),
        cuMemFreeAsync(addressOf(pinned({1})), first),
        cuMemsetD8(address, 0, 1025),
        cuMemAllocAsync(nullptr, 4, first),
        cuMemAllocFromPoolAsync(&none, 4, nullptr, first),
        cuMemPoolGetAttribute(pool, used, nullptr),
        cuMemPoolSetAccess(pool, nullptr, 1),
        set(used, 0),
        creating({.location = device0}),
        creating(poolAt({})),
        creating(poolAt({CU_MEM_LOCATION_TYPE_DEVICE, 99})),
        creating(poolAt(theHost, byDescriptor)),
    };
    EXPECT_THAT(results, testing::Each(CUDA_ERROR_INVALID_VALUE));
    CUmemAccessDesc lockOut{device0, noAccess};
    EXPECT_NE(cuMemPoolSetAccess(pool, &lockOut, 1), CUDA_SUCCESS);
    CUmemoryPool missing = nullptr;
    EXPECT_EQ(cuDeviceGetDefaultMemPool(&missing, 99), CUDA_ERROR_INVALID_DEVICE);

    EXPECT_EQ(read(used), 1024);
    EXPECT_OK(cuMemFreeAsync(address, first));
}

} // namespace
