#include "libnvml/entry.h"

#include "support/log.h"

#include <atomic>

namespace heddle::nvml {
namespace {

std::atomic<uint64_t> users = 0;

nvmlReturn_t explainFailure(const char* name) {
    try {
        throw;
    } catch (const Error& error) {
        // Programs provoke and handle the other errors all the time.
        if (error.code() == NVML_ERROR_NOT_SUPPORTED || error.code() == NVML_ERROR_DRIVER_NOT_LOADED)
            log::once(format("{}: {}", name, error.what()));
        return error.code();
    } catch (const std::exception& error) {
        log::once(format("{}: {}", name, error.what()));
        return NVML_ERROR_UNKNOWN;
    }
}

nvmlReturn_t answerFailure(const char* name) noexcept {
    try {
        return explainFailure(name);
    } catch (...) {
        return NVML_ERROR_MEMORY; // there was none for the message
    }
}

} // namespace

void retain() {
    ++users;
}

void release() {
    for (uint64_t seen = users; seen != 0;)
        if (users.compare_exchange_weak(seen, seen - 1))
            return;
}

nvmlReturn_t enter(const char* name, bool anytime, const std::function<void()>& body) noexcept {
    if (!anytime && users == 0)
        return NVML_ERROR_UNINITIALIZED;
    try {
        body();
        return NVML_SUCCESS;
    } catch (...) {
        return answerFailure(name);
    }
}

nvmlReturn_t notImplemented(const char* name) noexcept {
    return enter(name, false, [] { throw Error(NVML_ERROR_NOT_SUPPORTED, "this call is not implemented"); });
}

} // namespace heddle::nvml
