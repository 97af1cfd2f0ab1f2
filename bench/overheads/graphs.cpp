// What replaying a graph saves over launching its kernels, and how a graph's costs grow with its size.

#include "bench/overheads/driver.h"
#include "support/text.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <vector>

using namespace heddle::bench;

namespace {

constexpr size_t chainLength = 1'000, fewer = 10'000, more = 100'000;
/// Too little for a recursion over the nodes.
constexpr size_t stackBytes = 256 << 10;

const char* const counter = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry count(.param .u64 total) {
    .reg .u64 %a;
    ld.param.u64 %a, [total];
    red.global.add.u32 [%a], 1;
    ret;
})";

/// Lowers `best` to the time that the work takes for each of its nodes, in nanoseconds.
template <class Work>
void time(double& best, size_t nodes, const Work& work) {
    best = std::min(best, nanosecondsOf(work) / static_cast<double>(nodes));
}

enum class Shape {
    Chain,    ///< each node follows the one before
    Captured, ///< the same, from a stream
    Lattice,  ///< rows of eight, in which each node follows two of the row before
};

/// A kernel of one thread, which counts its runs.
class Counter {
public:
    Counter() {
        enterContext();
        function_ = loadKernel(counter, "count");
        must(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
        must(cuMemAlloc(&total_, sizeof(uint32_t)));
        must(cuMemsetD32Async(total_, 0, 1, stream_));
    }

    void launch(size_t times) {
        while (times-- != 0)
            must(cuLaunchKernel(function_, 1, 1, 1, 1, 1, 1, 0, stream_, &argument_, nullptr));
    }
    void launch(CUgraphExec executable) { must(cuGraphLaunch(executable, stream_)); }
    void wait() { must(cuStreamSynchronize(stream_)); }

    CUgraph build(Shape shape, size_t size) {
        CUgraph graph = nullptr;
        if (shape == Shape::Captured) {
            must(cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_GLOBAL));
            launch(size);
            must(cuStreamEndCapture(stream_, &graph));
            return graph;
        }
        must(cuGraphCreate(&graph, 0));
        CUDA_KERNEL_NODE_PARAMS kernel{function_, 1, 1, 1, 1, 1, 1, 0, &argument_};
        auto [distance, edges] = shape == Shape::Chain ? std::pair(1U, 1U) : std::pair(8U, 2U);
        std::vector<CUgraphNode> nodes(size);
        for (size_t index = 0; index < size; ++index) {
            bool root = index < distance;
            must(cuGraphAddKernelNode(&nodes[index], graph, root ? nullptr : &nodes[index - distance],
                                      root ? 0 : edges, &kernel));
        }
        return graph;
    }

    /// Checks how often the kernel has run since the last check.
    void expectRuns(size_t runs) {
        uint32_t total = 0;
        must(cuMemcpyDtoHAsync(&total, total_, sizeof total, stream_));
        must(cuMemsetD32Async(total_, 0, 1, stream_));
        wait();
        if (total != runs)
            throw std::runtime_error(heddle::format("the kernel ran {} times, not {}", total, runs));
    }

private:
    CUfunction function_ = nullptr;
    CUstream stream_ = nullptr;
    CUdeviceptr total_ = 0;
    void* argument_ = &total_;
};

void compareReplay(Counter& kernel) {
    CUgraphExec chain = nullptr;
    must(cuGraphInstantiate(&chain, kernel.build(Shape::Captured, chainLength), 0));
    double launching = INFINITY;
    double replaying = INFINITY;
    for (int round = 0; round < 300; ++round) {
        time(launching, chainLength, [&] { kernel.launch(chainLength), kernel.wait(); });
        time(replaying, chainLength, [&] { kernel.launch(chain), kernel.wait(); });
        kernel.expectRuns(2 * chainLength);
    }
    std::printf("| For each kernel | Launched | In a graph | Speed-up |\n|---|--:|--:|--:|\n"
                "| A chain of %zu | %.0f ns | %.0f ns | %.2f |\n\n",
                chainLength, launching, replaying, launching / replaying);
}

constexpr std::array stages{"Build", "Instantiate", "Launch", "Destroy"};
using Times = std::array<double, stages.size()>;

void timeStages(Counter& kernel, Shape shape, size_t size, Times& best) {
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    time(best[0], size, [&] { graph = kernel.build(shape, size); });
    time(best[1], size, [&] { must(cuGraphInstantiate(&executable, graph, 0)); });
    time(best[2], size, [&] { kernel.launch(executable), kernel.wait(); });
    time(best[3], size, [&] { must(cuGraphExecDestroy(executable)), must(cuGraphDestroy(graph)); });
    kernel.expectRuns(size);
}

void compareSizes(Counter& kernel) {
    std::printf("| For each of %zu nodes, and its growth from %zu |", more, fewer);
    for (const char* stage : stages)
        std::printf(" %s |", stage);
    std::puts("\n|---|--:|--:|--:|--:|");
    for (auto [shape, name] : {std::pair(Shape::Chain, "A chain"),
                               {Shape::Captured, "A captured chain"},
                               {Shape::Lattice, "A lattice"}}) {
        Times few;
        few.fill(INFINITY);
        Times many = few;
        for (int round = 0; round < 5; ++round) {
            timeStages(kernel, shape, fewer, few);
            timeStages(kernel, shape, more, many);
        }
        std::printf("| %s |", name);
        for (size_t stage = 0; stage < stages.size(); ++stage)
            std::printf(" %.0f ns, %.2f |", many.at(stage), many.at(stage) / few.at(stage));
        std::puts("");
    }
}

void* run(void*) {
    std::exit(statusOf([] {
        Counter kernel;
        compareReplay(kernel);
        compareSizes(kernel);
    }));
}

} // namespace

int main() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stackBytes);
    pthread_t thread{};
    if (pthread_create(&thread, &attributes, run, nullptr) == 0)
        pthread_join(thread, nullptr);
    return EXIT_FAILURE; // the thread ends the process
}
