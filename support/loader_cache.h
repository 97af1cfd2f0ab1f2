#pragma once

#include <filesystem>
#include <vector>

namespace heddle {

/// The libraries of this name for x86-64 in /etc/ld.so.cache, in the loader's order.
std::vector<std::filesystem::path> listedByLdconfig(std::string_view name);

} // namespace heddle
