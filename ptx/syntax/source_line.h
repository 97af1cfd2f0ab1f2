#pragma once

#include <string>
#include <string_view>

namespace heddle::ptx {

/// Says where the line at an offset of a module's text came from: "app.cu:12, PTX line 80". Without `.loc`
/// directives there is only the second part.
std::string describePlace(std::string_view text, size_t offset);

} // namespace heddle::ptx
