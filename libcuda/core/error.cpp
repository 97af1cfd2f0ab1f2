#include "libcuda/core/error.h"

#include "support/text.h"

namespace heddle::cuda {

void fail(CUresult code, const char* reason) {
    throw Error(code, reason);
}

CUresult codeFor(const device::Error& error) {
    using enum device::Error::Kind;
    switch (error.kind()) {
    case NoDevice:
        return CUDA_ERROR_NO_DEVICE;
    case OutOfMemory:
        return CUDA_ERROR_OUT_OF_MEMORY;
    case OutOfResources:
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    case InvalidValue:
        return CUDA_ERROR_INVALID_VALUE;
    case InvalidCode:
        return CUDA_ERROR_INVALID_IMAGE;
    case IllegalAddress:
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    case LaunchFailed:
        return CUDA_ERROR_LAUNCH_FAILED;
    case Unsupported:
        return CUDA_ERROR_NOT_SUPPORTED;
    case ShuttingDown:
        return CUDA_ERROR_DEINITIALIZED;
    case Unknown:
        break;
    }
    return CUDA_ERROR_UNKNOWN;
}

CUresult codeFor(const ptx::Error& error) {
    using enum ptx::Error::Kind;
    switch (error.kind()) {
    case InvalidImage:
        return CUDA_ERROR_INVALID_IMAGE;
    case NoPtx:
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    case UnsupportedVersion:
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    case Unsupported:
        return CUDA_ERROR_NOT_SUPPORTED;
    case InvalidPtx:
    case CompilerFailed:
        break;
    }
    return CUDA_ERROR_INVALID_PTX; // CUDA's code for any failure of its PTX compiler
}

bool isRoutine(const device::Error& error) {
    return error.kind() == device::Error::Kind::OutOfMemory ||
           error.kind() == device::Error::Kind::ShuttingDown;
}

} // namespace heddle::cuda
