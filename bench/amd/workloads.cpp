#include "bench/amd/workloads.h"

#include "bench/models.h"

#include <numeric>

namespace heddle::bench {
namespace {

constexpr size_t blockSize = 256;
constexpr size_t count = 1 << 12;

Workload warpSum(Size) {
    constexpr size_t blocks = 4;
    auto model = [](const Buffers& in) {
        Doubles sums(blocks);
        for (size_t i = 0; i < count; ++i)
            sums[i / blockSize % blocks] += floats(in[0])[i];
        return sums;
    };
    return {.threads = {blocks * blockSize, 1},
            .block = {blockSize, 1},
            .buffers = {randomFloats(count, 1), Floats(blocks)},
            .scalars = {int{count}},
            .model = model};
}

Workload warpScan(Size) {
    constexpr size_t rows = 64;
    constexpr size_t columns = 192;
    auto element = [](const Buffers& in, size_t i) {
        std::span row = std::span(ints(in[1])).subspan(i / columns * columns, i % columns + 1);
        return ints(in[0])[i / columns] != 0 ? std::reduce(row.begin(), row.end()) : 0;
    };
    return {.threads = {2 * blockSize, 1},
            .block = {blockSize, 1},
            .buffers = {randomInts(rows, 1, 4), randomInts(rows * columns, 2, 1000), Ints(rows * columns)},
            .scalars = {int{rows}, int{columns}},
            .model = byElement(element)};
}

Workload layerNorm(Size) {
    constexpr size_t rows = 16;
    constexpr size_t columns = 768;
    auto element = [](const Buffers& in, size_t i) {
        double mean = 0;
        double squares = 0;
        for (double value : std::span(floats(in[0])).subspan(i / columns * columns, columns)) {
            mean += value / columns;
            squares += value * value / columns;
        }
        return (floats(in[0])[i] - mean) / std::sqrt(squares - mean * mean + 1e-5);
    };
    return {.threads = {32 * rows, 1},
            .block = {blockSize, 1},
            .buffers = {randomFloats(rows * columns, 1, -1, 1), Floats(rows * columns)},
            .scalars = {int{columns / 4}},
            .model = byElement(element)};
}

Workload tiledGemm(Size) {
    constexpr size_t width = 128;
    auto element = [](const Buffers& in, size_t i) {
        double sum = 0;
        for (size_t k = 0; k < width; ++k)
            sum += double{floats(in[0])[i / width * width + k]} * floats(in[1])[k * width + i % width];
        return sum;
    };
    return {
        .threads = {width / 64 * blockSize, width / 64},
        .block = {blockSize, 1},
        .buffers = {randomFloats(width * width, 1), randomFloats(width * width, 2), Floats(width * width)},
        .scalars = {int{width}},
        .model = byElement(element)};
}

/// A thread for each of `count` elements.
Workload elementwise(Buffers buffers, decltype(Workload::scalars) scalars,
                     std::function<double(const Buffers&, size_t)> element) {
    return {.threads = {count, 1},
            .block = {blockSize, 1},
            .buffers = std::move(buffers),
            .scalars = std::move(scalars),
            .model = byElement(std::move(element))};
}

Workload permute(Size) {
    constexpr int width = 13;
    constexpr int height = 15;
    constexpr int depth = 21;
    constexpr int volume = width * height * depth;
    return elementwise(
        {randomFloats(volume, 1), Floats(volume)}, {width, height, depth}, [](const Buffers& in, size_t i) {
            return floats(in[0])[(i % depth * height + i / depth % height) * width + i / depth / height];
        });
}

Workload digits(Size) {
    return elementwise({randomInts(count, 1), Ints(count)}, {30}, [](const Buffers& in, size_t i) {
        std::array<int, 8> counts{};
        for (int shift = 0; shift < 30; shift += 3)
            ++counts[ints(in[0])[i] >> shift & 7];
        return std::ranges::max(counts);
    });
}

Workload convolve(Size) {
    return elementwise({randomFloats(count + 8, 1), Floats(count)}, {}, [](const Buffers& in, size_t i) {
        double sum = 0;
        for (int tap = 0; tap < 9; ++tap)
            sum += (5.0 - std::abs(tap - 4)) * floats(in[0])[i + tap];
        return sum;
    });
}

Workload gelu(Size) {
    return elementwise({randomFloats(4 * count, 1, -3, 3), Floats(4 * count)}, {int{4 * count}},
                       [](const Buffers& in, size_t i) {
                           double x = floats(in[0])[i];
                           return 0.5 * x * (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x))) +
                                  std::sin(x) / (1 + std::exp(-x));
                       });
}

Workload newton(Size) {
    return elementwise({randomFloats(count, 1, 0, 100), Floats(count)}, {10},
                       [](const Buffers& in, size_t i) { return std::cbrt(floats(in[0])[i] + 1.0); });
}

Workload quantize(Size) {
    constexpr float scale = 130;
    return elementwise({randomFloats(4 * count, 1, -1, 1), Ints(8), Ints(count)}, {scale},
                       [](const Buffers& in, size_t i) {
                           uint32_t word = 0;
                           for (size_t k = 0; k < 4; ++k) {
                               long level = std::lrint(floats(in[0])[4 * i + k] * scale);
                               word |= (std::clamp(level, -127L, 127L) & 0xff) << 8 * k;
                           }
                           return static_cast<int>(word);
                       });
}

} // namespace

std::span<const Benchmark> furtherKernels() {
    static constexpr Benchmark all[] = {
        {"warp_sum", warpSum}, {"warp_scan", warpScan}, {"layer_norm", layerNorm}, {"tiled_gemm", tiledGemm},
        {"permute", permute},  {"digits", digits},      {"convolve", convolve},    {"gelu", gelu},
        {"newton", newton},    {"quantize", quantize},
    };
    return all;
}

} // namespace heddle::bench
