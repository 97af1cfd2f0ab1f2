// Each kernel's inputs, and its model on the host.
#include "bench/models.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace heddle::bench {
namespace {

size_t choose(Size size, size_t full, size_t small) {
    return size == Size::Full ? full : small;
}

/// A compressed sparse matrix's, with up to `longest` entries in a row.
Ints randomOffsets(size_t rows, size_t longest) {
    Ints offsets = randomInts(rows + 1, 9, longest + 1);
    std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
    return offsets;
}

bool isOnBorder(std::initializer_list<size_t> coordinates, size_t width) {
    return std::min(coordinates) == 0 || std::max(coordinates) == width - 1;
}

Workload saxpy(Size size) {
    size_t count = choose(size, 1 << 20, 1 << 12);
    auto element = [](const Buffers& in, size_t i) { return 0.5 * floats(in[0])[i] + floats(in[1])[i]; };
    return {.threads = {count, 1},
            .block = {256, 1},
            .buffers = {randomFloats(count, 1), randomFloats(count, 2)},
            .scalars = {0.5F, static_cast<int>(count)},
            .model = byElement(element),
            .anyBlock = true};
}

Workload sgemm(Size size) {
    size_t width = choose(size, 512, 64);
    auto element = [=](const Buffers& in, size_t i) {
        double sum = 0;
        for (size_t k = 0; k < width; ++k)
            sum += double{floats(in[0])[i / width * width + k]} * floats(in[1])[k * width + i % width];
        return sum;
    };
    return {
        .threads = {width, width},
        .block = {16, 16},
        .buffers = {randomFloats(width * width, 1), randomFloats(width * width, 2), Floats(width * width)},
        .scalars = {static_cast<int>(width)},
        .model = byElement(element)};
}

Workload reduce(Size size) {
    size_t count = choose(size, 1 << 20, 1 << 12);
    constexpr size_t block = 256;
    auto element = [](const Buffers& in, size_t i) {
        const float* first = &floats(in[0])[i * block];
        return std::accumulate(first, first + block, 0.0);
    };
    return {.threads = {count, 1},
            .block = {block, 1},
            .buffers = {randomFloats(count, 1), Floats(count / block)},
            .model = byElement(element)};
}

Workload stencil(Size size) {
    size_t width = choose(size, 1008, 80);
    auto element = [=](const Buffers& in, size_t i) {
        const Floats& cells = floats(in[0]);
        if (isOnBorder({i % width, i / width}, width))
            return 0.0;
        return 0.2 * (cells[i] + cells[i - 1] + cells[i + 1] + cells[i - width] + cells[i + width]);
    };
    return {.threads = {width, width},
            .block = {16, 16},
            .buffers = {randomFloats(width * width, 1), Floats(width * width)},
            .scalars = {static_cast<int>(width)},
            .model = byElement(element),
            .anyBlock = true};
}

Workload mandelbrot(Size size) {
    size_t width = choose(size, 1024, 256); // on a coarser grid, the share of strays is a matter of luck
    constexpr int limit = 256;
    auto element = [=](const Buffers&, size_t i) {
        auto place = [&](size_t index) {
            return 3.0 * static_cast<double>(index) / static_cast<double>(width);
        };
        double real = place(i % width) - 2;
        double imaginary = place(i / width) - 1.5;
        int steps = 0;
        for (double x = 0, y = 0; steps < limit && x * x + y * y <= 4; ++steps)
            y = 2 * std::exchange(x, x * x - y * y + real) * y + imaginary;
        return steps;
    };
    return {.threads = {width, width},
            .block = {16, 16},
            .buffers = {Floats(width * width)},
            .scalars = {static_cast<int>(width), limit},
            .model = byElement(element),
            .strays = 0.002,
            .anyBlock = true};
}

Workload nbody(Size size) {
    size_t count = choose(size, 4096, 256);
    auto element = [=](const Buffers& in, size_t i) {
        const float* own = &floats(in[0])[i / 4 * 4];
        double acceleration = 0;
        for (size_t j = 0; j < count && i % 4 < 3; ++j) {
            const float* other = &floats(in[0])[4 * j];
            double offset[] = {other[0] - own[0], other[1] - own[1], other[2] - own[2]};
            double squared = std::inner_product(offset, offset + 3, offset, 0.01);
            acceleration += other[3] * offset[i % 4] / (squared * std::sqrt(squared));
        }
        return acceleration;
    };
    return {.threads = {count, 1},
            .block = {256, 1},
            .buffers = {randomFloats(4 * count, 1), Floats(4 * count)},
            .scalars = {static_cast<int>(count)},
            .model = byElement(element),
            .tolerance = 2e-3, // large pulls cancel
            .anyBlock = true};
}

Workload transpose(Size size) {
    size_t width = choose(size, 1024, 128);
    auto element = [=](const Buffers& in, size_t i) { return floats(in[0])[i % width * width + i / width]; };
    return {.threads = {width, width / 4},
            .block = {32, 8},
            .buffers = {randomFloats(width * width, 1), Floats(width * width)},
            .scalars = {static_cast<int>(width)},
            .model = byElement(element)};
}

Workload histogram(Size size) {
    size_t count = choose(size, 1 << 20, 1 << 15);
    constexpr size_t bins = 256;
    auto model = [](const Buffers& in) {
        Doubles totals(bins);
        for (int value : ints(in[0]))
            ++totals[value % bins];
        return totals;
    };
    return {.threads = {count / 64, 1},
            .block = {bins, 1},
            .buffers = {randomInts(count, 1), Ints(bins)},
            .scalars = {static_cast<int>(count)},
            .model = model};
}

Workload spmv(Size size) {
    size_t rows = choose(size, 1 << 16, 1 << 10);
    Ints offsets = randomOffsets(rows, 32);
    auto element = [](const Buffers& in, size_t row) {
        double sum = 0;
        for (int i = ints(in[0])[row]; i < ints(in[0])[row + 1]; ++i)
            sum += double{floats(in[2])[i]} * floats(in[3])[ints(in[1])[i]];
        return sum;
    };
    return {.threads = {rows, 1},
            .block = {256, 1},
            .buffers = {offsets, randomInts(offsets.back(), 1, rows), randomFloats(offsets.back(), 2),
                        randomFloats(rows, 3), Floats(rows)},
            .scalars = {static_cast<int>(rows)},
            .model = byElement(element),
            .anyBlock = true};
}

Workload scan(Size size) {
    size_t count = choose(size, 1 << 20, 1 << 12);
    constexpr size_t block = 256;
    auto model = [](const Buffers& in) {
        Doubles sums(floats(in[0]).begin(), floats(in[0]).end());
        for (auto first = sums.begin(); first != sums.end(); first += block)
            std::partial_sum(first, first + block, first);
        return sums;
    };
    return {.threads = {count, 1},
            .block = {block, 1},
            .buffers = {randomFloats(count, 1), Floats(count)},
            .model = model};
}

Workload bitonic(Size size) {
    size_t count = choose(size, 1 << 18, 1 << 11);
    constexpr size_t block = 256;
    auto model = [](const Buffers& in) {
        Doubles keys(ints(in[0]).begin(), ints(in[0]).end());
        for (auto first = keys.begin(); first != keys.end(); first += block)
            std::sort(first, first + block);
        return keys;
    };
    return {.threads = {count, 1},
            .block = {block, 1},
            .buffers = {randomInts(count, 1), Ints(count)},
            .model = model};
}

Workload blackScholes(Size size) {
    size_t count = choose(size, 1 << 20, 1 << 12);
    constexpr float rate = 0.02F;
    constexpr float volatility = 0.3F;
    auto element = [](const Buffers& in, size_t i) {
        auto normal = [](double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); };
        double price = floats(in[0])[i];
        double strike = floats(in[1])[i];
        double years = floats(in[2])[i];
        double spread = volatility * std::sqrt(years);
        double d = (std::log(price / strike) + rate * years) / spread + spread / 2;
        return price * normal(d) - strike * std::exp(-rate * years) * normal(d - spread);
    };
    return {.threads = {count, 1},
            .block = {256, 1},
            .buffers = {randomFloats(count, 1, 5, 30), randomFloats(count, 2, 1, 100),
                        randomFloats(count, 3, 0.25F, 10), Floats(count)},
            .scalars = {rate, volatility, static_cast<int>(count)},
            .model = byElement(element),
            .tolerance = 1e-4, // the formula's error, times a strike
            .anyBlock = true};
}

