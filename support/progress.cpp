#include "support/progress.h"

#include "support/settings.h"
#include "support/text.h"

#include <unistd.h>

#include <cstdio>

namespace heddle {
namespace {

std::atomic<const Progress*> shown = nullptr;

/// A log's lines would run into the text, and they show progress anyway.
bool isWanted() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && terminal == std::string_view("dumb")) &&
           settings().logTopics.empty();
}

/// Saves the cursor, clears the rest of the line, writes with wrapping off, and puts both back.
void draw(std::string_view text) {
    std::fputs(format("\0337\033[K\033[?7l{}\033[?7h\0338", text).c_str(), stderr);
}

std::string bar(size_t done, size_t steps) {
    constexpr size_t width = 24;
    return format("[{:<{}}] {}/{}, ", std::string(width * std::min(done, steps) / steps, '#'), width, done,
                  steps);
}

} // namespace

Progress::Progress(std::string_view label, size_t steps, Clock::duration delay)
    : label_(printable(label)), steps_(steps), delay_(delay) {
    show(0);
}

Progress::~Progress() {
    if (shown == this) {
        draw("");
        shown = nullptr;
    }
}

void Progress::show(size_t done) {
    Clock::duration elapsed = Clock::now() - start_;
    if (elapsed < delay_ || !isWanted())
        return;
    // The label comes last, since a kernel's name may be wider than the terminal.
    if (const Progress* other = nullptr; shown.compare_exchange_strong(other, this) || other == this)
        draw(format("heddle: {}{} s: {}", steps_ != 0 ? bar(done, steps_) : "",
                    elapsed / std::chrono::seconds(1), label_));
}

} // namespace heddle
