#include "cli/audit/audit.h"
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/trace/record.h"
#include "support/installation.h"
#include "support/log.h"
#include "support/settings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <set>

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

// As a shell reports them.
constexpr int cannotExecute = 126;
constexpr int notFound = 127;

/// An audited program gets its static thread-local storage before glibc 2.40 and older have seen its
/// libraries, so one with a few kilobytes of it, such as jemalloc, would not load without spare room.
constexpr std::string_view spareThreadStorage = "glibc.rtld.optional_static_tls=8192";

constexpr std::string_view nvtxInjection = "libexec/heddle/libheddle-nvtx.so";

/// The value of audit::keepVariable for names such as `cuda`, `libcuda` or `libcuda.so.1`.
std::string keepList(const std::vector<std::string>& names) {
    std::set<std::string> replaced;
    for (const auto& file : fs::directory_iterator(installationRoot() / audit::replacementsFolder))
        replaced.emplace(audit::stem(file.path().filename().native()));

    std::string list;
    for (const std::string& name : names) {
        std::string library(audit::stem(name));
        if (!library.starts_with("lib"))
            library.insert(0, "lib");
        if (!replaced.contains(library))
            throw std::runtime_error(format("--keep {}: Heddle replaces only {}", name,
                                            fmt::to_string(fmt::join(replaced, ", "))));
        list += library + ':';
    }
    return list;
}

/// Puts an item first in a variable's list, unless an outer `heddle run` has added it already.
void prepend(const char* variable, std::string_view item) {
    const char* value = std::getenv(variable);
    std::string list = value ? value : "";
    if (format(":{}:", list).find(format(":{}:", item)) == std::string::npos)
        setenv(variable, format("{}{}{}", item, list.empty() ? "" : ":", list).c_str(), 1);
}

int become(char* const* command) {
    execvp(command[0], command);
    int cause = errno;
    log::report("cannot run {}: {}", command[0], std::strerror(cause));
    return cause == ENOENT ? notFound : cannotExecute;
}

/// Many programs ignore CUDA's errors, so a finding fails the run whatever the program makes of it.
int checkMemory(const std::function<int()>& start) {
    if (settings().device == DeviceChoice::Hip)
        throw std::runtime_error("--check-memory needs the CPU device, but HEDDLE_DEVICE is hip");
    setenv("HEDDLE_DEVICE", "cpu", 1);
    int status = 0;
    bool foundFaults = false;
    {
        Spool findings(findingsVariable);
        status = runChild(start);
        std::error_code gone;
        foundFaults = !fs::is_empty(findings.path(), gone);
    }
    if (foundFaults)
        log::write("the memory check found faults");
    return status == 0 && foundFaults ? EXIT_FAILURE : endLike(status);
}

} // namespace

int run(const RunOptions& options, char* const* command) {
    // The loader would only warn about these, and go on with NVIDIA's libraries.
    std::string auditor = installationRoot() / audit::libraryPath;
    if (!fs::exists(auditor))
        throw std::runtime_error(format("Heddle's installation is incomplete: {} is missing", auditor));
    if (auditor.find(':') != std::string::npos || auditor.size() >= NAME_MAX)
        throw std::runtime_error(
            format("the dynamic loader cannot use {}: move Heddle to a path with no colon, or a shorter one",
                   auditor));

    prepend("LD_AUDIT", auditor);
    prepend("GLIBC_TUNABLES", spareThreadStorage); // a later item, the user's own, overrides it
    if (options.keep.empty())
        unsetenv(audit::keepVariable);
    else
        setenv(audit::keepVariable, keepList(options.keep).c_str(), 1);
    // A tool that the user has named stays, unless our own trace is wanted.
    setenv("NVTX_INJECTION64_PATH", (installationRoot() / nvtxInjection).c_str(), options.trace.has_value());

    auto start = [&] {
        return options.trace ? record(*options.trace, [&] { return become(command); }) : become(command);
    };
    return options.checksMemory ? checkMemory(start) : start();
}

} // namespace heddle::cli