Workload stencil3d(Size size) {
    size_t width = choose(size, 96, 32);
    size_t plane = width * width;
    auto element = [=](const Buffers& in, size_t i) {
        const Floats& cells = floats(in[0]);
        if (isOnBorder({i % width, i / width % width, i / plane}, width))
            return 0.0;
        return 0.4 * cells[i] + 0.1 * (cells[i - 1] + cells[i + 1] + cells[i - width] + cells[i + width] +
                                       cells[i - plane] + cells[i + plane]);
    };
    return {.threads = {width, width},
            .block = {32, 4},
            .buffers = {randomFloats(plane * width, 1), Floats(plane * width)},
            .scalars = {static_cast<int>(width)},
            .model = byElement(element),
            .anyBlock = true};
}

Workload softmax(Size size) {
    size_t rows = choose(size, 1024, 8);
    constexpr int columns = 1000;
    auto model = [](const Buffers& in) {
        Doubles shares(floats(in[0]).size());
        std::ranges::transform(floats(in[0]), shares.begin(), [](double x) { return std::exp(x); });
        for (auto row = shares.begin(); row != shares.end(); row += columns) {
            double sum = std::reduce(row, row + columns);
            std::transform(row, row + columns, row, [=](double x) { return x / sum; });
        }
        return shares;
    };
    return {.threads = {rows * 128, 1},
            .block = {128, 1},
            .buffers = {randomFloats(rows * columns, 1, -4, 4), Floats(rows * columns)},
            .scalars = {columns},
            .model = model,
            .small = 0};
}

