// What workloads make their inputs and their models from.
#pragma once

#include "bench/workload.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace heddle::bench {

using Doubles = std::vector<double>;

inline const Floats& floats(const Buffer& buffer) {
    return std::get<Floats>(buffer);
}

inline const Ints& ints(const Buffer& buffer) {
    return std::get<Ints>(buffer);
}

inline Floats randomFloats(size_t count, unsigned seed, float least = 0, float bound = 1) {
    std::mt19937 generator(seed);
    Floats values(count);
    std::ranges::generate(
        values, [&] { return std::lerp(least, bound, static_cast<float>(generator() >> 8) / (1 << 24)); });
    return values;
}

inline Ints randomInts(size_t count, unsigned seed, size_t bound = 1U << 31) {
    std::mt19937 generator(seed);
    Ints values(count);
    std::ranges::generate(values, [&] { return static_cast<int>(generator() % bound); });
    return values;
}

/// A model from the value of one element.
inline auto byElement(std::function<double(const Buffers&, size_t)> element) {
    return [element = std::move(element)](const Buffers& in) {
        Doubles values(std::visit([](const auto& result) { return result.size(); }, in.back()));
        for (size_t i = 0; i < values.size(); ++i)
            values[i] = element(in, i);
        return values;
    };
}

} // namespace heddle::bench
