#include "tests/conformance/graph_fixture.h"

using namespace std::chrono_literals;

CUgraph newGraph() {
    return get(cuGraphCreate, 0);
}

CUgraphExec instantiate(CUgraph graph, uint64_t flags) {
    return get(cuGraphInstantiate, graph, flags);
}

void run(CUgraphExec executable) {
    must(cuGraphLaunch(executable, nullptr));
    must(cuStreamSynchronize(nullptr));
}

Nodes nodesOf(CUgraph graph) {
    size_t count = 0;
    must(cuGraphGetNodes(graph, nullptr, &count));
    Nodes nodes(count);
    must(cuGraphGetNodes(graph, nodes.data(), &count));
    return nodes;
}

Nodes dependenciesOf(CUgraphNode node) {
    size_t count = 0;
    must(cuGraphNodeGetDependencies(node, nullptr, nullptr, &count));
    Nodes nodes(count);
    must(cuGraphNodeGetDependencies(node, nodes.data(), nullptr, &count));
    return nodes;
}

CUgraphNodeType typeOf(CUgraphNode node) {
    return getOf(cuGraphNodeGetType, node);
}

CUresult tryAdd(CUgraph graph, CUgraphNodeParams parameters, const Nodes& after) {
    CUgraphNode node = nullptr;
    return cuGraphAddNode(&node, graph, after.data(), nullptr, after.size(), &parameters);
}

CUgraphNode add(CUgraph graph, CUgraphNodeParams* parameters, const Nodes& after) {
    return get(cuGraphAddNode, graph, after.data(), nullptr, after.size(), parameters);
}

CUgraphNode add(CUgraph graph, CUgraphNodeParams parameters, const Nodes& after) {
    return add(graph, &parameters, after);
}

CUgraphNodeParams nothing() {
    return {CU_GRAPH_NODE_TYPE_EMPTY};
}

CUgraphNodeParams filling(CUdeviceptr to, uint32_t value, size_t count) {
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_MEMSET};
    parameters.memset = {to, 0, value, 4, count, 1, get(cuCtxGetCurrent)};
    return parameters;
}

CUgraphNodeParams copying(CUdeviceptr to, CUdeviceptr from, size_t count) {
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_MEMCPY};
    parameters.memcpy.copyCtx = get(cuCtxGetCurrent);
    parameters.memcpy.copyParams = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                    .srcDevice = from,
                                    .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                    .dstDevice = to,
                                    .WidthInBytes = 4 * count,
                                    .Height = 1,
                                    .Depth = 1};
    return parameters;
}

CUgraphNodeParams calling(CUhostFn function, void* data) {
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_HOST};
    parameters.host = {function, data};
    return parameters;
}

void increment(void* word) {
    ++*static_cast<uint32_t*>(word);
}

CUgraphNodeParams embedding(CUgraph child, CUgraphChildGraphNodeOwnership ownership) {
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_GRAPH};
    parameters.graph = {child, ownership};
    return parameters;
}

CUgraph captured(CUstream stream, const std::function<void()>& work) {
    must(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    work();
    return getOf(cuStreamEndCapture, stream);
}

CUresult follow(CUstream later, CUstream earlier) {
    CUevent event = newEvent(CU_EVENT_DISABLE_TIMING);
    must(cuEventRecord(event, earlier));
    return cuStreamWaitEvent(later, event, 0);
}

bool eventually(const std::function<bool()>& condition) {
    auto deadline = std::chrono::steady_clock::now() + 20s;
    while (!condition() && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(1ms);
    return condition();
}
