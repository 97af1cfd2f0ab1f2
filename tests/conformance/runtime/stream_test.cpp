// Streams, events and capture.

#include "tests/conformance/fixture.h"
#include "tests/conformance/runtime/fixture.h"

// What `--default-stream per-thread` turns the calls into.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" decltype(cudaStreamQuery) cudaStreamQuery_ptsz;
extern "C" decltype(cudaMemcpy) cudaMemcpy_ptds;
// NOLINTEND(readability-identifier-naming)

namespace runtime {
namespace {

using Streams = Test;

TEST_F(Streams, DescribeThemselves) {
    int greatest = 0;
    int least = get(cudaDeviceGetStreamPriorityRange, &greatest);
    must(cudaSetDevice(secondDevice()));
    cudaStream_t urgent = get(cudaStreamCreateWithPriority, cudaStreamNonBlocking, greatest);
    cudaStream_t plain = get(cudaStreamCreate);
    EXPECT_EQ(getOf(cudaStreamGetPriority, urgent), greatest);
    EXPECT_EQ(getOf(cudaStreamGetPriority, plain), least);
    EXPECT_EQ(getOf(cudaStreamGetFlags, urgent), cudaStreamNonBlocking);
    EXPECT_EQ(getOf(cudaStreamGetDevice, urgent), secondDevice());
    EXPECT_NE(getOf(cudaStreamGetId, urgent), getOf(cudaStreamGetId, plain));

    cudaStreamAttrValue value{.syncPolicy = cudaSyncPolicyYield};
    must(cudaStreamSetAttribute(urgent, cudaStreamAttributeSynchronizationPolicy, &value));
    must(cudaStreamCopyAttributes(plain, urgent));
    value = {};
    must(cudaStreamGetAttribute(plain, cudaStreamAttributeSynchronizationPolicy, &value));
    EXPECT_EQ(value.syncPolicy, cudaSyncPolicyYield);
    EXPECT_DONE(cudaStreamDestroy(plain));
}

TEST_F(Streams, WaitForEventsAndNotReadyIsNoError) {
    cudaStream_t first = newStream();
    cudaStream_t second = newStream();
    cudaEvent_t start = get(cudaEventCreate);
    cudaEvent_t end = get(cudaEventCreate);
    must(cudaEventRecord(start, first));
    must(cudaEventSynchronize(start));
    Gate gate(first);
    must(cudaEventRecordWithFlags(end, first, cudaEventRecordDefault));
    must(cudaStreamWaitEvent(second, end));
    EXPECT_EQ(cudaEventQuery(end), cudaErrorNotReady);
    EXPECT_EQ(cudaStreamQuery(second), cudaErrorNotReady);
    EXPECT_DONE(cudaPeekAtLastError());

    gate.openSoon();
    must(cudaStreamSynchronize(second));
    EXPECT_DONE(cudaEventQuery(end));
    EXPECT_DONE(cudaStreamQuery(second));
    EXPECT_GT(get(cudaEventElapsedTime, start, end), 10);
    EXPECT_DONE(cudaEventDestroy(end));
}

TEST_F(Streams, CallTheHostInOrder) {
    static std::vector<cudaStream_t> seen;
    cudaStream_t stream = newStream();
    must(cudaLaunchHostFunc(stream, [](void*) { seen = {nullptr}; }, nullptr));
    must(cudaStreamAddCallback(
        stream, [](cudaStream_t own, cudaError_t, void*) { seen.push_back(own); }, nullptr, 0));
    must(cudaStreamSynchronize(stream));
    EXPECT_THAT(seen, testing::ElementsAre(nullptr, stream));
}

TEST_F(Streams, TheDefaultOneCanBePerThread) {
    uint32_t* word = upload({1});
    uint32_t* host = pinned({0});
    must(cudaStreamSynchronize(cudaStreamPerThread));
    {
        Gate gate(newStream());
        EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
        EXPECT_DONE(cudaStreamQuery_ptsz(nullptr));
    }
    Gate gate(cudaStreamPerThread);
    must(launch(&device::add, {.stream = cudaStreamPerThread}, word, 1));
    EXPECT_EQ(cudaStreamQuery_ptsz(nullptr), cudaErrorNotReady);
    gate.openSoon();
    must(cudaMemcpy_ptds(host, word, 4, toHost));
    EXPECT_EQ(*host, 2);
}

TEST_F(Streams, AreCaptured) {
    uint32_t* word = upload({1});
    cudaStream_t stream = newStream();
    must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    EXPECT_EQ(getOf(cudaStreamIsCapturing, stream), cudaStreamCaptureStatusActive);
    must(cudaMemsetAsync(word, 0, 4, stream));
    cudaStreamCaptureStatus status{};
    const cudaGraphNode_t* dependencies = nullptr;
    size_t count = 0;
    must(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &dependencies, nullptr, &count));
    ASSERT_EQ(count, 1);
    cudaGraphNode_t fill = dependencies[0];
    cudaGraph_t graph = getOf(cudaStreamEndCapture, stream);

    must(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeThreadLocal));
    must(cudaStreamUpdateCaptureDependencies(stream, &fill, nullptr, 1, cudaStreamSetCaptureDependencies));
    must(launch(&device::add, {.stream = stream}, word, 5));
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    must(cudaThreadExchangeStreamCaptureMode(&mode));
    get(cudaMalloc, 4); // which only that mode allows
    must(cudaThreadExchangeStreamCaptureMode(&mode));
    run(get(cudaGraphInstantiate, getOf(cudaStreamEndCapture, stream), 0));
    EXPECT_EQ(download(word, 1), Words{5});

    must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_REFUSED(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
    EXPECT_REFUSED(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
}

} // namespace
} // namespace runtime
