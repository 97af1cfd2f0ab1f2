#include "libcudart/core/devices.h"

#include "libcudart/core/driver.h"
#include "support/forever.h"

#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>

namespace heddle::runtime::devices {
namespace {

std::atomic<bool> started = false;

/// A forked child asks the driver again. Its calls then fail before they reach a lock that a lost thread
/// holds.
[[gnu::constructor]] void watchForks() {
    pthread_atfork(nullptr, nullptr, [] { started = false; });
}

/// The primary contexts on which the runtime holds a reference, by device.
struct Primaries {
    std::mutex mutex;
    std::map<int, CUcontext> retained;
};

Primaries& primaries() {
    static Forever<Primaries> instance;
    return *instance;
}

bool isActive(int device) {
    unsigned flags = 0;
    int active = 0;
    call(cuDevicePrimaryCtxGetState, device, &flags, &active);
    return active != 0;
}

/// The driver tells a primary context's handle only to one who retains it, and that must not start it.
bool isPrimary(CUcontext context, int device) {
    std::scoped_lock lock(primaries().mutex);
    if (auto found = primaries().retained.find(device); found != primaries().retained.end())
        return found->second == context;
    if (!isActive(device))
        return false;
    CUcontext handle = get(cuDevicePrimaryCtxRetain, device);
    call(cuDevicePrimaryCtxRelease, device);
    return handle == context;
}

} // namespace

void initialise() {
    if (!started) {
        call(cuInit, 0U);
        started = true;
    }
}

bool initialised() {
    return started;
}

int checked(int device) {
    return get(cuDeviceGet, device);
}

int current() {
    return get(cuCtxGetCurrent) ? get(cuCtxGetDevice) : thisThread.device;
}

CUcontext primary(int device) {
    std::scoped_lock lock(primaries().mutex);
    auto& retained = primaries().retained;
    if (!retained.contains(device)) {
        CUcontext context = get(cuDevicePrimaryCtxRetain, device);
        return retained[device] = context;
    }
    if (!isActive(device)) { // only a retain starts it again after a reset, which keeps all references
        get(cuDevicePrimaryCtxRetain, device);
        call(cuDevicePrimaryCtxRelease, device);
    }
    return retained[device];
}

void select(int device) {
    call(cuCtxSetCurrent, primary(device));
    thisThread.device = device;
}

void prepareContext() {
    // A context's id changes with each reset, so one call tells that nothing has happened since the last
    // time.
    unsigned long long id = 0;
    if (thisThread.context != 0 && cuCtxGetId(nullptr, &id) == CUDA_SUCCESS && id == thisThread.context)
        return;

    initialise();
    CUcontext context = get(cuCtxGetCurrent);
    if (int device = current(); !context || isPrimary(context, device))
        select(device);
    call(cuCtxGetId, nullptr, &thisThread.context);
}

void reset() {
    call(cuDevicePrimaryCtxReset, current());
    thisThread.context = 0;
}

} // namespace heddle::runtime::devices
