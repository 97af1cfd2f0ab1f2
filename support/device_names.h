// The texts by which NVIDIA's interfaces name a device.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace heddle {

/// As nvidia-smi prints it: `GPU-` and five groups of digits.
std::string spellUuid(const std::array<uint8_t, 16>& uuid);

struct PciAddress {
    long domain, bus, device;

    bool operator==(const PciAddress&) const = default;
};

/// The forms are DOMAIN:BUS:DEVICE.FUNCTION, DOMAIN:BUS:DEVICE and BUS:DEVICE.FUNCTION.
std::optional<PciAddress> parsePciAddress(const char* text);

} // namespace heddle
