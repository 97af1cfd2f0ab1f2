#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace heddle {

std::string formatErased(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with its machinery compiled once instead of in every file that uses it.
template <class... Args>
std::string format(fmt::format_string<Args...> pattern, const Args&... arguments) {
    return formatErased(pattern, fmt::make_format_args(arguments...));
}

/// The text with its control characters escaped, so that it stays one harmless line on a terminal.
std::string printable(std::string_view text);

/// The C++ name behind a mangled symbol; any other name is returned as it is.
std::string demangle(std::string_view symbol);

/// `1 kernel` or `2 kernels`.
inline std::string counted(size_t count, std::string_view noun) {
    return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace heddle
