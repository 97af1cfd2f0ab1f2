// The ordinary types of node, and changes to them.

#include "tests/conformance/graph_fixture.h"

namespace {

using GraphNode = InContext;

constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

TEST_F(GraphNode, AKernelCopiesItsArgumentsAndCanBeChanged) {
    CUdeviceptr words = upload({0, 0});
    uint32_t amount = 1;
    void* arguments[] = {&words, &amount};
    CUDA_KERNEL_NODE_PARAMS kernel{loadAdd(), 1, 1, 1, 2, 1, 1, 0, arguments};
    CUgraph graph = newGraph();
    CUgraphNode node = get(cuGraphAddKernelNode, graph, nullptr, 0, &kernel);
    amount = 10;
    CUgraphExec executable = instantiate(graph);
    run(executable);
    EXPECT_EQ(download(words, 2), (Words{1, 1}));

    auto stored = getOf(cuGraphKernelNodeGetParams, node);
    EXPECT_EQ(stored.func, kernel.func);
    EXPECT_EQ(stored.blockDimX, 2);
    EXPECT_EQ(*static_cast<uint32_t*>(stored.kernelParams[1]), 1);

    ASSERT_OK(cuGraphExecKernelNodeSetParams(executable, node, &kernel));
    struct {
        CUdeviceptr words;
        uint32_t amount;
    } packed{words + 4, 100};
    size_t size = sizeof packed;
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    kernel = {kernel.func, 1, 1, 1, 1, 1, 1, 0, nullptr, extra};
    ASSERT_OK(cuGraphKernelNodeSetParams(node, &kernel));
    stored = getOf(cuGraphKernelNodeGetParams, node);
    EXPECT_EQ(stored.kernelParams, nullptr);
    ASSERT_OK(cuGraphKernelNodeSetParams(node, &stored));
    kernel.blockDimX = 2000;
    EXPECT_EQ(cuGraphKernelNodeSetParams(node, &kernel), invalid);

    run(executable);
    run(instantiate(graph));
    EXPECT_EQ(download(words, 2), (Words{11, 111}));
}

TEST_F(GraphNode, AKernelHasAttributes) {
    CUdeviceptr word = upload({0});
    CUlibrary library =
        get(cuLibraryLoadData, ptx(addKernel).c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    Launching adding(nullptr, word, 1);
    CUgraphNodeParams parameters = adding;
    parameters.kernel.kern = get(cuLibraryGetKernel, library, "add");
    CUgraph graph = newGraph();
    CUgraphNode first = add(graph, parameters);
    CUgraphNode second = add(graph, parameters, {first});
    add(graph, parameters, {second});

    CUkernelNodeAttrValue value{.priority = -1};
    ASSERT_OK(cuGraphKernelNodeSetAttribute(first, CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &value));
    value.cooperative = 1;
    ASSERT_OK(cuGraphKernelNodeSetAttribute(first, CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, &value));
    ASSERT_OK(cuGraphKernelNodeCopyAttributes(second, first));
    ASSERT_OK(cuGraphNodeSetParams(second, &parameters));
    ASSERT_OK(cuGraphKernelNodeGetAttribute(second, CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &value));
    EXPECT_EQ(value.priority, -1);
    ASSERT_OK(cuGraphKernelNodeGetAttribute(second, CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, &value));
    EXPECT_EQ(value.cooperative, 1);
    EXPECT_EQ(cuGraphKernelNodeGetAttribute(second, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value),
              invalid);

    run(instantiate(graph, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY));
    EXPECT_EQ(download(word, 1), Words{3});
    EXPECT_OK(cuLibraryUnload(library));
}

TEST_F(GraphNode, ACopyReadsPageableMemoryWhenItRuns) {
    Words source{1, 2, 3, 4};
    Words result(2);
    CUdeviceptr words = upload(Words(2));
    CUDA_MEMCPY3D column{.srcXInBytes = 4,
                         .srcMemoryType = CU_MEMORYTYPE_HOST,
                         .srcHost = source.data(),
                         .srcPitch = 8,
                         .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                         .dstDevice = words,
                         .dstPitch = 4,
                         .WidthInBytes = 4,
                         .Height = 2,
                         .Depth = 1};
    CUgraph graph = newGraph();
    CUgraphNode host = add(graph, calling(increment, &source[1]));
    CUgraphNode in = get(cuGraphAddMemcpyNode, graph, &host, 1, &column, context);
    CUgraphNode out = add(graph, copying(addressOf(result.data()), words, 2), {in});
    CUgraphExec executable = instantiate(graph);

    Gate gate(nullptr);
    ASSERT_OK(cuGraphLaunch(executable, nullptr));
    source[3] = 9;
    gate.open();
    ASSERT_OK(cuCtxSynchronize());
    EXPECT_EQ(result, (Words{3, 9}));

    EXPECT_EQ(getOf(cuGraphMemcpyNodeGetParams, in).srcPitch, 8);
    EXPECT_EQ(cuGraphExecMemcpyNodeSetParams(executable, in, &column, context), invalid); // two dimensions
    CUDA_MEMCPY3D second = copying(addressOf(result.data()), words + 4).memcpy.copyParams;
    ASSERT_OK(cuGraphExecMemcpyNodeSetParams(executable, out, &second, context));
    run(executable);
    EXPECT_EQ(result, (Words{9, 9}));

    column.srcXInBytes = 0;
    ASSERT_OK(cuGraphMemcpyNodeSetParams(in, &column));
    run(instantiate(graph));
    EXPECT_EQ(result, (Words{1, 3}));
}

TEST_F(GraphNode, AFillCoversRows) {
    CUdeviceptr words = upload(Words(4));
    CUDA_MEMSET_NODE_PARAMS fill{words, 8, 0x0102, 2, 2, 2};
    CUgraph graph = newGraph();
    CUgraphNode node = get(cuGraphAddMemsetNode, graph, nullptr, 0, &fill, context);
    CUgraphExec executable = instantiate(graph);
    run(executable);
    fill = {words + 4, 8, 7, 2, 2, 2};
    ASSERT_OK(cuGraphExecMemsetNodeSetParams(executable, node, &fill, context));
    run(executable);
    EXPECT_EQ(download(words, 4), (Words{0x01020102, 0x00070007, 0x01020102, 0x00070007}));

    fill.width = 1;
    EXPECT_EQ(cuGraphExecMemsetNodeSetParams(executable, node, &fill, context), invalid);
    ASSERT_OK(cuGraphMemsetNodeSetParams(node, &fill));
    fill.elementSize = 3;
    EXPECT_EQ(cuGraphMemsetNodeSetParams(node, &fill), invalid);
    EXPECT_EQ(getOf(cuGraphMemsetNodeGetParams, node).width, 1);
    CUDA_HOST_NODE_PARAMS other{};
    EXPECT_EQ(cuGraphHostNodeGetParams(node, &other), invalid);
}

TEST_F(GraphNode, AHostFunctionIsCalledAtEachLaunch) {
    Words counts(3);
    CUDA_HOST_NODE_PARAMS host{increment, counts.data()};
    CUgraph graph = newGraph();
    CUgraphNode node = get(cuGraphAddHostNode, graph, nullptr, 0, &host);
    CUgraphExec executable = instantiate(graph);
    run(executable);
    run(executable);
    host.userData = &counts[1];
    ASSERT_OK(cuGraphExecHostNodeSetParams(executable, node, &host));
    host.userData = &counts[2];
    ASSERT_OK(cuGraphHostNodeSetParams(node, &host));
    run(executable);
    EXPECT_EQ(counts, (Words{2, 1, 0}));
    EXPECT_EQ(getOf(cuGraphHostNodeGetParams, node).userData, &counts[2]);
}

TEST_F(GraphNode, AChildIsClonedOrMoved) {
    CUdeviceptr word = upload({0});
    CUfunction function = loadAdd();
    auto adding = [&](uint32_t amount) {
        CUgraph child = newGraph();
        add(child, Launching(function, word, amount));
        return child;
    };
    CUgraph graph = newGraph();
    CUgraph original = adding(1);
    CUgraphNode fill = add(graph, filling(word, 0));
    CUgraphNode node = get(cuGraphAddChildGraphNode, graph, &fill, 1, original);
    CUgraph moved = adding(10);
    add(graph, embedding(moved, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE), {node});
    add(original, filling(word, 999));
    CUgraph inner = getOf(cuGraphChildGraphNodeGetGraph, node);
    EXPECT_EQ(cuGraphDestroy(moved), invalid);
    EXPECT_EQ(tryAdd(moved, embedding(graph, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE)), invalid);

    CUgraphExec executable = instantiate(graph);
    run(executable);
    EXPECT_EQ(download(word, 1), Words{11});

    EXPECT_EQ(cuGraphExecChildGraphNodeSetParams(executable, node, original), invalid);
    ASSERT_OK(cuGraphExecChildGraphNodeSetParams(executable, node, adding(2)));
    run(executable);
    EXPECT_EQ(download(word, 1), Words{12});

    add(inner, Launching(function, word, 100), nodesOf(inner));
    run(instantiate(graph));
    EXPECT_EQ(download(word, 1), Words{111});
    CUgraphNodeParams replacement = embedding(adding(3));
    ASSERT_OK(cuGraphNodeSetParams(node, &replacement));
    run(instantiate(graph));
    EXPECT_EQ(download(word, 1), Words{13});
}

TEST_F(GraphNode, EventsTieAGraphToOtherStreams) {
    CUdeviceptr words = upload({0, 0, 0});
    CUstream before = newStream(CU_STREAM_NON_BLOCKING);
    CUstream after = newStream(CU_STREAM_NON_BLOCKING);
    CUevent ready = newEvent();
    CUevent done = newEvent();
    CUgraph graph = newGraph();
    CUgraphNode wait = get(cuGraphAddEventWaitNode, graph, nullptr, 0, done);
    CUgraphNode copy = add(graph, copying(words + 4, words), {wait});
    CUgraphNode record = get(cuGraphAddEventRecordNode, graph, &copy, 1, ready);
    CUgraphExec executable = instantiate(graph);
    ASSERT_OK(cuGraphExecEventWaitNodeSetEvent(executable, wait, ready));
    ASSERT_OK(cuGraphExecEventRecordNodeSetEvent(executable, record, done));

    Gate gate(before);
    ASSERT_OK(cuMemsetD32Async(words, 8, 1, before));
    ASSERT_OK(cuEventRecord(ready, before));
    ASSERT_OK(cuGraphLaunch(executable, nullptr));
    EXPECT_EQ(cuEventQuery(done), CUDA_ERROR_NOT_READY);
    ASSERT_OK(cuStreamWaitEvent(after, done, 0));
    ASSERT_OK(cuMemcpyDtoDAsync(words + 8, words + 4, 4, after));
    gate.openSoon();
    ASSERT_OK(cuStreamSynchronize(after));
    EXPECT_EQ(download(words, 3), (Words{8, 8, 8}));

    ASSERT_OK(cuGraphEventWaitNodeSetEvent(wait, ready));
    ASSERT_OK(cuGraphEventRecordNodeSetEvent(record, done));
    EXPECT_EQ(getOf(cuGraphEventWaitNodeGetEvent, wait), ready);
    EXPECT_EQ(getOf(cuGraphEventRecordNodeGetEvent, record), done);
    EXPECT_EQ(cuGraphEventWaitNodeSetEvent(record, ready), invalid);
}

TEST_F(GraphNode, SemaphoreNodesTakeOnlyRealSemaphores) {
    CUgraph graph = newGraph();
    CUDA_EXT_SEM_SIGNAL_NODE_PARAMS signals{};
    CUDA_EXT_SEM_WAIT_NODE_PARAMS waits{};
    CUgraphNode signal = get(cuGraphAddExternalSemaphoresSignalNode, graph, nullptr, 0, &signals);
    CUgraphNode wait = get(cuGraphAddExternalSemaphoresWaitNode, graph, &signal, 1, &waits);
    EXPECT_EQ(typeOf(signal), CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL);
    EXPECT_EQ(typeOf(wait), CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT);
    CUgraphExec executable = instantiate(graph);
    run(executable);

    CUexternalSemaphore none = nullptr;
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signalValue{};
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS waitValue{};
    signals = {&none, &signalValue, 1};
    waits = {&none, &waitValue, 1};
    EXPECT_NE(cuGraphExternalSemaphoresSignalNodeSetParams(signal, &signals), CUDA_SUCCESS);
    EXPECT_NE(cuGraphExternalSemaphoresWaitNodeSetParams(wait, &waits), CUDA_SUCCESS);
    EXPECT_NE(cuGraphExecExternalSemaphoresSignalNodeSetParams(executable, signal, &signals), CUDA_SUCCESS);
    EXPECT_NE(cuGraphExecExternalSemaphoresWaitNodeSetParams(executable, wait, &waits), CUDA_SUCCESS);
    EXPECT_EQ(getOf(cuGraphExternalSemaphoresSignalNodeGetParams, signal).numExtSems, 0);
    EXPECT_EQ(getOf(cuGraphExternalSemaphoresWaitNodeGetParams, wait).numExtSems, 0);
}

TEST_F(GraphNode, ABatchWaitsWhileAnotherBranchRuns) {
    uint32_t* flags = pinned({0, 0});
    CUdeviceptr word = upload({0});
    std::array<CUstreamBatchMemOpParams, 2> operations{};
    operations[0].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, addressOf(flags), {1}};
    operations[1].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, word, {5}};
    CUDA_BATCH_MEM_OP_NODE_PARAMS batch{context, 2, operations.data()};
    CUgraph graph = newGraph();
    CUgraphNode node = get(cuGraphAddBatchMemOpNode, graph, nullptr, 0, &batch);
    auto setFlag = [](void* flag) { std::atomic_ref(*static_cast<uint32_t*>(flag)) = 1; };
    add(graph, calling(setFlag, flags + 1), {add(graph, filling(upload({0}), 1))});
    operations[1].writeValue.value = 6;
    EXPECT_EQ(getOf(cuGraphBatchMemOpNodeGetParams, node).paramArray[1].writeValue.value, 5);

    CUgraphExec executable = instantiate(graph);
    ASSERT_OK(cuGraphLaunch(executable, nullptr));
    EXPECT_TRUE(eventually([&] { return std::atomic_ref(flags[1]) == 1; }));
    EXPECT_EQ(cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
    std::atomic_ref(flags[0]).store(1);
    EXPECT_EQ(download(word, 1), Words{5});

    ASSERT_OK(cuGraphExecBatchMemOpNodeSetParams(executable, node, &batch));
    run(executable);
    EXPECT_EQ(download(word, 1), Words{6});
    batch.count = 1;
    EXPECT_EQ(cuGraphExecBatchMemOpNodeSetParams(executable, node, &batch), invalid);
    ASSERT_OK(cuGraphBatchMemOpNodeSetParams(node, &batch));
    EXPECT_EQ(getOf(cuGraphBatchMemOpNodeGetParams, node).count, 1);
}

} // namespace
