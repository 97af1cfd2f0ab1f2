#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace heddle::bench {

using Floats = std::vector<float>;
using Ints = std::vector<int>;
using Buffer = std::variant<Floats, Ints>;
using Buffers = std::vector<Buffer>;
using Extent = std::array<size_t, 2>;

inline std::span<const std::byte> bytesOf(const Buffer& buffer) {
    return std::visit([](const auto& values) { return std::as_bytes(std::span(values)); }, buffer);
}

inline std::span<std::byte> bytesOf(Buffer& buffer) {
    return std::visit([](auto& values) { return std::as_writable_bytes(std::span(values)); }, buffer);
}

/// One launch of a kernel, the same for every runtime. The kernel's parameters are the buffers, then the
/// scalars.
struct Workload {
    Extent threads;
    Extent block;
    Buffers buffers; ///< the last is the result
    std::vector<std::variant<int, float>> scalars;

    /// The host's values for the result.
    std::function<std::vector<double>(const Buffers&)> model;
    double tolerance = 1e-5; ///< for floats: relative, or absolute for values below `small`
    double small = 1;
    double strays = 0;     ///< the share of elements that may miss it, where rounding decides a branch
    bool anyBlock = false; ///< the kernel works with blocks of any size

    /// What is wrong with a result, if anything. `expected` is what the model gave.
    std::optional<std::string> faultOf(const Buffer& result, std::span<const double> expected) const;
};

enum class Size {
    Full,
    Small ///< for the simulator, which interprets each instruction
};

struct Benchmark {
    std::string_view name; ///< of the kernel, and of its .cu and .cl files
    Workload (*workload)(Size);
};

std::span<const Benchmark> benchmarks();

} // namespace heddle::bench
