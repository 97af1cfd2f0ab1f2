#include "ptx/worker/client.h"

#include "support/file.h"
#include "support/forever.h"
#include "support/installation.h"
#include "support/process.h"
#include "support/settings.h"
#include "support/text.h"

#include <sys/wait.h>

#include <chrono>

namespace heddle::ptx {
namespace {

std::filesystem::path workerPath() {
    return installationRoot() / "libexec/heddle/heddle-compiler";
}

[[noreturn]] void failed(const std::string& reason) {
    throw Error(Error::Kind::CompilerFailed, reason);
}

/// Gives up on a worker that goes too long without finishing a kernel.
class Watchdog {
public:
    void notice(size_t done) {
        // A long gap means that this process was stopped, and probably the worker with it.
        constexpr Clock::duration longestGap = std::chrono::seconds(1);
        Clock::time_point before = std::exchange(last_, Clock::now());
        waited_ += std::min(last_ - before, longestGap);
        if (std::exchange(done_, done) != done)
            waited_ = {};
        if (unsigned limit = settings().compileSeconds; waited_ > std::chrono::seconds(limit))
            failed(format("the compiler was stopped after {} s; HEDDLE_COMPILE_TIMEOUT allows it longer",
                          limit));
    }

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point last_ = Clock::now();
    Clock::duration waited_{};
    size_t done_ = 0;
};

/// Returns the worker's replies, which must be `count`.
std::string ask(std::vector<std::string> words, std::string_view text, size_t count,
                const Watcher& watcher) try {
    words.insert(words.begin(), workerPath());
    Watchdog watchdog;
    auto watch = [&](size_t done) {
        watchdog.notice(done);
        watcher(done);
    };
    // The environment is empty, so that the host's preloads and library paths cannot reach the worker's LLVM.
    auto [status, replies, messages] = runProcess(std::move(words), {}, text, watch);
    if (splitReplies(replies).size() == count)
        return std::move(replies);
    messages = messages.erase(0, messages.find_first_not_of(progressMark)).substr(0, 1000);
    failed(format("the compiler {}{}{}",
                  WIFSIGNALED(status) ? format("died of signal {}", WTERMSIG(status)) : "gave no answer",
                  messages.empty() ? "" : ": ", messages.substr(0, messages.find('\n'))));
} catch (const std::system_error& error) {
    failed(error.what());
}

} // namespace

abi::CompiledKernel runWorker(std::string_view text, const Request& request, const Watcher& watcher) {
    if (auto compiled = decodeReply(ask(encodeRequest(request), text, 1, watcher)))
        return std::move(*compiled);
    failed("the compiler's answer is damaged");
}

std::vector<std::optional<Error>> checkInWorker(std::string_view text, size_t kernels,
                                                const Watcher& watcher) {
    std::string replies = ask({std::string(checkWord)}, text, kernels, watcher);
    std::vector<std::optional<Error>> refusals;
    for (std::string_view reply : splitReplies(replies)) {
        try {
            decodeReply(reply);
            refusals.emplace_back();
        } catch (const Error& error) {
            refusals.emplace_back(error);
        }
    }
    return refusals;
}

const std::string& workerIdentity() try {
    // The first page of an executable holds its build id, which is a hash of all the rest.
    static Forever<std::string> identity(File::open(workerPath()).read(4096));
    return *identity;
} catch (const std::system_error& error) {
    failed(error.what());
}

} // namespace heddle::ptx
