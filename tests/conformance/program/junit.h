#pragma once

#include "tests/conformance/program/suite.h"

namespace heddle::conformance {

/// A report in the JUnit XML that CI systems read.
std::string junitReport(const std::filesystem::path& libcuda, const std::vector<Outcome>& outcomes);

} // namespace heddle::conformance
