#include "support/process.h"

#include "support/file.h"

#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

namespace heddle {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (std::string& text : texts)
        pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

std::string contents(const File& file) {
    file.rewind();
    return file.read();
}

int reap(pid_t child) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
}

int await(pid_t child, const std::function<void()>& meanwhile) {
    constexpr int tickMilliseconds = 200;
    File process(static_cast<int>(syscall(SYS_pidfd_open, child, 0)), "a child");
    pollfd ended{.fd = process.descriptor(), .events = POLLIN};
    try {
        // A signal counts as a tick too, since a profiler's may come so often that no other would.
        while (ended.fd >= 0 && poll(&ended, 1, tickMilliseconds) <= 0)
            meanwhile();
    } catch (...) {
        syscall(SYS_pidfd_send_signal, ended.fd, SIGKILL, nullptr, 0);
        reap(child);
        throw;
    }
    return reap(child);
}

} // namespace

std::string FinishedProcess::lastError() const {
    std::string text = errors.substr(0, errors.find_last_not_of('\n') + 1);
    return text.substr(text.rfind('\n') + 1);
}

FinishedProcess runProcess(std::vector<std::string> words, std::vector<std::string> environment,
                           std::string_view input, const std::function<void(size_t)>& watcher) {
    File in = File::inMemory("a child's input");
    File out = File::inMemory("a child's output");
    File errors = File::inMemory("a child's messages");
    in.write(input);
    in.rewind();

    // The files were opened in this order, so even where the host closed its own standard streams, none of
    // these steps overwrites the source of a later one.
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in.descriptor(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
    // The calling thread may block signals, but an interrupt from the terminal must still end the child.
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    int failure = posix_spawn(&child, words[0].c_str(), &actions, &attributes, pointersTo(words).data(),
                              pointersTo(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        throw std::system_error(failure, std::generic_category(), "cannot start " + words[0]);

    int status = await(child, [&] {
        if (watcher)
            watcher(errors.size());
    });
    return {status, contents(out), contents(errors)};
}

std::vector<std::string> environmentWithout(std::initializer_list<std::string_view> names) {
    std::vector<std::string> entries;
    for (char** next = environ; next && *next; ++next)
        if (std::string_view entry = *next; std::ranges::count(names, entry.substr(0, entry.find('='))) == 0)
            entries.emplace_back(entry);
    return entries;
}

} // namespace heddle
