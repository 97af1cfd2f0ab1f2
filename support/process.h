#pragma once

#include <functional>
#include <string>
#include <vector>

namespace heddle {

struct FinishedProcess {
    int status; ///< as waitpid gives it, or 0 if the host program reaped the child first
    std::string output, errors;

    /// The last line of `errors`, where a program says why it gave up.
    std::string lastError() const;
};

/// Runs the file that the first word names to its end. Throws std::system_error if it cannot be started.
/// Several times a second, `watcher` is told how many bytes it has written to stderr. If it throws, the
/// process is killed.
FinishedProcess runProcess(std::vector<std::string> words, std::vector<std::string> environment,
                           std::string_view input = {}, const std::function<void(size_t)>& watcher = {});

/// This process's environment as `NAME=VALUE` entries, but for some variables.
std::vector<std::string> environmentWithout(std::initializer_list<std::string_view> names);

} // namespace heddle
