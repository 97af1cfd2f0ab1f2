// The door through which every call enters NVML.
#pragma once

#include <nvml.h>

#include <functional>
#include <stdexcept>

namespace heddle::nvml {

class Error : public std::runtime_error {
public:
    Error(nvmlReturn_t code, const std::string& reason) : std::runtime_error(reason), code_(code) {}
    nvmlReturn_t code() const { return code_; }

private:
    nvmlReturn_t code_;
};

inline void require(bool condition, nvmlReturn_t code, const char* reason) {
    if (!condition)
        throw Error(code, reason);
}

template <class T>
T& required(T* pointer) {
    require(pointer != nullptr, NVML_ERROR_INVALID_ARGUMENT, "a pointer is null");
    return *pointer;
}

/// NVML is initialised while it has had more calls of `retain` than of `release`.
void retain();
void release();

/// Runs a call's body, which throws to fail. Unless it may come `anytime`, NVML must be initialised.
nvmlReturn_t enter(const char* name, bool anytime, const std::function<void()>& body) noexcept;

/// The whole of a call that Heddle lacks.
nvmlReturn_t notImplemented(const char* name) noexcept;

} // namespace heddle::nvml
