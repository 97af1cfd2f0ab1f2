#pragma once

#include <string_view>
#include <vector>

namespace heddle::ptx {

/// The members of an `ar` archive that are ELF files. They point into it. Throws Error.
std::vector<std::string_view> objectsOf(std::string_view archive);

} // namespace heddle::ptx
