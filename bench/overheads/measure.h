// What the programs here share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace heddle::bench {

/// Both CUDA and OpenCL give 0 for success.
inline void must(int result) {
    if (result != 0)
        throw std::runtime_error("a call returned " + std::to_string(result));
}

template <class Work>
double nanosecondsOf(const Work& work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

/// The nanoseconds of one step in the best of several batches. A step is given its number in the batch.
template <class Step>
double bestStep(int batches, size_t steps, const Step& step) {
    double best = INFINITY;
    while (batches-- != 0)
        best = std::min(best, nanosecondsOf([&] {
                            for (size_t index = 0; index < steps; ++index)
                                step(index);
                        }));
    return best / static_cast<double>(steps);
}

/// Gives the exit status of a program's body.
template <class Body>
int statusOf(const Body& body) noexcept {
    try {
        body();
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}

} // namespace heddle::bench
