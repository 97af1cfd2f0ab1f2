// The end of the process.
#pragma once

namespace heddle::cuda {

/// Adds an exit handler that gives the devices a little time to finish their work, and abandons them if they
/// do not. Handlers run in reverse order, so the devices must have registered their own.
void finishWorkAtExit();

/// From then on calls say that the driver is deinitialised, as NVIDIA's do, so that none waits for a device.
void abandonDevices();
bool devicesAbandoned();

} // namespace heddle::cuda
