#include "ptx/syntax/units.h"

#include "ptx/limits.h"
#include "ptx/syntax/lexer.h"

#include <algorithm>

namespace heddle::ptx {
namespace {

constexpr char separator = '\x1c';

} // namespace

std::vector<std::string_view> unitsOf(std::string_view text) {
    if (!text.starts_with(separator))
        return {text};
    std::vector<std::string_view> units;
    while (!text.empty()) {
        text.remove_prefix(1);
        units.push_back(text.substr(0, text.find(separator)));
        text.remove_prefix(units.back().size());
        checkLimit({}, units.size(), limits::units, "linked modules");
    }
    return units;
}

std::string joinUnits(std::vector<std::string> texts) {
    if (texts.size() == 1)
        return std::move(texts.front());
    std::string joined;
    for (std::string& text : texts) {
        if (!text.starts_with(separator)) {
            std::ranges::replace(text, separator, ' '); // a comment might hold one
            joined += separator;
        }
        joined += text;
    }
    return joined;
}

} // namespace heddle::ptx
