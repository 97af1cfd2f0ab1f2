#include "cli/child.h"

#include "support/file.h"
#include "support/text.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

/// The child has left a core dump if there was to be one.
[[noreturn]] void dieOf(int signal) {
    rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    std::signal(signal, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(signal);
    _exit(128 + signal);
}

} // namespace

Spool::Spool(const char* variable)
    : path_(fs::absolute(fs::temp_directory_path()) / format("heddle-{}.spool", std::random_device()())) {
    replaceFile(path_, "", 0600);
    setenv(variable, path_.c_str(), 1);
}

Spool::~Spool() {
    unlink(path_.c_str());
}

int runChild(const std::function<int()>& become) {
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    for (int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
        sigaddset(&awaited, signal);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    auto* inherited = std::signal(SIGCHLD, SIG_DFL); // if it is ignored, the status is lost

    pid_t child = fork();
    if (child < 0)
        throw std::system_error(errno, std::generic_category(), "cannot start the program");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        std::signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &before, nullptr);
        _exit(become());
    }

    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t sent;
        if (int signal = sigwaitinfo(&awaited, &sent); signal > 0 && signal != SIGCHLD && sent.si_code <= 0)
            kill(child, signal);
    }
    return status;
}

int endLike(int status) {
    if (WIFSIGNALED(status))
        dieOf(WTERMSIG(status));
    return WEXITSTATUS(status);
}

} // namespace heddle::cli
