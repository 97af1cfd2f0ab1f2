#pragma once

#include <atomic>
#include <chrono>
#include <string>

namespace heddle {

/// Shows how a long task goes, if stderr is a terminal. The text stands after the cursor, which it never
/// moves, so nothing that the host program prints is lost. Of tasks that overlap, only the first to show
/// itself is seen. Threads may share one.
class Progress {
public:
    using Clock = std::chrono::steady_clock;

    /// Nothing is shown until `delay` has passed. There is a bar unless `steps` is 0.
    Progress(std::string_view label, size_t steps, Clock::duration delay);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void show(size_t done);
    void advance() { show(++done_); }

private:
    std::string label_;
    size_t steps_;
    Clock::duration delay_;
    Clock::time_point start_ = Clock::now();
    std::atomic<size_t> done_ = 0;
};

} // namespace heddle
