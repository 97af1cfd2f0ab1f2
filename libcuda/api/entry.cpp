#include "libcuda/api/entry.h"

#include "libcuda/api/catalogue.h"
#include "libcuda/api/error_log.h"
#include "libcuda/core/driver.h"
#include "libcuda/core/exit.h"
#include "support/log.h"

namespace heddle::cuda {
namespace {

/// For failures that the code alone does not explain.
CUresult reported(const Call& call, CUresult code, const char* reason) {
    if (!driver::forked()) // to say a thing once takes a lock
        log::once(format("{}: {}", call.name, reason));
    addToErrorLog(call.name, reason);
    return code;
}

/// Programs provoke and handle CUDA's ordinary errors all the time, so those reach stderr only on request.
CUresult logged(const Call& call, CUresult code, const char* reason) {
    if (driver::initialised()) // until then the settings may be unreadable
        log::detail("api", "{} returns {}: {}", call.name, nameOf(code), reason);
    addToErrorLog(call.name, reason);
    return code;
}

CUresult explainFailure(const Call& call) {
    try {
        throw;
    } catch (const Error& error) {
        return logged(call, error.code(), error.what());
    } catch (const Unsupported& error) {
        return reported(call, CUDA_ERROR_NOT_SUPPORTED, error.what());
    } catch (const ptx::Error& error) {
        log::report("{}: {}", call.name, error.inWords());
        addToErrorLog(call.name, error.inWords());
        return codeFor(error);
    } catch (const device::Error& error) {
        if (error.kind() == device::Error::Kind::ShuttingDown)
            abandonDevices();
        return (isRoutine(error) ? logged : reported)(call, codeFor(error), error.what());
    } catch (const std::bad_alloc&) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    } catch (const std::exception& error) {
        return reported(call, CUDA_ERROR_UNKNOWN, error.what());
    }
}

} // namespace

void admit(const Call& call, const ThreadState& thread) {
    if (call.anytime)
        return;
    require(driver::initialised(), CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
    require(!devicesAbandoned(), CUDA_ERROR_DEINITIALIZED, "the process is exiting");
    require(!thread.inHostFunction, CUDA_ERROR_NOT_PERMITTED, "a stream's host function must not call CUDA");
}

CUresult answerFailure(const Call& call) noexcept {
    try {
        return explainFailure(call);
    } catch (...) {
        return CUDA_ERROR_UNKNOWN; // a program's callback threw something of its own, or logging failed
    }
}

CUresult notImplemented(const char* name) noexcept {
    return enter({.name = name, .anytime = true}, [] { throw Unsupported("this call is not implemented"); });
}

} // namespace heddle::cuda
