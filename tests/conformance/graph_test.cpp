// The structure of graphs that are built by hand.

#include "tests/conformance/graph_fixture.h"

#include <unistd.h>

#include <fstream>
#include <sstream>

namespace {

using testing::HasSubstr;

using Graph = InContext;

constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

size_t edgeCount(CUgraph graph) {
    size_t count = 0;
    must(cuGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
    return count;
}

TEST_F(Graph, ListsItsNodesAndEdges) {
    CUgraph graph = newGraph();
    CUgraphNode a = get(cuGraphAddEmptyNode, graph, nullptr, 0);
    CUgraphNode b = add(graph, nothing());
    CUgraphNode c = add(graph, nothing(), {b, a});
    EXPECT_EQ(nodesOf(graph), (Nodes{a, b, c}));
    EXPECT_EQ(dependenciesOf(c), (Nodes{b, a}));

    Nodes from(3, c);
    Nodes to(3, c);
    size_t count = 3;
    ASSERT_OK(cuGraphGetRootNodes(graph, from.data(), &count));
    EXPECT_EQ(from, (Nodes{a, b, nullptr}));
    EXPECT_EQ(count, 2);

    ASSERT_OK(cuGraphAddDependencies(graph, &a, &b, nullptr, 1));
    ASSERT_OK(cuGraphRemoveDependencies(graph, &a, &c, nullptr, 1));
    count = 3;
    ASSERT_OK(cuGraphGetEdges(graph, from.data(), to.data(), nullptr, &count));
    EXPECT_EQ(from, (Nodes{a, b, nullptr}));
    EXPECT_EQ(to, (Nodes{b, c, nullptr}));
    count = 1;
    ASSERT_OK(cuGraphNodeGetDependentNodes(b, to.data(), nullptr, &count));
    EXPECT_EQ(to[0], c);

    ASSERT_OK(cuGraphDestroyNode(b));
    ASSERT_OK(cuGraphDestroyNode(a));
    EXPECT_EQ(nodesOf(graph), Nodes{c});
    EXPECT_EQ(edgeCount(graph), 0);
    run(instantiate(graph));
    ASSERT_OK(cuGraphDestroy(graph));
}

TEST_F(Graph, StaysAsItWasAfterBadInput) {
    CUgraph graph = newGraph();
    CUgraphNode a = add(graph, nothing());
    CUgraphNode b = add(graph, nothing(), {a});
    CUgraphNode c = add(graph, nothing());
    CUgraphNode foreign = add(newGraph(), nothing());

    EXPECT_EQ(tryAdd(graph, nothing(), {a, foreign}), invalid);
    EXPECT_EQ(tryAdd(graph, nothing(), {a, a}), invalid);
    EXPECT_EQ(tryAdd(graph, filling(0, 0)), invalid);
    EXPECT_EQ(tryAdd(graph, calling(nullptr, nullptr)), invalid);
    EXPECT_EQ(tryAdd(nullptr, nothing()), invalid);
    static_assert(sizeof(CUgraphNodeParams) == 256);
    for (size_t offset : {4, 15, 32, 247, 255}) {
        CUgraphNodeParams dirty = calling(increment, nullptr);
        reinterpret_cast<char*>(&dirty)[offset] = 1;
        EXPECT_EQ(tryAdd(graph, dirty), invalid) << offset;
    }
    for (auto [source, target] : {std::pair(a, b), {a, a}, {a, foreign}, {b, c}})
        EXPECT_EQ(cuGraphAddDependencies(graph, Nodes{b, source}.data(), Nodes{c, target}.data(), nullptr, 2),
                  invalid);
    EXPECT_EQ(cuGraphRemoveDependencies(graph, Nodes{a, a}.data(), Nodes{b, c}.data(), nullptr, 2), invalid);

    EXPECT_EQ(nodesOf(graph), (Nodes{a, b, c}));
    EXPECT_EQ(edgeCount(graph), 1);
}

TEST_F(Graph, WithACycleCannotBeInstantiated) {
    CUgraph graph = newGraph();
    CUgraphNode a = add(graph, nothing());
    CUgraphNode b = add(graph, nothing(), {a});
    add(graph, nothing(), {b});
    ASSERT_OK(cuGraphAddDependencies(graph, &b, &a, nullptr, 1));

    CUgraphExec executable = nullptr;
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
    EXPECT_EQ(cuGraphInstantiateWithParams(&executable, graph, &parameters), invalid);
    EXPECT_EQ(parameters.result_out, CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE);
    EXPECT_THAT(parameters.hErrNode_out, testing::AnyOf(a, b));

    ASSERT_OK(cuGraphRemoveDependencies(graph, &b, &a, nullptr, 1));
    parameters.flags = CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    ASSERT_OK(cuGraphInstantiateWithParams(&executable, graph, &parameters));
    EXPECT_EQ(parameters.result_out, CUDA_GRAPH_INSTANTIATE_SUCCESS);
    EXPECT_EQ(getOf(cuGraphExecGetFlags, executable), CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    EXPECT_EQ(cuGraphInstantiate(&executable, graph, 1 << 10), invalid);
}

TEST_F(Graph, KeepsEdgeData) {
    CUdeviceptr word = upload({0});
    Launching adding(loadAdd(), word, 1);
    CUgraph graph = newGraph();
    CUgraphNode a = add(graph, adding);
    CUgraphNode b = add(graph, adding);
    CUgraphNode empty = add(graph, nothing());
    CUgraphEdgeData data{CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    EXPECT_EQ(cuGraphAddDependencies(graph, &a, &empty, &data, 1), invalid);
    ASSERT_OK(cuGraphAddDependencies(graph, &a, &b, &data, 1));

    CUgraphNode found = nullptr;
    CUgraphEdgeData foundData{};
    size_t count = 1;
    EXPECT_EQ(cuGraphNodeGetDependencies(b, &found, nullptr, &count), CUDA_ERROR_LOSSY_QUERY);
    ASSERT_OK(cuGraphNodeGetDependencies(b, &found, &foundData, &count));
    EXPECT_EQ(foundData.type, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
    EXPECT_EQ(cuGraphRemoveDependencies(graph, &a, &b, nullptr, 1), invalid);
    EXPECT_OK(cuGraphRemoveDependencies(graph, &a, &b, &data, 1));
}

TEST_F(Graph, AnswersThroughOlderRevisionsToo) {
    auto older = []<class Function>(const char* name, Function& function) {
        must(cuGetProcAddress(name, reinterpret_cast<void**>(&function), 11000, 0, nullptr));
    };
    CUresult (*addKernelNode)(CUgraphNode*, CUgraph, const CUgraphNode*, size_t,
                              const CUDA_KERNEL_NODE_PARAMS_v1*){};
    CUresult (*connect)(CUgraph, const CUgraphNode*, const CUgraphNode*, size_t){};
    CUresult (*instantiateWithLog)(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t){};
    CUresult (*update)(CUgraphExec, CUgraph, CUgraphNode*, CUgraphExecUpdateResult*){};
    older("cuGraphAddKernelNode", addKernelNode);
    older("cuGraphAddDependencies", connect);
    older("cuGraphInstantiate", instantiateWithLog);
    older("cuGraphExecUpdate", update);

    CUdeviceptr word = upload({0});
    uint32_t amount = 3;
    void* arguments[] = {&word, &amount};
    CUDA_KERNEL_NODE_PARAMS_v1 kernel{loadAdd(), 1, 1, 1, 1, 1, 1, 0, arguments};
    CUgraph graph = newGraph();
    CUgraphNode second = get(addKernelNode, graph, nullptr, 0, &kernel);
    CUgraphNode first = add(graph, filling(word, 4));
    ASSERT_OK(connect(graph, &first, &second, 1));
    CUgraphExec executable = get(instantiateWithLog, graph, nullptr, nullptr, 0);
    run(executable);
    EXPECT_EQ(download(word, 1), Words{7});

    CUgraphExecUpdateResult result{};
    EXPECT_EQ(update(executable, newGraph(), &first, &result), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    EXPECT_EQ(result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
}

TEST_F(Graph, ACloneGoesItsOwnWay) {
    CUdeviceptr word = upload({0});
    CUgraph graph = newGraph();
    CUgraphNode fill = add(graph, filling(word, 5));
    CUgraphNode kernel = add(graph, Launching(loadAdd(), word, 2), {fill});
    CUgraph clone = get(cuGraphClone, graph);
    CUgraphNode twin = get(cuGraphNodeFindInClone, kernel, clone);
    EXPECT_EQ(dependenciesOf(twin), Nodes{get(cuGraphNodeFindInClone, fill, clone)});
    EXPECT_EQ(cuGraphNodeFindInClone(&twin, add(graph, nothing()), clone), invalid);

    ASSERT_OK(cuGraphDestroy(graph));
    run(instantiate(clone));
    EXPECT_EQ(download(word, 1), Words{7});
}

TEST_F(Graph, KeepsUserObjectsUntilItsLastLaunchIsDone) {
    static std::atomic<int> destroyed;
    destroyed = 0;
    CUhostFn destroy = [](void*) { ++destroyed; };
    CUuserObject object = nullptr;
    EXPECT_EQ(cuUserObjectCreate(&object, nullptr, destroy, 1, 0), invalid);
    object = get(cuUserObjectCreate, nullptr, destroy, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    ASSERT_OK(cuUserObjectRetain(object, 2));

    CUgraph graph = newGraph();
    add(graph, filling(upload({0}), 1));
    ASSERT_OK(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    ASSERT_OK(cuGraphRetainUserObject(graph, object, 1, 0));
    ASSERT_OK(cuUserObjectRelease(object, 2));
    CUgraph clone = get(cuGraphClone, graph);
    ASSERT_OK(cuGraphReleaseUserObject(graph, object, 2));
    CUgraphExec executable = instantiate(clone);
    ASSERT_OK(cuGraphDestroy(clone));

    Gate gate(nullptr);
    ASSERT_OK(cuGraphLaunch(executable, nullptr));
    ASSERT_OK(cuGraphExecDestroy(executable));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_EQ(destroyed, 0);
    gate.open();
    ASSERT_OK(cuCtxSynchronize());
    EXPECT_TRUE(eventually([] { return destroyed == 1; }));
}

TEST_F(Graph, PrintsItselfAsDot) {
    CUdeviceptr word = upload({0});
    CUgraph child = newGraph();
    add(child, copying(addressOf(pinned({0})), word));
    CUgraph graph = newGraph();
    add(graph, embedding(child),
        {add(graph, Launching(loadAdd(), word, 1), {add(graph, filling(word, 0xabc))})});

    std::string path = testing::TempDir() + "graph" + std::to_string(getpid()) + ".dot";
    auto print = [&](unsigned flags) {
        must(cuGraphDebugDotPrint(graph, path.c_str(), flags));
        std::stringstream text;
        text << std::ifstream(path).rdbuf();
        std::remove(path.c_str());
        return text.str();
    };
    std::string brief = print(0);
    EXPECT_THAT(brief, testing::AllOf(HasSubstr("digraph"), HasSubstr("add"), HasSubstr("MEMSET"),
                                      HasSubstr("DtoH"), HasSubstr("->")));
    EXPECT_EQ(std::ranges::count(brief, '{'), std::ranges::count(brief, '}'));
    EXPECT_GT(print(CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE).size(), brief.size());
    EXPECT_EQ(cuGraphDebugDotPrint(graph, (path + "/missing/graph.dot").c_str(), 0),
              CUDA_ERROR_OPERATING_SYSTEM);
}

} // namespace