Workload bfs(Size size) {
    size_t vertices = choose(size, 1 << 18, 1 << 12);
    constexpr int depth = 2;
    Ints offsets = randomOffsets(vertices, 16);
    Ints depths = randomInts(vertices, 2, depth + 2);
    std::ranges::replace(depths, depth + 1, -1);
    auto model = [=](const Buffers& in) {
        Doubles next(vertices);
        for (size_t vertex = 0; vertex < vertices; ++vertex)
            for (int edge = offsets[vertex]; edge < offsets[vertex + 1] && depths[vertex] == depth; ++edge)
                if (int neighbour = ints(in[1])[edge]; depths[neighbour] < 0)
                    next[neighbour] = depth + 1;
        return next;
    };
    return {.threads = {vertices, 1},
            .block = {256, 1},
            .buffers = {offsets, randomInts(offsets.back(), 1, vertices), depths, Ints(vertices)},
            .scalars = {depth, static_cast<int>(vertices)},
            .model = model,
            .anyBlock = true};
}

Workload hash(Size size) {
    size_t count = choose(size, 1 << 20, 1 << 11);
    constexpr int rounds = 32;
    auto element = [](const Buffers& in, size_t i) {
        uint32_t h = ints(in[0])[i];
        for (int step = 0; step < rounds; ++step)
            h = std::rotl((h ^ (h >> 16)) * 0x85ebca6bU, 13) + step;
        return static_cast<int>(h);
    };
    return {.threads = {count, 1},
            .block = {256, 1},
            .buffers = {randomInts(count, 1), Ints(count)},
            .scalars = {rounds, static_cast<int>(count)},
            .model = byElement(element),
            .anyBlock = true};
}

} // namespace

std::span<const Benchmark> benchmarks() {
    static constexpr Benchmark all[] = {
        {"saxpy", saxpy},         {"sgemm", sgemm},           {"reduce", reduce},
        {"stencil", stencil},     {"mandelbrot", mandelbrot}, {"nbody", nbody},
        {"transpose", transpose}, {"histogram", histogram},   {"spmv", spmv},
        {"scan", scan},           {"bitonic", bitonic},       {"black_scholes", blackScholes},
        {"stencil3d", stencil3d}, {"softmax", softmax},       {"bfs", bfs},
        {"hash", hash},
    };
    return all;
}

} // namespace heddle::bench
