// The tests of CUDA's behaviour also run on other drivers, above all NVIDIA's. These marks say what is left
// out there. On Heddle they leave out nothing, and CTest fails a test that skips.
#pragma once

#include <gtest/gtest.h>

/// Whether the process's libcuda.so.1 is Heddle's, which alone has the table of libcuda/interop.h.
bool isHeddle();

/// Starts a test of what Heddle does on purpose and CUDA does not promise.
#define HEDDLES_OWN(reason)                                                                                  \
    if (!isHeddle())                                                                                         \
    GTEST_SKIP() << "Heddle's own: " reason

/// Starts a test of something that Heddle always offers its tests, and that another machine may lack.
#define NEEDS(isThere, what)                                                                                 \
    if (!isHeddle() && !(isThere))                                                                           \
    GTEST_SKIP() << "Needs " what
