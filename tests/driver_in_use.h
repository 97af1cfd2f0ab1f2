// The tests of CUDA's behaviour also run on other drivers, above all NVIDIA's. These marks say what is left
// out there. On Heddle they leave out nothing, and CTest fails a test that skips.
#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

/// Whether the process's libcuda.so.1 is Heddle's, which alone has the table of libcuda/interop.h.
inline bool isHeddle() {
    static const bool found = [] {
        using GetTable = int(const void** table, const char* id);
        void* getTable = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetExportTable");
        const void* table = nullptr;
        return getTable && reinterpret_cast<GetTable*>(getTable)(&table, "heddle-interop-1") == 0;
    }();
    return found;
}

/// Starts a test of what Heddle does on purpose and CUDA does not promise.
#define HEDDLES_OWN(reason)                                                                                  \
    if (!isHeddle())                                                                                         \
    GTEST_SKIP() << "Heddle's own: " reason

/// Starts a test of something that Heddle always offers its tests, and that another machine may lack.
#define NEEDS(isThere, what)                                                                                 \
    if (!isHeddle() && !(isThere))                                                                           \
    GTEST_SKIP() << "Needs " what
