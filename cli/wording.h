#pragma once

#include "support/text.h"

#include <bit>

namespace heddle::cli {

/// Such as `12.5 MiB`.
inline std::string describeBytes(uint64_t bytes) {
    if (bytes < 1024)
        return counted(bytes, "byte");
    uint64_t power = (std::bit_width(bytes) - 1) / 10;
    return format("{:.1f} {}iB", static_cast<double>(bytes) / static_cast<double>(uint64_t{1} << 10 * power),
                  "KMGTPE"[power - 1]);
}

} // namespace heddle::cli
