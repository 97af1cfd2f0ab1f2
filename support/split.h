#pragma once

#include <string_view>
#include <vector>

namespace heddle {

/// The non-empty parts between separators.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        size_t end = text.find_first_of(separators, start);
        parts.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return parts;
}

} // namespace heddle
