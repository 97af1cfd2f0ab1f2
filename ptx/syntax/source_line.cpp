#include "ptx/syntax/source_line.h"

#include "ptx/syntax/constant.h"
#include "ptx/syntax/declaration.h"
#include "ptx/syntax/units.h"
#include "support/text.h"

#include <algorithm>
#include <map>

namespace heddle::ptx {
namespace {

/// What the directives of one unit say about one of its lines.
class Origin {
public:
    Origin(std::string_view unit, unsigned line) {
        for (Lexer lexer(unit); !lexer.at(Token::Kind::End);) {
            bool isBefore = lexer.peek().position.line <= line;
            if (lexer.accept(".file")) {
                uint64_t number = parseIntegerLiteral(lexer);
                while (lexer.at(Token::Kind::String))
                    files_[number] = lexer.next().text;
            } else if (isBefore && lexer.accept(".loc")) {
                note(parseLocation(lexer));
            } else if (isBefore && (lexer.accept(".entry") || lexer.accept(".func"))) {
                latest_.reset();
            } else if (!skipHint(lexer)) {
                lexer.next();
            }
        }
    }

    /// The line itself and, if it was inlined, the outermost call.
    std::string describe() const {
        if (!latest_)
            return "";
        auto call = outermostCalls_.find(*latest_);
        return name(*latest_) + (call == outermostCalls_.end() ? "" : ", inlined at " + name(call->second)) +
               ", ";
    }

private:
    void note(const Location& location) {
        latest_ = location.place;
        if (!location.inlinedAt) {
            outermostCalls_.erase(location.place);
            return;
        }
        auto outer = outermostCalls_.find(*location.inlinedAt);
        outermostCalls_[location.place] =
            outer == outermostCalls_.end() ? *location.inlinedAt : outer->second;
    }

    std::string name(const Location::Place& place) const {
        auto file = files_.find(place.file);
        std::string_view quoted = file == files_.end() ? "\"?\"" : file->second;
        return format("{}:{}", quoted.substr(1, quoted.size() - 2), place.line);
    }

    std::map<uint64_t, std::string_view> files_;
    std::optional<Location::Place> latest_;
    std::map<Location::Place, Location::Place> outermostCalls_;
};

} // namespace

std::string describePlace(std::string_view text, size_t offset) {
    const char* place = text.data() + offset;
    std::vector<std::string_view> units = unitsOf(text);
    std::string_view unit = *std::prev(std::ranges::upper_bound(units, place, {}, &std::string_view::data));
    unsigned line = 1 + std::ranges::count(unit.substr(0, place - unit.data()), '\n');
    return format("{}PTX line {}", Origin(unit, line).describe(), line);
}

} // namespace heddle::ptx
