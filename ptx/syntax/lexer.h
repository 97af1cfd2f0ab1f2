#pragma once

#include "ptx/error.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::ptx {

struct Token {
    enum class Kind : uint8_t {
        End,
        Identifier,
        Directive, ///< any word after a dot: `.reg`, `.f32`, `.x`, `.L2::128B`. The text leaves out the dot.
        Integer,
        Float,
        String,
        Punctuation,
    };

    Kind kind = Kind::End;
    std::string_view text;
    Position position;
};

/// A stream of tokens with one token of look-ahead. Everything that fails throws Error (InvalidPtx).
class Lexer {
public:
    /// `start` is where `text` begins in its module.
    explicit Lexer(std::string_view text, Position start = {1, 1});

    const Token& peek() const { return token_; }
    Token next();

    bool at(Token::Kind kind) const { return token_.kind == kind; }
    /// These three take punctuation (`;`) or a directive (`.reg`).
    bool at(std::string_view spelling) const;
    bool accept(std::string_view spelling);
    void expect(std::string_view spelling);
    Token expect(Token::Kind kind, std::string_view description);

    /// At a `{`, skips to just after its `}` and returns all that text, without splitting it into tokens.
    std::string_view skipBlock();
    /// Drops the next token and the rest of its line.
    void skipLine();

    /// Fails at the next token, with "expected DESCRIPTION, found ...".
    [[noreturn]] void expected(std::string_view description) const;

    /// Counts one level of recursion in a parser while it lives, and enforces the limit.
    class Nesting {
    public:
        explicit Nesting(Lexer& lexer);
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;
        ~Nesting() { --lexer_.depth_; }

    private:
        Lexer& lexer_;
    };

private:
    Token scan();
    bool skipComment();
    void skipString();
    void skipWord();
    Token::Kind skipNumber();
    void advance();
    char look(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
    Position position() const { return {line_, static_cast<unsigned>(at_ - lineStart_ + 1)}; }

    std::string_view text_;
    size_t at_ = 0;
    unsigned line_;
    size_t lineStart_; ///< wraps below zero when the text starts inside a line
    unsigned depth_ = 0;
    Token token_;
};

[[noreturn]] void invalid(Position position, const std::string& reason);
/// Fails with "more than the limit of LIMIT WHAT" if it is.
void checkLimit(Position position, uint64_t count, uint64_t limit, std::string_view what);

} // namespace heddle::ptx
