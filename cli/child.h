// For `heddle run` when it has work left after the program, and so cannot simply become it.
#pragma once

#include <filesystem>
#include <functional>

namespace heddle::cli {

/// An empty file that the program's libraries append to. The variable names it while it lives.
class Spool {
public:
    explicit Spool(const char* variable);
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;
    ~Spool();

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

/// Gives the child's wait status. Signals that a process sends to us go on to it; those from the terminal
/// have reached it already.
int runChild(const std::function<int()>& become);

/// Gives the exit status in a wait status, or dies of the same signal.
int endLike(int status);

} // namespace heddle::cli
