#include "tests/conformance/program/suite.h"

#include "support/installation.h"
#include "support/process.h"
#include "support/text.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>

#include <chrono>
#include <sstream>

namespace heddle::conformance {
namespace {

namespace fs = std::filesystem;

constexpr int timedOut = 124; // from timeout(1)

fs::path testProgram() {
    return installationRoot() / "libexec/heddle/heddle-conformance-tests";
}

fs::path locate(const std::string& name) {
    void* library = dlopen(name.c_str(), RTLD_LAZY);
    if (!library)
        throw std::runtime_error(format("{}. Name a driver with --libcuda, or start this with `heddle run`",
                                        std::string(dlerror())));
    link_map* object = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&object));
    return fs::canonical(object->l_name);
}

fs::path makeTemporaryFolder() {
    std::string path = fs::temp_directory_path() / "heddle-conformance-XXXXXX";
    if (!mkdtemp(path.data()))
        throw std::system_error(errno, std::generic_category(), "cannot create " + path);
    return path;
}

std::string describeFailure(int status, unsigned limitSeconds) {
    if (WIFSIGNALED(status))
        return format("died of signal {}", WTERMSIG(status));
    if (WEXITSTATUS(status) == timedOut)
        return format("took more than {} s", limitSeconds);
    return status == 0 ? "exited before its end" : "failed";
}

} // namespace

Suite::Suite(const std::string& libcuda)
    : libcuda_(locate(libcuda)), folder_(makeTemporaryFolder()),
      environment_(environmentWithout({"LD_AUDIT", "LD_LIBRARY_PATH"})) {
    fs::create_symlink(libcuda_, folder_ / "libcuda.so.1");
    const char* others = std::getenv("LD_LIBRARY_PATH");
    environment_.push_back("LD_LIBRARY_PATH=" + folder_.string() +
                           (others && *others ? format(":{}", others) : ""));
}

Suite::~Suite() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

std::vector<std::string> Suite::list(const std::string& filter) const {
    FinishedProcess listing =
        runProcess({testProgram(), "--gtest_list_tests", "--gtest_filter=" + filter}, environment_);
    if (listing.status != 0)
        throw std::runtime_error("the tests do not start: " + listing.lastError());

    // A group's name ends in a dot, and its tests are indented below it.
    std::vector<std::string> tests;
    std::istringstream lines(listing.output);
    std::string group;
    for (std::string line; std::getline(lines, line);) {
        std::string name;
        std::istringstream(line) >> name;
        if (line.starts_with(' '))
            tests.push_back(group + name);
        else
            group = name;
    }
    return tests;
}

Outcome Suite::run(const std::string& test, unsigned limitSeconds) const {
    auto start = std::chrono::steady_clock::now();
    FinishedProcess process =
        runProcess({"/usr/bin/timeout", "--foreground", "--kill-after=5", std::to_string(limitSeconds),
                    testProgram(), "--gtest_filter=" + test, "--gtest_color=no", "--gtest_brief=0"},
                   environment_);
    Outcome outcome{.test = test,
                    .verdict = Outcome::Verdict::Failed,
                    .output = process.output + process.errors,
                    .seconds =
                        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};

    auto endedAs = [&](const char* mark) {
        return process.status == 0 && process.output.find(mark + test) != std::string::npos;
    };
    if (endedAs("[       OK ] "))
        outcome.verdict = Outcome::Verdict::Passed;
    else if (endedAs("[  SKIPPED ] "))
        outcome.verdict = Outcome::Verdict::Skipped;
    else
        outcome.summary = describeFailure(process.status, limitSeconds);
    return outcome;
}

} // namespace heddle::conformance
