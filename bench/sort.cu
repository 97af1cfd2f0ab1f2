// Sorts the same random keys with Thrust and with std::sort, and prints the milliseconds that each took.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

template <class Work>
double millisecondsOf(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

int main(int, char**) try {
    constexpr int rounds = 3; // the first one compiles
    std::vector<unsigned> keys(10'000'000);
    std::generate(keys.begin(), keys.end(), std::mt19937(std::random_device()()));

    double onDevice = INFINITY;
    double onHost = INFINITY;
    for (int round = 0; round < rounds; ++round) {
        thrust::device_vector<unsigned> theirs = keys;
        onDevice = std::min(onDevice, millisecondsOf([&] { thrust::sort(theirs.begin(), theirs.end()); }));
        std::vector<unsigned> expected = keys;
        onHost = std::min(onHost, millisecondsOf([&] { std::sort(expected.begin(), expected.end()); }));

        std::vector<unsigned> sorted(keys.size());
        thrust::copy(theirs.begin(), theirs.end(), sorted.begin());
        if (sorted != expected)
            throw std::runtime_error("Thrust's result is wrong");
    }
    std::printf("%f %f\n", onDevice, onHost);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
