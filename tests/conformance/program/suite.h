#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace heddle::conformance {

struct Outcome {
    enum class Verdict { Passed, Skipped, Failed };

    std::string test; ///< GROUP.NAME
    Verdict verdict;
    std::string summary; ///< of a failure
    std::string output;
    double seconds;
};

/// The conformance tests, on one libcuda. Each has a process of its own, so one that crashes, hangs or ruins
/// its context takes no other with it.
class Suite {
public:
    /// Takes what `dlopen` does: a path, or a name to search for.
    explicit Suite(const std::string& libcuda);
    Suite(const Suite&) = delete;
    Suite& operator=(const Suite&) = delete;
    ~Suite();

    const std::filesystem::path& libcuda() const { return libcuda_; }

    /// The tests that a filter of GoogleTest's selects.
    std::vector<std::string> list(const std::string& filter) const;
    Outcome run(const std::string& test, unsigned limitSeconds) const;

private:
    std::filesystem::path libcuda_;
    std::filesystem::path folder_; ///< holds a link to it, under the name that the tests ask for
    std::vector<std::string> environment_;
};

} // namespace heddle::conformance
