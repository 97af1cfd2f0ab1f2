#pragma once

#include "tests/conformance/fixture.h"

#include <functional>

/// Runs `scenario` in a new process, which then exits with the status 0. An alarm ends one that hangs.
#define IN_NEW_PROCESS(scenario, ending, errorText)                                                          \
    GTEST_FLAG_SET(death_test_style, "threadsafe");                                                          \
    EXPECT_EXIT(runAndExit(scenario), ending, errorText)

[[noreturn]] void runAndExit(const std::function<void()>& scenario);

inline const testing::ExitedWithCode succeeds(0); // NOLINT(bugprone-throwing-static-initialization)

/// Ends the process unless it holds. GoogleTest's checks go unheard in a new process.
#define CHECK(condition) check(condition, #condition, __LINE__)
void check(bool holds, const char* text, int line);

/// Initialises the driver, and makes the primary context current.
void startCuda();
bool onCpuDevice();
/// Whether a kernel in a module of its own gives the right result.
bool kernelWorks();
/// Starts a kernel that never ends in a new stream, and returns once it runs.
CUstream startEndlessKernel();

bool isFullRun();
