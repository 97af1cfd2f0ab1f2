#include "libcuda/core/driver.h"

#include "libcuda/core/exit.h"
#include "libcuda/core/memcheck/inspector.h"
#include "support/forever.h"
#include "support/log.h"
#include "support/settings.h"

#include <pthread.h>

#include <atomic>

namespace heddle::cuda::driver {
namespace {

enum class State { Untouched, Tried, Open, Forked };

std::atomic<State> state = State::Untouched;

/// The handler is in place from the start, because one thread may fork while another opens the devices.
[[gnu::constructor]] void watchForks() {
    pthread_atfork(nullptr, nullptr, [] {
        if (state != State::Untouched)
            state = State::Forked;
    });
}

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
    finishWorkAtExit();
    state = State::Open;
    return CUDA_SUCCESS;
}

} // namespace

void initialise(OpenDevices* openDevices) {
    require(!forked(), CUDA_ERROR_NOT_INITIALIZED, "this process was forked from one that already used CUDA");
    State untouched = State::Untouched;
    state.compare_exchange_strong(untouched, State::Tried);
    static const CUresult outcome = start(openDevices);
    require(outcome == CUDA_SUCCESS, outcome, "the devices could not be opened");
}

bool initialised() {
    return state == State::Open;
}

bool forked() {
    return state == State::Forked;
}

std::span<const std::unique_ptr<Device>> devices() {
    if (!initialised())
        return {};
    return deviceList();
}

Device& deviceAt(CUdevice ordinal) {
    require(static_cast<size_t>(ordinal) < devices().size(), CUDA_ERROR_INVALID_DEVICE, "no such device");
    return *devices()[ordinal];
}

} // namespace heddle::cuda::driver
