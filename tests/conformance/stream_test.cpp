#include "tests/conformance/fixture.h"

#include <cudaTypedefs.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace {

using Stream = InContext;
using Event = InContext;
using StreamValues = InContext;
using Semaphore = InContext;

/// Whether work in `later` waits for earlier work in `earlier`, seen by which of two writes comes last.
bool waitsFor(CUstream later, CUstream earlier, const std::function<void()>& between = [] {}) {
    CUdeviceptr word = upload({0});
    must(cuMemsetD32Async(word, 0, 1, later)); // a first use may take long
    must(cuCtxSynchronize());

    Gate gate(earlier);
    must(cuMemsetD32Async(word, 1, 1, earlier));
    between();
    must(cuMemsetD32Async(word, 2, 1, later));
    gate.openSoon();
    must(cuCtxSynchronize());
    return download(word, 1) == Words{2};
}

/// Fails the test, by the gate's time limit, if work in `later` waits for `earlier`.
void expectOvertaking(CUstream later, CUstream earlier) {
    CUdeviceptr word = upload({0});
    Gate gate(earlier);
    EXPECT_OK(cuMemsetD32Async(word, 1, 1, later));
    EXPECT_OK(cuStreamSynchronize(later));
    EXPECT_EQ(cuStreamQuery(earlier), CUDA_ERROR_NOT_READY);
}

TEST_F(Stream, KnowsHowItWasMade) {
    int least = 1;
    int greatest = 1;
    ASSERT_OK(cuCtxGetStreamPriorityRange(&least, &greatest));
    EXPECT_EQ(least, 0);
    EXPECT_LT(greatest, 0);

    CUstream urgent = get(cuStreamCreateWithPriority, CU_STREAM_NON_BLOCKING, -1000);
    EXPECT_EQ(getOf(cuStreamGetPriority, urgent), greatest);
    EXPECT_EQ(getOf(cuStreamGetFlags, urgent), CU_STREAM_NON_BLOCKING);
    EXPECT_EQ(getOf(cuStreamGetPriority, get(cuStreamCreateWithPriority, 0, 1000)), least);
    EXPECT_EQ(getOf(cuStreamGetFlags, nullptr), CU_STREAM_DEFAULT);
    EXPECT_EQ(getOf(cuStreamGetId, nullptr), getOf(cuStreamGetId, CU_STREAM_LEGACY));
    EXPECT_NE(getOf(cuStreamGetId, nullptr), getOf(cuStreamGetId, urgent));

    ASSERT_OK(cuCtxPopCurrent(nullptr));
    EXPECT_EQ(getOf(cuStreamGetCtx, urgent), context);
    EXPECT_EQ(getOf(cuStreamGetDevice, urgent), 0);
    CUcontext owner = nullptr;
    auto* green = reinterpret_cast<CUgreenCtx>(context);
    ASSERT_OK(cuStreamGetCtx_v2(urgent, &owner, &green));
    EXPECT_EQ(owner, context);
    EXPECT_EQ(green, nullptr);
}

TEST_F(Stream, KeepsAndCopiesAttributes) {
    auto attribute = [](CUstream stream, CUstreamAttrID id) {
        CUstreamAttrValue value{};
        must(cuStreamGetAttribute(stream, id, &value));
        return value;
    };
    CUstream stream = newStream();
    EXPECT_EQ(getOf(cuStreamGetGreenCtx, stream), nullptr);
    EXPECT_EQ(attribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY).syncPolicy, CU_SYNC_POLICY_AUTO);

    CUstreamAttrValue value{.syncPolicy = CU_SYNC_POLICY_YIELD};
    ASSERT_OK(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    value = {.accessPolicyWindow = {.hitRatio = 0.5}};
    ASSERT_OK(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value));
    value.accessPolicyWindow.hitRatio = 2;
    EXPECT_EQ(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value),
              CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value),
              CUDA_ERROR_INVALID_VALUE);

    value = {.priority = -1};
    EXPECT_TRUE(waitsFor(stream, stream,
                         [&] { must(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_PRIORITY, &value)); }));

    CUstream copy = newStream();
    ASSERT_OK(cuStreamCopyAttributes(copy, stream));
    EXPECT_EQ(attribute(copy, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY).syncPolicy, CU_SYNC_POLICY_YIELD);
    EXPECT_EQ(attribute(copy, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW).accessPolicyWindow.hitRatio, 0.5);
    EXPECT_EQ(getOf(cuStreamGetPriority, copy), -1);
}

