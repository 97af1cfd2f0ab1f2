// The calls that CUDA 13 has dropped or changed.

#include "tests/conformance/runtime/fixture.h"

namespace runtime {
namespace {

using Older = Test;

TEST_F(Older, ThreadCallsAreDeviceCalls) {
    must(cudaThreadSetLimit(cudaLimitStackSize, 4096));
    EXPECT_EQ(get(cudaThreadGetLimit, cudaLimitStackSize), 4096);
    must(cudaThreadSetCacheConfig(cudaFuncCachePreferL1));
    EXPECT_EQ(get(cudaThreadGetCacheConfig), cudaFuncCachePreferL1);
    uint32_t* word = pinned({1});
    must(launch(&device::add, {}, word, 1));
    must(cudaThreadSynchronize());
    EXPECT_EQ(*word, 2);

    double number = 1.5;
    must(cudaSetDoubleForDevice(&number));
    must(cudaSetDoubleForHost(&number));
    EXPECT_EQ(number, 1.5);
    must(cudaThreadExit());
    EXPECT_EQ(get(cudaThreadGetLimit, cudaLimitStackSize), 1024);
}

TEST_F(Older, ManagedMemoryTakesDeviceNumbers) {
    void* memory = get(cudaMallocManaged, 4096, cudaMemAttachGlobal);
    auto location = [&](cudaMemRangeAttribute attribute) {
        int ordinal = 99;
        must(cudaMemRangeGetAttribute(&ordinal, sizeof ordinal, attribute, memory, 4096));
        return ordinal;
    };
    for (int ordinal : {secondDevice(), cudaCpuDeviceId}) {
        must(cudaMemAdvise(memory, 4096, cudaMemAdviseSetPreferredLocation, ordinal));
        must(cudaMemPrefetchAsync(memory, 4096, ordinal));
        EXPECT_EQ(location(cudaMemRangeAttributePreferredLocation), ordinal);
        EXPECT_EQ(location(cudaMemRangeAttributeLastPrefetchLocation), ordinal);
    }
}

TEST_F(Older, EdgesHaveNoData) {
    cudaGraph_t graph = newGraph();
    cudaGraphNode_t first = get(cudaGraphAddEmptyNode, graph, nullptr, 0);
    cudaGraphNode_t second = get(cudaGraphAddEmptyNode, graph, nullptr, 0);
    must(cudaGraphAddDependencies(graph, &first, &second, 1));

    std::array<cudaGraphNode_t, 4> found{};
    size_t count = 1;
    must(cudaGraphGetEdges(graph, found.data(), &found[1], &count));
    must(cudaGraphNodeGetDependencies(second, &found[2], &count));
    must(cudaGraphNodeGetDependentNodes(first, &found[3], &count));
    EXPECT_THAT(found, testing::ElementsAre(first, second, first, second));
    must(cudaGraphRemoveDependencies(graph, &first, &second, 1));
    must(cudaGraphGetEdges(graph, nullptr, nullptr, &count));
    EXPECT_EQ(count, 0);
}

TEST_F(Older, CapturedGraphsInstantiateAndUpdate) {
    uint32_t* word = upload({0});
    cudaStream_t stream = newStream();
    auto capture = [&](uint32_t amount) {
        must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        must(launch(&device::add, {.stream = stream}, word, amount));
        must(cudaStreamUpdateCaptureDependencies(stream, nullptr, 0, cudaStreamAddCaptureDependencies));
        cudaStreamCaptureStatus status{};
        unsigned long long id = 0;
        size_t count = 0;
        must(cudaStreamGetCaptureInfo(stream, &status, &id));
        must(cudaStreamGetCaptureInfo_v2(stream, &status, &id, nullptr, nullptr, &count));
        EXPECT_EQ(status, cudaStreamCaptureStatusActive);
        EXPECT_EQ(count, 1);
        return getOf(cudaStreamEndCapture, stream);
    };
#if CUDART_VERSION < 12000
    cudaGraphExec_t executable = get(cudaGraphInstantiate, capture(1), nullptr, nullptr, 0);
    run(executable);
    cudaGraphNode_t culprit = nullptr;
    cudaGraphExecUpdateResult result = cudaGraphExecUpdateError;
    must(cudaGraphExecUpdate(executable, capture(10), &culprit, &result));
    EXPECT_EQ(result, cudaGraphExecUpdateSuccess);
#else
    cudaGraphExec_t executable = get(cudaGraphInstantiate, capture(1), 0);
    run(executable);
    cudaGraphExecUpdateResultInfo outcome{};
    must(cudaGraphExecUpdate(executable, capture(10), &outcome));
#endif
    run(executable);
    EXPECT_EQ(download(word, 1), Words{11});
}

TEST_F(Older, TheDriversFunctionsAreFound) {
    void* function = nullptr;
    must(cudaGetDriverEntryPoint("cuDriverGetVersion", &function, cudaEnableDefault));
    int version = 0;
    EXPECT_EQ(reinterpret_cast<int (*)(int*)>(function)(&version), 0);
    EXPECT_EQ(version, get(cudaDriverGetVersion));
}

#if CUDART_VERSION >= 12000

TEST_F(Older, NodesAndBatchesHaveTheirEarlierParameters) {
    void* to = upload({0});
    cudaGraph_t graph = newGraph();
    cudaGraphNodeParams fill{cudaGraphNodeTypeMemset};
    fill.memset = {to, 0, 7, 4, 1, 1};
    get(cudaGraphAddNode, graph, nullptr, 0, &fill);
    run(get(cudaGraphInstantiate, graph, 0));
    EXPECT_EQ(download(to, 1), Words{7});

    void* from = upload({8});
    size_t bytes = 4;
    size_t first = 0;
    size_t failed = 0;
    cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
    must(cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &attributes, &first, 1, &failed, newStream()));
    EXPECT_EQ(download(to, 1), Words{8});
}

#endif

} // namespace
} // namespace runtime
