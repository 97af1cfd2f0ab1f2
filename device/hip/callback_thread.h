// HIP's callback thread needs the dynamic loader's lock for its first call, and freeing memory can wait for
// that call. dlopen and dlclose hold the lock while a library's constructors and destructors run, and those
// may free.
#pragma once

#include "device/device.h"

namespace heddle::device::hip {

/// Has the thread make its first call, once in a process: now if the loader's lock is free, else as soon as
/// it is.
void primeCallbackThread(Device& device);

/// Frees something at once, or else after that call.
void oncePrimed(std::function<void()> release);

/// Whether it is running or ready to run. It tidies up after work that a synchronisation has already seen
/// end.
bool callbackThreadIsBusy();

} // namespace heddle::device::hip
