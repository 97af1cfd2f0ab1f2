#include "ptx/error.h"

#include "support/text.h"

namespace heddle::ptx {
namespace {

std::string prefix(Position position) {
    return position.line == 0 ? "" : format("{}:{}: ", position.line, position.column);
}

} // namespace

Error::Error(Kind kind, const std::string& reason, Position position)
    : std::runtime_error(prefix(position) + reason), kind_(kind), position_(position),
      reasonOffset_(prefix(position).size()) {}

std::string Error::in(std::string_view file) const {
    return format("{}:{}{}", file, position_.line == 0 ? " " : "", what());
}

std::string Error::inWords() const {
    auto [line, column] = position_;
    return line == 0 ? reason() : format("PTX line {}, column {}: {}", line, column, reason());
}

} // namespace heddle::ptx
