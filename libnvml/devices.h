// The devices, as NVML sees them.
//
// Programs ask NVML so as not to start CUDA: they go on to fork, or to set CUDA_VISIBLE_DEVICES, which NVML
// itself ignores. So the devices are opened by a short-lived process, the survey, and never by this one.
#pragma once

#include "libnvml/description.h"

#include <span>

namespace heddle::nvml {

/// Finds the devices, unless an earlier call has. Throws Error, saying why, if there is none.
void discover();

/// Empty until they are discovered. They then stay as they are, and where they are.
std::span<const Description> devices();

/// How much of a device's memory is free now.
uint64_t freeBytes(const Description& device);

} // namespace heddle::nvml
