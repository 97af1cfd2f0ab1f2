#include "tests/conformance/program/junit.h"

#include "support/text.h"

#include <algorithm>

namespace heddle::conformance {
namespace {

using enum Outcome::Verdict;

/// A driver may print any bytes, and XML cannot hold most control characters or faulty UTF-8.
std::string escaped(std::string_view text) {
    std::string result;
    for (unsigned char byte : text) {
        if (byte == '&' || byte == '<' || byte == '>' || byte == '"')
            result += format("&#{};", byte);
        else if (byte == '\n' || (byte >= ' ' && byte <= '~'))
            result += static_cast<char>(byte);
        else
            result += format("\\x{:02x}", byte);
    }
    return result;
}

std::string testCase(const Outcome& outcome) {
    std::string_view test = outcome.test;
    size_t dot = test.find('.');
    std::string start = format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                               escaped(test.substr(0, dot)), escaped(test.substr(dot + 1)), outcome.seconds);
    if (outcome.verdict == Passed)
        return start + "/>\n";
    std::string detail = outcome.verdict == Skipped
                             ? format("<skipped>{}</skipped>", escaped(outcome.output))
                             : format(R"(<failure message="{}">{}</failure>)", escaped(outcome.summary),
                                      escaped(outcome.output));
    return format("{}>\n      {}\n    </testcase>\n", start, detail);
}

} // namespace

std::string junitReport(const std::filesystem::path& libcuda, const std::vector<Outcome>& outcomes) {
    std::string cases;
    double seconds = 0;
    for (const Outcome& outcome : outcomes) {
        cases += testCase(outcome);
        seconds += outcome.seconds;
    }
    return format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="heddle-conformance" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3f}">
    <properties>
      <property name="libcuda" value="{}"/>
    </properties>
{}  </testsuite>
</testsuites>
)",
                  outcomes.size(), std::ranges::count(outcomes, Failed, &Outcome::verdict),
                  std::ranges::count(outcomes, Skipped, &Outcome::verdict), seconds,
                  escaped(libcuda.native()), cases);
}

} // namespace heddle::conformance
