#pragma once

#include "device/device.h"

#include <vector>

namespace heddle::device::cpu {

/// Makes devices that share a pool of `threads` workers, and divide a part of the machine's memory between
/// them. Programs size their host arrays by the device's memory, so it must leave room for those.
std::vector<std::unique_ptr<Device>> openDevices(unsigned count, unsigned threads, unsigned memoryPercent);

} // namespace heddle::device::cpu
