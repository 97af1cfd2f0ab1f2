#include "tests/driver_in_use.h"

#include "libcuda/interop.h"

#include <dlfcn.h>

bool isHeddle() {
    static const bool found = [] {
        void* driver = dlopen("libcuda.so.1", RTLD_NOW);
        auto* getTable = reinterpret_cast<decltype(&cuGetExportTable)>(dlsym(driver, "cuGetExportTable"));
        const void* table = nullptr;
        return getTable && getTable(&table, &heddle::interop::tableId) == CUDA_SUCCESS;
    }();
    return found;
}
