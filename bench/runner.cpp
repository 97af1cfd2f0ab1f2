// Times one kernel on one runtime, and checks its result. compare.py runs it and reads its output.
//
//     RUNNER                    prints the device's name, and then the kernels' names
//     RUNNER KERNEL [VARIANT]   prints `milliseconds<TAB>variant` for each variant, or for that one

#include "bench/runtime.h"
#include "support/text.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <optional>
#include <stdexcept>

namespace heddle::bench {
namespace {

double millisecondsEach(Job& job, unsigned launches) {
    auto start = std::chrono::steady_clock::now();
    job.run(launches);
    std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    return took.count() / launches;
}

/// Short kernels run in batches, so that waking the host is a small part of the time.
double measure(Job& job) {
    constexpr double batchMilliseconds = 20;
    constexpr int batches = 3;
    job.refill();
    job.run(1); // compiles, and touches every page
    auto launches = static_cast<unsigned>(std::ceil(batchMilliseconds / millisecondsEach(job, 1)));
    double best = INFINITY;
    for (int batch = 0; batch < batches; ++batch)
        best = std::min(best, millisecondsEach(job, launches));
    return best;
}

void run(const std::string& kernel, std::string_view onlyVariant) {
    auto benchmark = std::ranges::find(benchmarks(), kernel, &Benchmark::name);
    if (benchmark == benchmarks().end())
        throw std::runtime_error("there is no kernel " + kernel);
    Workload workload = benchmark->workload(Size::Full);
    std::vector<double> expected = workload.model(workload.buffers);

    bool anyRight = false;
    std::vector<std::string> names = variants(workload);
    for (size_t variant = 0; variant < names.size(); ++variant) {
        if (!onlyVariant.empty() && names[variant] != onlyVariant)
            continue;
        auto job = prepare(kernel, workload, variant);
        double milliseconds = measure(*job);
        job->refill();
        job->run(1);
        // On some CPUs, OpenCL's `native_` functions are too coarse. Such a variant does not compete.
        if (auto fault = workload.faultOf(job->result(), expected)) {
            std::fprintf(stderr, "wrong result (%s): %s\n", names[variant].c_str(), fault->c_str());
            continue;
        }
        std::puts(format("{}\t{}", milliseconds, names[variant]).c_str());
        anyRight = true;
    }
    if (!anyRight)
        throw std::runtime_error("no variant gave the right result");
}

void describe() {
    std::puts(deviceName().c_str());
    for (const Benchmark& benchmark : benchmarks())
        std::puts(std::string(benchmark.name).c_str());
}

} // namespace
} // namespace heddle::bench

int main(int argc, char** argv) {
    try {
        if (argc == 1)
            heddle::bench::describe();
        else
            heddle::bench::run(argv[1], argc > 2 ? argv[2] : "");
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}
