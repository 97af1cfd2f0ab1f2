#pragma once

#include "support/text.h"

namespace heddle::log {

/// Writes `heddle: MESSAGE` to stderr, as one line in one piece.
void write(std::string_view message);

/// Whether this is the library's first sight of the text.
bool isNew(std::string_view text);

/// Writes a message unless it has been written before.
void once(std::string_view message);

/// Whether HEDDLE_LOG asks for this topic.
bool enabled(std::string_view topic);

/// Tells the user something that they need to know, whatever HEDDLE_LOG says.
template <class... Args>
void report(fmt::format_string<Args...> pattern, const Args&... arguments) {
    write(heddle::format<Args...>(pattern, arguments...));
}

/// Writes a line only if HEDDLE_LOG names the topic.
template <class... Args>
void detail(std::string_view topic, fmt::format_string<Args...> pattern, const Args&... arguments) {
    if (enabled(topic))
        write(format("[{}] {}", topic, heddle::format<Args...>(pattern, arguments...)));
}

} // namespace heddle::log
