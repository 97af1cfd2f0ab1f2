#pragma once

#include "bench/overheads/measure.h"

#include <cuda.h>

namespace heddle::bench {

inline CUcontext enterContext() {
    CUcontext context = nullptr;
    must(cuInit(0));
    must(cuCtxCreate(&context, nullptr, 0, 0));
    return context;
}

inline CUfunction loadKernel(const char* ptx, const char* name) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    must(cuModuleLoadData(&module, ptx));
    must(cuModuleGetFunction(&function, module, name));
    must(cuFuncLoad(function));
    return function;
}

/// A kernel that does nothing.
inline CUfunction loadEmptyKernel() {
    return loadKernel(".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }",
                      "empty");
}

} // namespace heddle::bench
