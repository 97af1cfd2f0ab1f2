#include "device/visibility.h"

#include "support/device_names.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>

namespace heddle::device {
namespace {

std::optional<size_t> find(std::string_view entry, std::span<const Uuid> devices) {
    if (entry.starts_with("GPU-")) {
        auto fits = [&](const Uuid& uuid) { return spellUuid(uuid).starts_with(entry); };
        if (std::ranges::count_if(devices, fits) != 1)
            return std::nullopt;
        return std::ranges::find_if(devices, fits) - devices.begin();
    }
    size_t index = devices.size();
    std::from_chars(entry.begin(), entry.end(), index);
    return index < devices.size() ? std::optional(index) : std::nullopt;
}

} // namespace

std::vector<size_t> selectVisible(std::string_view list, std::span<const Uuid> devices) {
    std::vector<size_t> selected;
    std::istringstream entries{std::string(list)};
    for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
        std::optional<size_t> index = find(entry, devices);
        if (!index)
            break;
        if (std::ranges::count(selected, *index) != 0)
            return {};
        selected.push_back(*index);
    }
    return selected;
}

} // namespace heddle::device