TEST_F(Stream, RefusesBadHandlesAndFlags) {
    CUstream stream = nullptr;
    EXPECT_EQ(cuStreamDestroy(nullptr), CUDA_ERROR_INVALID_HANDLE);
    EXPECT_EQ(cuStreamCreate(&stream, 2), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Stream, LegacyAndBlockingOnesWaitForEachOther) {
    for (CUstream blocking : {newStream(), CU_STREAM_PER_THREAD}) {
        EXPECT_TRUE(waitsFor(nullptr, blocking));
        EXPECT_TRUE(waitsFor(blocking, nullptr));
    }
}

TEST_F(Stream, LegacyWorkJoinsBlockingOnes) {
    CUevent event = newEvent();
    EXPECT_TRUE(waitsFor(newStream(), newStream(), [&] { must(cuEventRecord(event, nullptr)); }));
}

TEST_F(Stream, LegacyIsNotDoneUntilBlockingOnesAre) {
    CUstream stream = newStream();
    Gate gate(stream);
    EXPECT_EQ(cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
    gate.openSoon();
    ASSERT_OK(cuStreamSynchronize(nullptr));
    EXPECT_OK(cuStreamQuery(stream));
}

TEST_F(Stream, NonBlockingOnesIgnoreTheLegacyOne) {
    CUstream stream = newStream(CU_STREAM_NON_BLOCKING);
    expectOvertaking(nullptr, stream);
    expectOvertaking(stream, nullptr);
}

TEST_F(Stream, BlockingOnesIgnoreEachOther) {
    expectOvertaking(CU_STREAM_PER_THREAD, newStream());
}

TEST_F(Stream, EachThreadHasItsOwnPerThreadOne) {
    auto mine = getOf(cuStreamGetId, CU_STREAM_PER_THREAD);
    CUdeviceptr word = upload({0});
    std::optional<Gate> gate;
    std::thread([&] {
        must(cuCtxSetCurrent(context));
        EXPECT_NE(getOf(cuStreamGetId, CU_STREAM_PER_THREAD), mine);
        gate.emplace(CU_STREAM_PER_THREAD).openSoon();
        EXPECT_OK(cuMemsetD32Async(word, 8, 1, CU_STREAM_PER_THREAD));
    }).join();
    EXPECT_EQ(download(word, 1), Words{8}); // its work outlives the thread
}

TEST_F(Stream, NullMeansPerThreadInThoseVariants) {
    auto variant = [](const char* name) {
        void* address = nullptr;
        must(cuGetProcAddress(name, &address, 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
        return address;
    };
    auto idOf = reinterpret_cast<PFN_cuStreamGetId_v12000_ptsz>(variant("cuStreamGetId"));
    EXPECT_EQ(getOf(idOf, nullptr), getOf(cuStreamGetId, CU_STREAM_PER_THREAD));
    EXPECT_EQ(getOf(idOf, CU_STREAM_LEGACY), getOf(cuStreamGetId, nullptr));

    CUdeviceptr source = upload({6});
    uint32_t word = 0;
    Gate gate(newStream()); // the legacy stream would wait for this
    ASSERT_OK(reinterpret_cast<PFN_cuMemcpyDtoH_v7000_ptds>(variant("cuMemcpyDtoH"))(&word, source, 4));
    EXPECT_EQ(word, 6);
}

TEST_F(Stream, FinishesItsWorkAfterItIsDestroyed) {
    CUdeviceptr word = upload({0});
    CUstream stream = newStream();
    Gate gate(stream);
    ASSERT_OK(cuMemsetD32Async(word, 3, 1, stream));
    ASSERT_OK(cuStreamDestroy(stream));
    gate.openSoon();
    EXPECT_EQ(download(word, 1), Words{3});
}

TEST_F(Stream, RunsHostFunctionsInOrder) {
    struct Seen {
        uint32_t* word = pinned({0});
        Words values;
        CUstream stream = nullptr;
        CUresult status = CUDA_ERROR_UNKNOWN, ownCall = CUDA_SUCCESS;
    } seen;
    auto function = [](void* data) {
        auto& into = *static_cast<Seen*>(data);
        into.values.push_back(*into.word);
        into.ownCall = cuCtxSynchronize();
    };
    auto callback = [](CUstream stream, CUresult status, void* data) {
        auto& into = *static_cast<Seen*>(data);
        into.values.push_back(*into.word);
        into.stream = stream;
        into.status = status;
    };

    CUstream stream = newStream();
    ASSERT_OK(cuMemsetD32Async(addressOf(seen.word), 1, 1, stream));
    ASSERT_OK(cuLaunchHostFunc(stream, function, &seen));
    ASSERT_OK(cuMemsetD32Async(addressOf(seen.word), 2, 1, stream));
    ASSERT_OK(cuStreamAddCallback(stream, callback, &seen, 0));
    ASSERT_OK(cuStreamSynchronize(stream));
    EXPECT_EQ(seen.values, (Words{1, 2}));
    EXPECT_EQ(seen.stream, stream);
    EXPECT_EQ(seen.status, CUDA_SUCCESS);
    EXPECT_EQ(seen.ownCall, CUDA_ERROR_NOT_PERMITTED);
    EXPECT_EQ(cuLaunchHostFunc(stream, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Stream, TakesWorkFromManyThreadsAtOnce) {
    constexpr unsigned threadCount = 4;
    constexpr unsigned rounds = 20;
    CUfunction add = functionOf(loadModule(addKernel), "add");
    CUdeviceptr words = upload(Words(threadCount));
    std::vector<std::jthread> threads(threadCount);
    for (unsigned index = 0; index < threadCount; ++index)
        threads[index] = std::jthread([&, word = words + 4 * index] {
            must(cuCtxSetCurrent(context));
            // Only the implicit ordering keeps these additions from racing.
            for (unsigned round = 0; round < rounds; ++round) {
                CUstream own = newStream();
                for (CUstream stream : {own, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, CU_STREAM_LEGACY})
                    EXPECT_OK(launch(add, {.stream = stream}, word, 1));
                EXPECT_OK(cuStreamDestroy(own));
            }
        });
    threads.clear();
    EXPECT_EQ(download(words, threadCount), Words(threadCount, 4 * rounds));
}

TEST_F(Event, IsReachedWhenEarlierWorkIsDone) {
    CUevent event = newEvent(CU_EVENT_BLOCKING_SYNC);
    EXPECT_OK(cuEventQuery(event));
    EXPECT_OK(cuEventSynchronize(event));

    Gate gate(nullptr);
    ASSERT_OK(cuEventRecordWithFlags(event, nullptr, CU_EVENT_RECORD_DEFAULT));
    EXPECT_EQ(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    gate.openSoon();
    ASSERT_OK(cuEventSynchronize(event));
    EXPECT_OK(cuEventQuery(event));
}

TEST_F(Event, HoldsAStreamBackEvenIfItIsThenReusedAndDestroyed) {
    CUstream earlier = newStream(CU_STREAM_NON_BLOCKING);
    CUstream later = newStream(CU_STREAM_NON_BLOCKING);
    EXPECT_TRUE(waitsFor(later, earlier, [&] {
        CUevent event = newEvent(CU_EVENT_DISABLE_TIMING);
        must(cuEventRecord(event, earlier));
        must(cuStreamWaitEvent(later, event, 0));
        must(cuEventRecord(event, nullptr));
        must(cuEventDestroy(event));
    }));
}

TEST_F(Event, MeasuresTheTimeBetweenRecords) {
    CUevent start = newEvent();
    CUevent end = newEvent();
    float milliseconds = 0;
    EXPECT_EQ(cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_INVALID_HANDLE);

    auto before = std::chrono::steady_clock::now();
    ASSERT_OK(cuEventRecord(start, nullptr));
    ASSERT_OK(cuEventSynchronize(start));
    Gate gate(nullptr);
    ASSERT_OK(cuEventRecord(end, nullptr));
    EXPECT_EQ(cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_NOT_READY);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    gate.open();
    ASSERT_OK(cuEventSynchronize(end));
    std::chrono::duration<float, std::milli> whole = std::chrono::steady_clock::now() - before;

    // The bounds hold however slow the machine is, with room for two clocks that differ.
    ASSERT_OK(cuEventElapsedTime(&milliseconds, start, end));
    EXPECT_GT(milliseconds, 9);
    EXPECT_LT(milliseconds, 2 * whole.count());
}

TEST_F(Event, CanStandForAWholeContextAndHoldOneBack) {
    CUstream earlier = newStream(CU_STREAM_NON_BLOCKING);
    CUstream later = newStream(CU_STREAM_NON_BLOCKING);
    CUevent event = newEvent();
    EXPECT_TRUE(waitsFor(later, earlier, [&] {
        must(cuCtxRecordEvent(context, event));
        must(cuCtxWaitEvent(context, event));
    }));

    CUdeviceptr word = upload({0});
    Gate gate(earlier);
    ASSERT_OK(cuMemsetD32Async(word, 1, 1, earlier));
    ASSERT_OK(cuCtxRecordEvent(context, event));
    ASSERT_OK(cuCtxWaitEvent(context, event));
    ASSERT_OK(cuMemsetD32Async(word, 2, 1, newStream(CU_STREAM_NON_BLOCKING)));
    EXPECT_EQ(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    gate.openSoon();
    ASSERT_OK(cuCtxSynchronize());
    EXPECT_EQ(download(word, 1), Words{2});

    CUcontext other = newContext();
    EXPECT_EQ(cuCtxRecordEvent(other, event), CUDA_ERROR_INVALID_HANDLE);
    ASSERT_OK(cuCtxDestroy(other));
}

TEST_F(Event, RefusesMisuse) {
    CUevent untimed = newEvent(CU_EVENT_DISABLE_TIMING);
    ASSERT_OK(cuEventRecord(untimed, nullptr));
    float milliseconds = 0;
    EXPECT_EQ(cuEventElapsedTime(&milliseconds, untimed, untimed), CUDA_ERROR_INVALID_HANDLE);
    EXPECT_EQ(cuEventCreate(&untimed, CU_EVENT_INTERPROCESS), CUDA_ERROR_INVALID_VALUE);

    CUcontext other = newContext();
    EXPECT_EQ(cuEventRecord(untimed, nullptr), CUDA_ERROR_INVALID_HANDLE);
    EXPECT_OK(cuStreamWaitEvent(nullptr, untimed, 0));
    ASSERT_OK(cuCtxDestroy(other));

    ASSERT_OK(cuEventDestroy(untimed));
    EXPECT_EQ(cuEventRecord(nullptr, nullptr), CUDA_ERROR_INVALID_HANDLE);
}

/// Whether a stream is still busy once it has had ample time for a little work.
bool isStuck(CUstream stream) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return cuStreamQuery(stream) == CUDA_ERROR_NOT_READY;
}

TEST_F(StreamValues, WaitsCompareAsTheirFlagsSay) {
    struct Case {
        unsigned comparison;
        uint64_t value, holds, releases;
    };
    constexpr uint64_t ones = ~uint64_t{0};
    const Case cases[] = {
        {CU_STREAM_WAIT_VALUE_GEQ, 5, 4, 6},
        {CU_STREAM_WAIT_VALUE_GEQ, 1, ones, 1}, // the comparison is cyclic
        {CU_STREAM_WAIT_VALUE_EQ, 5, 6, 5},
        {CU_STREAM_WAIT_VALUE_AND, 6, 9, 2},
        {CU_STREAM_WAIT_VALUE_NOR, ones - 1, 1, 2},
    };
    ASSERT_TRUE(deviceAttribute(CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS));
    ASSERT_TRUE(deviceAttribute(CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR));
    CUstream narrow = newStream(CU_STREAM_NON_BLOCKING);
    CUstream wide = newStream(CU_STREAM_NON_BLOCKING);
    CUstream writer = newStream(CU_STREAM_NON_BLOCKING);
    for (CUdeviceptr words : {upload(Words(4)), addressOf(pinned(Words(4)))}) {
        for (const Case& each : cases) {
            auto write = [&](uint64_t value) {
                must(cuStreamWriteValue32(writer, words, value, 0));
                must(cuStreamWriteValue64(writer, words + 8, value, 0));
                must(cuStreamSynchronize(writer));
            };
            write(each.holds);
            ASSERT_OK(cuStreamWaitValue32(narrow, words, each.value, each.comparison));
            ASSERT_OK(cuStreamWaitValue64(wide, words + 8, each.value, each.comparison));
            EXPECT_TRUE(isStuck(narrow) && cuStreamQuery(wide) == CUDA_ERROR_NOT_READY) << each.comparison;
            write(each.releases);
            ASSERT_OK(cuCtxSynchronize());
        }
    }
}

TEST_F(StreamValues, AWaitHoldsBackAllThatFollowsItButNotTheCaller) {
    CUfunction add = loadAdd();
    uint32_t* flag = pinned({0});
    CUdeviceptr words = upload({0, 0});
    CUstream stream = newStream();
    CUstream follower = newStream(CU_STREAM_NON_BLOCKING);
    CUevent event = newEvent();

    ASSERT_OK(cuStreamWaitValue32(stream, addressOf(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
    for (uint32_t value : {10, 20}) // the calls must keep their own copies of the source and the arguments
        ASSERT_OK(cuMemcpyHtoDAsync(words + value / 20 * 4, &value, 4, stream));
    for (uint32_t amount : {1, 2})
        ASSERT_OK(launch(add, {.threads = 2, .stream = stream}, words, amount));
    ASSERT_OK(launch(add, {}, words, 100)); // the legacy stream follows
    ASSERT_OK(cuEventRecord(event, nullptr));
    ASSERT_OK(cuStreamWaitEvent(follower, event, 0));
    ASSERT_OK(cuMemcpyDtoDAsync(words + 4, words, 4, follower));
    ASSERT_OK(cuStreamDestroy(stream));

    EXPECT_TRUE(isStuck(follower));
    EXPECT_EQ(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    ASSERT_OK(cuEventRecord(event, newStream(CU_STREAM_NON_BLOCKING)));
    EXPECT_OK(cuEventSynchronize(event));
    EXPECT_TRUE(isStuck(follower));

    std::atomic_ref(*flag).store(1);
    ASSERT_OK(cuStreamSynchronize(follower));
    EXPECT_EQ(download(words, 2), (Words{113, 113}));
}

TEST_F(StreamValues, ABatchRunsInOrderOrNotAtAll) {
    CUdeviceptr words = upload(Words(4));
    std::array<CUstreamBatchMemOpParams, 4> batch{};
    batch[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, words, {7}};
    batch[1].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, words, {7}, CU_STREAM_WAIT_VALUE_EQ};
    batch[2].memoryBarrier = {CU_STREAM_MEM_OP_BARRIER, CU_STREAM_MEMORY_BARRIER_TYPE_SYS};
    batch[3].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_64, words + 4, {.value64 = 0x9'0000'0008}};
    EXPECT_EQ(cuStreamBatchMemOp(nullptr, batch.size(), batch.data(), 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(download(words, 4), Words(4));

    batch[3].writeValue.address = words + 8;
    ASSERT_OK(cuStreamBatchMemOp(nullptr, batch.size(), batch.data(), 0));
    EXPECT_EQ(download(words, 4), (Words{7, 0, 8, 9}));

    std::vector tooMany(256, batch[0]);
    EXPECT_EQ(cuStreamBatchMemOp(nullptr, tooMany.size(), tooMany.data(), 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuStreamBatchMemOp(nullptr, 1, nullptr, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuStreamWaitValue32(nullptr, 0, 0, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuStreamWaitValue32(nullptr, words, 0, 4), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuStreamWaitValue32(nullptr, words, 0, CU_STREAM_WAIT_VALUE_FLUSH),
              deviceAttribute(CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES) ? CUDA_SUCCESS
                                                                           : CUDA_ERROR_NOT_SUPPORTED);
}

TEST_F(Semaphore, OnlyARealOneIsImported) {
    CUexternalSemaphore semaphore = nullptr;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description{};
    EXPECT_EQ(cuImportExternalSemaphore(&semaphore, &description), CUDA_ERROR_INVALID_VALUE);
    description = {CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, {eventfd(0, 0)}};
    EXPECT_NE(cuImportExternalSemaphore(&semaphore, &description), CUDA_SUCCESS);
    EXPECT_EQ(close(description.handle.fd), 0) << "a refused descriptor stays the caller's";
}

} // namespace
