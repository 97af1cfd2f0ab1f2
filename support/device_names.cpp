#include "support/device_names.h"

#include "support/text.h"

#include <cstdlib>
#include <vector>

namespace heddle {

std::string spellUuid(const std::array<uint8_t, 16>& uuid) {
    std::string text = "GPU";
    for (size_t i = 0; i < uuid.size(); ++i)
        text += format("{}{:02x}", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
    return text;
}

std::optional<PciAddress> parsePciAddress(const char* text) {
    std::vector<long> numbers;
    for (const char* next = text;; ++next) {
        char* end = nullptr;
        numbers.push_back(std::strtol(next, &end, 16));
        if (end == next)
            return std::nullopt;
        next = end;
        if (*next != ':')
            break;
    }
    if (numbers.size() == 2)
        return PciAddress{0, numbers[0], numbers[1]};
    if (numbers.size() == 3)
        return PciAddress{numbers[0], numbers[1], numbers[2]};
    return std::nullopt;
}

} // namespace heddle
