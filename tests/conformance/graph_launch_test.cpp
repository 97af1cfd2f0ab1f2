// Launches and updates of executable graphs.

#include "tests/conformance/graph_fixture.h"

#include <unistd.h>

namespace {

using GraphLaunch = InContext;
using GraphUpdate = InContext;

constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

TEST_F(GraphLaunch, FollowsEarlierOnesAndIgnoresLaterChanges) {
    CUdeviceptr words = upload({0, 0});
    CUgraph graph = newGraph();
    CUgraphNode fill = add(graph, filling(words, 1));
    add(graph, Launching(loadAdd(), words + 4, 1));
    CUgraphExec executable = instantiate(graph);
    CUstream first = newStream(CU_STREAM_NON_BLOCKING);
    CUstream second = newStream(CU_STREAM_NON_BLOCKING);
    ASSERT_OK(cuGraphUpload(executable, first));

    Gate gate(first);
    ASSERT_OK(cuGraphLaunch(executable, first));
    CUgraphNodeParams changed = filling(words, 2);
    ASSERT_OK(cuGraphExecNodeSetParams(executable, fill, &changed));
    ASSERT_OK(cuGraphDestroy(graph));
    ASSERT_OK(cuGraphLaunch(executable, second));
    ASSERT_OK(cuGraphExecDestroy(executable));
    gate.openSoon();
    ASSERT_OK(cuStreamSynchronize(second));
    EXPECT_EQ(download(words, 2), (Words{2, 2}));
}

TEST_F(GraphLaunch, SpansContexts) {
    CUdeviceptr here = upload({0});
    CUgraph graph = newGraph();
    CUgraphNode fill = add(graph, filling(here, 4));
    CUcontext other = newContext();
    CUdeviceptr there = upload({0});
    CUgraphNode kernel =
        add(graph, Launching(loadAdd(), there, 1), {add(graph, copying(there, here), {fill})});
    ASSERT_OK(cuCtxPopCurrent(nullptr));
    add(graph, copying(here, there), {kernel});

    CUgraphExec executable = instantiate(graph);
    run(executable);
    EXPECT_EQ(download(here, 1), Words{5});
    ASSERT_OK(cuGraphExecDestroy(executable));
    ASSERT_OK(cuGraphDestroy(graph));
    ASSERT_OK(cuCtxDestroy(other));
}

TEST_F(GraphLaunch, TakesNullForThePerThreadStreamInThoseVariants) {
    auto variant = []<class Function>(const char* name, Function*) {
        void* address = nullptr;
        must(cuGetProcAddress(name, &address, 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
        return reinterpret_cast<Function*>(address);
    };
    CUdeviceptr word = upload({0});
    ASSERT_OK(variant("cuStreamBeginCapture", cuStreamBeginCapture)(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL));
    ASSERT_OK(cuMemsetD32Async(word, 7, 1, CU_STREAM_PER_THREAD));
    CUgraphExec executable = instantiate(getOf(variant("cuStreamEndCapture", cuStreamEndCapture), nullptr));

    Gate gate(newStream()); // the legacy stream would wait for this
    ASSERT_OK(variant("cuGraphLaunch", cuGraphLaunch)(executable, nullptr));
    ASSERT_OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
    gate.open();
    EXPECT_EQ(download(word, 1), Words{7});
}

/// Uses a stream, an event and a graph from a destructor.
struct LateUser {
    explicit LateUser(std::function<void(CUresult)> report) : done(std::move(report)) {}
    LateUser(const LateUser&) = delete;
    ~LateUser() {
        for (CUresult result :
             {cuGraphLaunch(executable, CU_STREAM_PER_THREAD), cuEventRecord(event, CU_STREAM_PER_THREAD),
              cuEventSynchronize(event), cuGraphExecDestroy(executable), cuEventDestroy(event)})
            done(result);
    }

    void prepare(CUdeviceptr word) {
        CUgraph graph = newGraph();
        add(graph, filling(word, 4));
        executable = instantiate(graph);
        event = newEvent();
    }

    std::function<void(CUresult)> done;
    CUgraphExec executable = nullptr;
    CUevent event = nullptr;
};

TEST_F(GraphLaunch, WorksFromAThreadLocalDestructor) {
    CUdeviceptr word = upload({0});
    std::thread([&] {
        thread_local LateUser user([](CUresult result) { EXPECT_OK(result); });
        must(cuCtxSetCurrent(context));
        user.prepare(word);
    }).join();
    EXPECT_EQ(download(word, 1), Words{4});
}

TEST(GraphDeathTest, NeitherAStaticDestructorNorAWaitingStreamSpoilsTheExit) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    auto program = [] {
        static LateUser user([](CUresult result) {
            if (result != CUDA_SUCCESS && result != CUDA_ERROR_DEINITIALIZED)
                _exit(1);
        });
        must(cuInit(0));
        newContext();
        user.prepare(upload({0}));
        must(cuStreamWaitValue32(newStream(CU_STREAM_NON_BLOCKING), addressOf(pinned({0})), 1, 0));
        std::exit(0);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
}

TEST_F(GraphLaunch, TakesALongChainAndAWideFan) {
    constexpr size_t length = 30'000;
    uint32_t calls = 0;
    CUgraph graph = newGraph();
    Nodes chain(length);
    std::ranges::generate(chain, [&] { return add(graph, nothing()); });
    // Each node depends on the one that was added after it, and the last node on all.
    ASSERT_OK(cuGraphAddDependencies(graph, chain.data() + 1, chain.data(), nullptr, length - 1));
    add(graph, calling(increment, &calls), chain);
    CUgraphExec executable = instantiate(graph);
    CUgraphExecUpdateResultInfo info{};
    ASSERT_OK(cuGraphExecUpdate(executable, get(cuGraphClone, graph), &info));
    ASSERT_OK(cuGraphDestroy(graph));
    run(executable);
    EXPECT_EQ(calls, 1);
}

TEST_F(GraphUpdate, TakesNewParametersAndKeepsWhatIsDisabled) {
    CUdeviceptr words = upload({0, 0});
    CUfunction function = loadAdd();
    auto build = [&](uint32_t value) {
        CUgraph graph = newGraph();
        CUgraphNode fill = add(graph, filling(words, value));
        add(graph, copying(words + 4, words), {add(graph, Launching(function, words, value), {fill})});
        return graph;
    };
    CUgraph graph = build(1);
    CUgraphNode kernel = nodesOf(graph)[1];
    CUgraphExec executable = instantiate(graph);
    ASSERT_OK(cuGraphNodeSetEnabled(executable, kernel, 0));
    CUgraphExecUpdateResultInfo info{CU_GRAPH_EXEC_UPDATE_ERROR};
    ASSERT_OK(cuGraphExecUpdate(executable, build(20), &info));
    EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_SUCCESS);
    unsigned enabled = 1;
    ASSERT_OK(cuGraphNodeGetEnabled(executable, kernel, &enabled));
    EXPECT_EQ(enabled, 0);
    run(executable);
    EXPECT_EQ(download(words, 2), (Words{20, 20}));

    ASSERT_OK(cuGraphNodeSetEnabled(executable, kernel, 1));
    run(executable);
    EXPECT_EQ(download(words, 2), (Words{40, 40}));
    EXPECT_EQ(cuGraphNodeSetEnabled(executable, add(graph, filling(words, 0)), 0), invalid);
}

TEST_F(GraphUpdate, SaysWhyItFailsAndChangesNothing) {
    CUdeviceptr word = upload({0});
    CUfunction function = loadAdd();
    CUgraph original = newGraph();
    CUgraphNode root = add(original, filling(word, 1));
    add(original, nothing(), {root, add(original, Launching(function, word, 2), {root})});
    CUgraphExec executable = instantiate(original);

    auto refusal = [&](const std::function<CUgraphNode(CUgraph, const Nodes&)>& spoil) {
        CUgraph graph = get(cuGraphClone, original);
        Nodes nodes = nodesOf(graph);
        CUgraphNodeParams harmless = filling(word, 50);
        must(cuGraphNodeSetParams(nodes[0], &harmless));
        CUgraphNode culprit = spoil(graph, nodes);
        CUgraphExecUpdateResultInfo info{};
        EXPECT_EQ(cuGraphExecUpdate(executable, graph, &info), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
        EXPECT_EQ(info.errorNode, culprit);
        return info.result;
    };
    auto moreNodes = [](CUgraph graph, const Nodes&) { return add(graph, nothing()), nullptr; };
    auto fewerEdges = [](CUgraph graph, const Nodes& nodes) {
        must(cuGraphRemoveDependencies(graph, nodes.data(), &nodes[2], nullptr, 1));
        return nodes[2];
    };
    auto otherType = [&](CUgraph graph, const Nodes& nodes) {
        must(cuGraphDestroyNode(nodes[2]));
        return add(graph, filling(word, 0), {nodes[0], nodes[1]});
    };
    auto otherMemory = [](CUgraph, const Nodes& nodes) {
        CUgraphNodeParams toHost = filling(addressOf(pinned({0})), 0);
        must(cuGraphNodeSetParams(nodes[0], &toHost));
        return nodes[0];
    };
    auto otherAttribute = [](CUgraph, const Nodes& nodes) {
        CUkernelNodeAttrValue value{.cooperative = 1};
        must(cuGraphKernelNodeSetAttribute(nodes[1], CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, &value));
        return nodes[1];
    };
    EXPECT_EQ(refusal(moreNodes), CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    EXPECT_EQ(refusal(fewerEdges), CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    EXPECT_EQ(refusal(otherType), CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
    EXPECT_EQ(refusal(otherMemory), CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED);
    EXPECT_EQ(refusal(otherAttribute), CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED);
    run(executable);
    EXPECT_EQ(download(word, 1), Words{3});
}

} // namespace
