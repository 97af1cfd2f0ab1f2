// What the machine has to offer this process.
#pragma once

#include "device/device.h"

namespace heddle::device::cpu {

/// The machine's memory, and how much of it can be had now, both within the control group's limit.
MemoryUsage hostMemory();

std::string hostProcessorName();
uint32_t hostClockKHz();
uint32_t hostCacheBytes();

} // namespace heddle::device::cpu
