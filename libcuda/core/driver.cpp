#include "libcuda/core/driver.h"

#include "libcuda/core/memcheck/inspector.h"
#include "support/forever.h"
#include "support/log.h"
#include "support/settings.h"

#include <pthread.h>

#include <atomic>

namespace heddle::cuda::driver {
namespace {

std::atomic<bool> ready = false;

std::vector<std::unique_ptr<Device>>& deviceList() {
    static Forever<std::vector<std::unique_ptr<Device>>> list;
    return *list;
}

CUresult start(OpenDevices* openDevices) {
    try {
        settings(); // a bad one is reported now, not by whichever later call first needs it
        memcheck::startInspecting();
        for (auto& backend : openDevices()) {
            auto ordinal = static_cast<CUdevice>(deviceList().size());
            deviceList().push_back(std::make_unique<Device>(ordinal, std::move(backend)));
        }
    } catch (const SettingError& error) {
        log::report("{}", error.what());
        return CUDA_ERROR_INVALID_VALUE;
    } catch (const device::Error& error) {
        log::report("{}", error.what());
        return CUDA_ERROR_NO_DEVICE;
    }
    // A forked child has none of the devices' threads. As on NVIDIA's driver, its calls fail instead of
    // hanging.
    pthread_atfork(nullptr, nullptr, [] { ready = false; });
    ready = true;
    return CUDA_SUCCESS;
}

} // namespace

void initialise(OpenDevices* openDevices) {
    static const CUresult outcome = start(openDevices);
    require(outcome == CUDA_SUCCESS, outcome, "the devices could not be opened");
    require(ready, CUDA_ERROR_NOT_INITIALIZED, "this process was forked from one that already used CUDA");
}

bool initialised() {
    return ready;
}

std::span<const std::unique_ptr<Device>> devices() {
    if (!ready)
        return {};
    return deviceList();
}

Device& deviceAt(CUdevice ordinal) {
    require(static_cast<size_t>(ordinal) < devices().size(), CUDA_ERROR_INVALID_DEVICE, "no such device");
    return *devices()[ordinal];
}

} // namespace heddle::cuda::driver
