// A short program that uses much of the driver, to be run many times with a fault at each point in turn.
#pragma once

#include "tests/conformance/fixture.h"

#include <optional>

struct Failure {
    CUresult code;
    const char* call;
};

/// Runs until a call fails, and destroys its context in any case. If none fails, its result must be right.
/// It takes no memory from the heap itself, and `atEnd` comes before anything that may.
std::optional<Failure> runWorkload(void (*atEnd)() = [] {});
