#include "bench/workload.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>

namespace heddle::bench {

std::optional<std::string> Workload::faultOf(const Buffer& result, std::span<const double> expected) const {
    auto actual = std::visit(
        [](const auto& values) { return std::vector<double>(values.begin(), values.end()); }, result);
    double allowed = std::holds_alternative<Floats>(result) ? tolerance : 0;
    size_t wrong = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
        bool near = std::abs(actual[i] - expected[i]) <= allowed * std::max(small, std::abs(expected[i]));
        if (!near && static_cast<double>(++wrong) > strays * static_cast<double>(actual.size()))
            return format("element {} is {}, not {}", i, actual[i], expected[i]);
    }
    return std::nullopt;
}

} // namespace heddle::bench
