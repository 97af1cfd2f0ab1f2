#include "support/file.h"
#include "support/log.h"
#include "tests/conformance/program/junit.h"

#include <CLI/CLI.hpp>

#include <optional>

namespace heddle::conformance {
namespace {

using enum Outcome::Verdict;

constexpr int usageError = 2;

struct Options {
    std::optional<std::string> libcuda, junit;
    std::string filter = "*";
    unsigned limitSeconds = 120;
    bool list = false;
};

void show(const Outcome& outcome) {
    if (outcome.verdict == Failed)
        std::cout << "FAILED   " << outcome.test << ": " << outcome.summary << '\n' << outcome.output;
    else
        std::cout << (outcome.verdict == Passed ? "passed   " : "skipped  ") << outcome.test << '\n';
    std::cout.flush();
}

int runTests(const Options& options) {
    Suite suite(options.libcuda ? std::filesystem::absolute(*options.libcuda).string() : "libcuda.so.1");
    std::vector<std::string> tests = suite.list(options.filter);
    if (tests.empty())
        throw std::runtime_error("no test matches " + options.filter);
    if (options.list) {
        for (const std::string& test : tests)
            std::cout << test << '\n';
        return EXIT_SUCCESS;
    }

    // Made first, so that a bad path shows at once, and an earlier report cannot pass for this run's.
    File report = File::create(options.junit.value_or("/dev/null"));
    std::cout << "Testing " << printable(suite.libcuda().native()) << '\n';
    std::vector<Outcome> outcomes;
    for (const std::string& test : tests)
        show(outcomes.emplace_back(suite.run(test, options.limitSeconds)));
    report.write(junitReport(suite.libcuda(), outcomes));

    auto count = [&](auto verdict) { return std::ranges::count(outcomes, verdict, &Outcome::verdict); };
    std::cout << format("{} passed, {} skipped, {} failed\n", count(Passed), count(Skipped), count(Failed));
    return count(Failed) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int dispatch(int count, char** words) {
    Options options;
    CLI::App app("Tests how a CUDA driver library behaves, whoever made it.", "heddle-conformance");
    app.set_version_flag("--version", "heddle-conformance " HEDDLE_VERSION);
    app.add_option("--libcuda", options.libcuda, "Instead of the libcuda.so.1 that the loader finds")
        ->type_name("FILE");
    app.add_option("--junit", options.junit, "Write a report in JUnit XML")->type_name("FILE");
    app.add_option("--filter", options.filter, "Only these tests, as GoogleTest selects them: 'Stream.*'")
        ->type_name("PATTERN");
    app.add_option("--timeout", options.limitSeconds, "The most that one test may take")
        ->type_name("SECONDS")
        ->check(CLI::Range(1, 86400).description(""))
        ->capture_default_str();
    app.add_flag("--list", options.list, "Name the tests, and run none");
    try {
        app.parse(count, words);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? EXIT_SUCCESS : usageError;
    }
    return runTests(options);
}

} // namespace
} // namespace heddle::conformance

int main(int argc, char** argv) {
    try {
        return heddle::conformance::dispatch(argc, argv);
    } catch (const std::exception& error) {
        heddle::log::write(error.what());
        return EXIT_FAILURE;
    }
}
