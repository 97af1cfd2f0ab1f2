// The runtime's view of devices: it uses whichever context is current, and else a primary one, made on
// demand.
#pragma once

#include <cuda.h>

namespace heddle::runtime::devices {

void initialise();
bool initialised();

/// Gives back a valid device's number.
int checked(int device);

/// The device of the thread's context, or the one that it would get.
int current();

/// The device's primary context, active and with one reference of ours.
CUcontext primary(int device);

/// Makes the device's primary context current.
void select(int device);

/// Ensures that the thread has a context to work in.
void prepareContext();

/// Ends the primary context of the current device. The next call that needs it starts it afresh.
void reset();

} // namespace heddle::runtime::devices
