// What the audit library of `heddle run` and the shims agree on. A shim has the name of one of NVIDIA's
// libraries, its original, and passes most of the work on to it.
#pragma once

#include <string_view>

namespace heddle::shim {

/// Opening this followed by a shim's name gives the file that the program would have got in its place.
inline constexpr std::string_view originalPrefix = "heddle-original:";

/// A path that starts so is not redirected. The loader also compares paths as text, so a library that was
/// opened this way does not answer to its ordinary path.
inline constexpr const char* bypassPrefix = "/./";

/// Whether a path with no links in it belongs to some installation of Heddle.
constexpr bool isHeddles(std::string_view path) {
    path.remove_suffix(path.size() - (path.rfind('/') + 1));
    return path.ends_with("/lib/heddle/");
}

} // namespace heddle::shim
