#pragma once

#include <array>
#include <cstdint>

namespace heddle::nvml {

/// What the survey finds out about a device. It crosses from one process to another as bytes.
struct Description {
    std::array<char, 256> name;
    std::array<uint8_t, 16> uuid;
    unsigned pciDomain, pciBus, pciDevice;
    unsigned computeCapability; ///< major * 10 + minor
    uint64_t totalBytes, freeBytes;
};

} // namespace heddle::nvml
