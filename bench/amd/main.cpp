// Launches each kernel once, checks its result, and prints `set<TAB>kernel`. counts.py runs it on the
// simulator.

#include "bench/amd/workloads.h"
#include "bench/runtime.h"
#include "support/text.h"

#include <cstdio>
#include <stdexcept>

namespace heddle::bench {
namespace {

void runOnce(std::string_view set, std::span<const Benchmark> kernels) {
    for (const Benchmark& benchmark : kernels) {
        Workload workload = benchmark.workload(Size::Small);
        auto job = prepare(std::string(benchmark.name), workload, 0);
        job->refill();
        job->run(1);
        if (auto fault = workload.faultOf(job->result(), workload.model(workload.buffers)))
            throw std::runtime_error(format("{} gave a wrong result: {}", benchmark.name, *fault));
        std::puts(format("{}\t{}", set, benchmark.name).c_str());
    }
}

} // namespace
} // namespace heddle::bench

int main() {
    using namespace heddle::bench;
    try {
        runOnce("The benchmarks", benchmarks());
        runOnce("Further kernels", furtherKernels());
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}
