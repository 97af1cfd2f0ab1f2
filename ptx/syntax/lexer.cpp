#include "ptx/syntax/lexer.h"

#include "ptx/limits.h"
#include "support/text.h"

#include <algorithm>
#include <utility>

namespace heddle::ptx {
namespace {

// <cctype> would follow the host program's locale.
bool isDigit(char c) {
    return c >= '0' && c <= '9';
}
bool isLetter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
bool isWordCharacter(char c) {
    return isLetter(c) || isDigit(c) || c == '_' || c == '$';
}
bool isSpace(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}
bool isOneOf(char c, std::string_view set) {
    return std::ranges::find(set, c) != set.end();
}

bool isTwoCharacterOperator(char first, char second) {
    return (first == second && isOneOf(first, "<>&|@")) || (second == '=' && isOneOf(first, "<>=!"));
}

} // namespace

void invalid(Position position, const std::string& reason) {
    throw Error(Error::Kind::InvalidPtx, reason, position);
}

void checkLimit(Position position, uint64_t count, uint64_t limit, std::string_view what) {
    if (count > limit)
        invalid(position, format("more than the limit of {} {}", limit, what));
}

Lexer::Lexer(std::string_view text, Position start)
    : text_(text), line_(start.line), lineStart_(size_t{1} - start.column) {
    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    if (text_.starts_with(byteOrderMark))
        text_.remove_prefix(byteOrderMark.size());
    token_ = scan();
}

Token Lexer::next() {
    return std::exchange(token_, scan());
}

bool Lexer::at(std::string_view spelling) const {
    if (spelling.front() == '.')
        return token_.kind == Token::Kind::Directive && token_.text == spelling.substr(1);
    return token_.kind == Token::Kind::Punctuation && token_.text == spelling;
}

bool Lexer::accept(std::string_view spelling) {
    if (!at(spelling))
        return false;
    next();
    return true;
}

void Lexer::expect(std::string_view spelling) {
    if (!accept(spelling))
        expected(format("'{}'", spelling));
}

Token Lexer::expect(Token::Kind kind, std::string_view description) {
    if (!at(kind))
        expected(description);
    return next();
}

void Lexer::expected(std::string_view description) const {
    std::string found = at(Token::Kind::End) ? "the end of the text"
                                             : format("'{}{}'", at(Token::Kind::Directive) ? "." : "",
                                                      printable(token_.text.substr(0, 80)));
    invalid(token_.position, format("expected {}, found {}", description, found));
}

std::string_view Lexer::skipBlock() {
    if (!at("{"))
        expected("'{'");
    size_t start = at_ - 1;
    for (size_t open = 1; open > 0;) {
        if (at_ == text_.size())
            invalid(token_.position, "this '{' is never closed");
        char c = text_[at_];
        if (c == '"') {
            skipString();
        } else if (c != '/' || !skipComment()) {
            open += c == '{';
            open -= c == '}';
            advance();
        }
    }
    std::string_view block = text_.substr(start, at_ - start);
    next();
    return block;
}

void Lexer::skipLine() {
    at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    next();
}

Lexer::Nesting::Nesting(Lexer& lexer) : lexer_(lexer) {
    if (++lexer_.depth_ > limits::nesting)
        invalid(lexer_.peek().position, format("nested deeper than the limit of {} levels", limits::nesting));
}

Token Lexer::scan() {
    while (true) {
        if (isSpace(look()))
            advance();
        else if (look() != '/' || !skipComment())
            break;
    }

    Token token{Token::Kind::Punctuation, {}, position()};
    size_t start = at_;
    char c = look();
    if (at_ == text_.size()) {
        token.kind = Token::Kind::End;
    } else if (isDigit(c)) {
        token.kind = skipNumber();
    } else if (isWordCharacter(c) || (c == '%' && isWordCharacter(look(1)))) {
        token.kind = Token::Kind::Identifier;
        ++at_;
        skipWord();
    } else if (c == '.' && isWordCharacter(look(1))) {
        start = ++at_;
        for (skipWord(); look() == ':' && look(1) == ':'; skipWord())
            at_ += 2;
        token.kind = Token::Kind::Directive;
        if (std::ranges::all_of(text_.substr(start, at_ - start), isDigit)) { // .5, unlike .2d
            token.kind = Token::Kind::Float;
            --start;
        }
    } else if (c == '"') {
        token.kind = Token::Kind::String;
        skipString();
    } else if (isOneOf(c, ",;[]{}()+-@!|<>=:*/%&^~?")) {
        at_ += isTwoCharacterOperator(c, look(1)) ? 2 : 1;
    } else {
        invalid(position(), c > ' ' && c < 0x7f
                                ? format("unexpected character '{}'", c)
                                : format("unexpected byte 0x{:02x}", static_cast<unsigned char>(c)));
    }
    token.text = text_.substr(start, at_ - start);
    return token;
}

bool Lexer::skipComment() {
    if (look(1) == '/') {
        while (at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r')
            ++at_;
        return true;
    }
    if (look(1) != '*')
        return false;
    size_t end = text_.find("*/", at_ + 2);
    if (end == std::string_view::npos)
        invalid(position(), "this comment is never closed");
    while (at_ < end + 2)
        advance();
    return true;
}

void Lexer::skipString() {
    Position start = position();
    for (++at_; look() != '"'; at_ += look() == '\\' && look(1) != '\n' ? 2 : 1)
        if (at_ >= text_.size() || look() == '\n')
            invalid(start, "this string is never closed");
    ++at_;
}

void Lexer::skipWord() {
    while (isWordCharacter(look()))
        ++at_;
}

/// Takes all that might belong to a number. Reading its value finds what is wrong with it.
Token::Kind Lexer::skipNumber() {
    if (look() == '0' && isOneOf(look(1), "xXbBfFdD")) {
        bool isFloat = isOneOf(look(1), "fFdD");
        skipWord();
        return isFloat ? Token::Kind::Float : Token::Kind::Integer;
    }
    bool isFloat = false;
    for (; isWordCharacter(look()) || look() == '.'; ++at_) {
        isFloat |= isOneOf(look(), ".eE");
        if (isOneOf(look(), "eE") && isOneOf(look(1), "+-"))
            ++at_;
    }
    return isFloat ? Token::Kind::Float : Token::Kind::Integer;
}

void Lexer::advance() {
    char c = text_[at_++];
    if (c == '\n' || (c == '\r' && look() != '\n')) {
        ++line_;
        lineStart_ = at_;
    }
}

} // namespace heddle::ptx
