#pragma once

#include "device/device.h"
#include "ptx/error.h"
#include "support/results.h"

#include <cuda.h>

namespace heddle::cuda {

/// Ends a call with one of CUDA's codes. HEDDLE_LOG=api shows the reason.
class Error : public std::runtime_error {
public:
    Error(CUresult code, const std::string& reason) : std::runtime_error(reason), code_(code) {}
    CUresult code() const { return code_; }

private:
    CUresult code_;
};

/// Ends a call that is valid CUDA but asks for a feature that Heddle lacks. The user is always told, once.
class Unsupported : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

[[noreturn]] void fail(CUresult code, const char* reason);

inline void require(bool condition, CUresult code, const char* reason) {
    if (!condition)
        fail(code, reason);
}

inline void require(bool condition, const char* reason) {
    require(condition, CUDA_ERROR_INVALID_VALUE, reason);
}

/// What a pointer argument points to. It must not be null.
template <class T>
T& required(T* pointer) {
    require(pointer != nullptr, "a pointer argument is null");
    return *pointer;
}

inline void requireFlags(uint64_t flags, uint64_t known) {
    require((flags & ~known) == 0, "unknown flags");
}

CUresult codeFor(const device::Error& error);
CUresult codeFor(const ptx::Error& error);

/// Whether the code says it all, so that the user need not be told more.
bool isRoutine(const device::Error& error);

} // namespace heddle::cuda
