// What `heddle run` and the audit library agree on.
#pragma once

#include <algorithm>
#include <string_view>

namespace heddle::audit {

/// Places below the installation's root.
inline constexpr std::string_view libraryPath = "libexec/heddle/libheddle-audit.so";
inline constexpr const char* replacementsFolder = "lib/heddle";

/// Lists the libraries to leave alone, by their stems, with a colon after each.
inline constexpr const char* keepVariable = "HEDDLE_KEEP";

/// The text before a separator, or all of it. Unlike substr, this needs nothing from the C++ runtime.
constexpr std::string_view before(std::string_view separator, std::string_view text) {
    text.remove_suffix(text.size() - std::min(text.size(), text.find(separator)));
    return text;
}

/// `libcuda` for `libcuda.so.1`: what all names of one library have in common.
constexpr std::string_view stem(std::string_view fileName) {
    return before(".so", fileName);
}

/// Whether ours only stands before NVIDIA's library, so that the program must still have that.
constexpr bool isShim(std::string_view fileName) {
    return stem(fileName) == "libnvrtc" || stem(fileName) == "libnvJitLink";
}

/// `libcudart.so.13` for `libcudart.so.13.0.96`. The major version stays, because it names the ABI.
constexpr bool dropMinorVersion(std::string_view& fileName) {
    size_t dot = fileName.rfind('.');
    if (dot == std::string_view::npos || dot <= stem(fileName).size() + std::string_view(".so").size())
        return false;
    fileName.remove_suffix(fileName.size() - dot);
    return true;
}

} // namespace heddle::audit
