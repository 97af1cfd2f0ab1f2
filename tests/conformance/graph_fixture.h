// What the tests of graphs share.
#pragma once

#include "tests/conformance/fixture.h"

using Nodes = std::vector<CUgraphNode>;

CUgraph newGraph();
CUgraphExec instantiate(CUgraph graph, uint64_t flags = 0);
/// Launches it, and waits.
void run(CUgraphExec executable);

Nodes nodesOf(CUgraph graph);
Nodes dependenciesOf(CUgraphNode node);
CUgraphNodeType typeOf(CUgraphNode node);

CUresult tryAdd(CUgraph graph, CUgraphNodeParams parameters, const Nodes& after = {});
/// Leaves the node's answers in the parameters.
CUgraphNode add(CUgraph graph, CUgraphNodeParams* parameters, const Nodes& after = {});
CUgraphNode add(CUgraph graph, CUgraphNodeParams parameters, const Nodes& after = {});

// Descriptions of nodes. They work on words.

CUgraphNodeParams nothing();
CUgraphNodeParams filling(CUdeviceptr to, uint32_t value, size_t count = 1);
CUgraphNodeParams copying(CUdeviceptr to, CUdeviceptr from, size_t count = 1);
CUgraphNodeParams calling(CUhostFn function, void* data);
CUgraphNodeParams embedding(CUgraph child, CUgraphChildGraphNodeOwnership ownership = {});

/// A host function for a word.
void increment(void* word);

/// A kernel node of one thread, which holds its arguments.
template <class... Args>
class Launching {
public:
    explicit Launching(CUfunction function, Args... values)
        : function_(function), values_(values...),
          pointers_(
              std::apply([](auto&... each) { return std::array{static_cast<void*>(&each)...}; }, values_)) {}
    Launching(const Launching&) = delete;

    operator CUgraphNodeParams() {
        CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_KERNEL};
        parameters.kernel = {function_, 1, 1, 1, 1, 1, 1, 0, pointers_.data()};
        return parameters;
    }

private:
    CUfunction function_;
    std::tuple<Args...> values_;
    std::array<void*, sizeof...(Args)> pointers_;
};

/// The graph of what `work` gives to the stream.
CUgraph captured(CUstream stream, const std::function<void()>& work);
/// Makes one stream's later work wait for another's earlier work.
CUresult follow(CUstream later, CUstream earlier);

/// Whether the condition comes true within a generous time.
bool eventually(const std::function<bool()>& condition);
