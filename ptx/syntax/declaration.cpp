#include "ptx/syntax/declaration.h"

#include "ptx/abi/texture.h"
#include "ptx/limits.h"
#include "ptx/syntax/initializer.h"
#include "support/text.h"

#include <algorithm>
#include <bit>

namespace heddle::ptx {
namespace {

uint32_t parseAlignment(Lexer& lexer) {
    Position position = lexer.peek().position;
    uint64_t alignment = parseIntegerLiteral(lexer);
    if (!std::has_single_bit(alignment) || alignment > limits::alignment)
        invalid(position, format("an alignment is a power of two up to {}", limits::alignment));
    return static_cast<uint32_t>(alignment);
}

/// `.ptr .space .align N` describes what a parameter points to, not the parameter.
void skipPointee(Lexer& lexer) {
    if (atDeclaration(lexer) || lexer.at(".texref") || lexer.at(".samplerref") || lexer.at(".surfref"))
        lexer.next();
    if (lexer.accept(".align"))
        parseAlignment(lexer);
}

/// Everything before the name.
Declaration parseSpecifiers(Lexer& lexer) {
    Declaration result;
    std::optional<Space> space = atDeclaration(lexer) ? findSpace(lexer.peek().text) : std::nullopt;
    if (!space)
        lexer.expected("a state space");
    result.space = *space;
    lexer.next();

    while (lexer.at(Token::Kind::Directive)) {
        if (lexer.accept(".align")) {
            result.alignment = parseAlignment(lexer);
        } else if (lexer.accept(".ptr")) {
            skipPointee(lexer);
        } else if (lexer.at(".attribute")) {
            result.managed |= parseAttributes(lexer);
        } else if (lexer.at(".v2") || lexer.at(".v4") || lexer.at(".v8")) {
            result.vector = lexer.next().text[1] - '0';
        } else if (auto type = Type::find(lexer.peek().text); type && result.type.bits == 0) {
            result.type = *type;
            lexer.next();
        } else {
            break;
        }
    }
    if (result.type.bits == 0)
        lexer.expected("a type");
    result.size = result.type.bytes() * result.vector;
    result.alignment = std::max(result.alignment, static_cast<uint32_t>(result.size));
    if (result.type.kind == Type::Kind::Opaque && result.space == Space::Global)
        result.size = sizeof(abi::Texture);
    return result;
}

/// The name and what follows it. Returns the array's dimensions, of which the first may be 0 for `[]`.
std::vector<uint64_t> parseDeclarator(Lexer& lexer, Declaration& declaration) {
    Token name = lexer.expect(Token::Kind::Identifier, "a name");
    declaration.name = name.text;
    declaration.position = name.position;
    if (lexer.accept("<")) {
        declaration.range = parseIntegerLiteral(lexer);
        checkLimit(name.position, *declaration.range, limits::registers, "registers in one declaration");
        lexer.expect(">");
    }

    std::vector<uint64_t> dimensions;
    uint64_t bytes = declaration.size;
    while (lexer.accept("[")) {
        dimensions.push_back(dimensions.empty() && lexer.at("]") ? 0 : parseInteger(lexer));
        lexer.expect("]");
        checkLimit(name.position, dimensions.size(), limits::nesting, "dimensions");
        if (dimensions.back() > limits::variableBytes / bytes)
            invalid(name.position,
                    format("'{}' is larger than the limit of {} bytes", name.text, limits::variableBytes));
        bytes *= std::max<uint64_t>(dimensions.back(), 1);
        declaration.size *= dimensions.back();
    }
    if (declaration.space == Space::Register && !dimensions.empty())
        invalid(name.position, "registers cannot be arrays");
    if (declaration.space != Space::Register && declaration.type.isPredicate())
        invalid(name.position, "only registers can be predicates");
    return dimensions;
}

} // namespace

bool atDeclaration(const Lexer& lexer) {
    return lexer.at(Token::Kind::Directive) && findSpace(lexer.peek().text);
}

void parseDeclarations(Lexer& lexer, Linkage linkage, const Names& names, uint64_t& initializedBytes,
                       const std::function<Declaration&(Declaration)>& declare) {
    Declaration common = parseSpecifiers(lexer);
    common.linkage = linkage;
    do {
        Declaration declaration = common;
        std::vector<uint64_t> dimensions = parseDeclarator(lexer, declaration);
        Declaration& stored = declare(std::move(declaration));
        if (lexer.accept("="))
            parseInitializer(lexer, names, std::move(dimensions), stored, initializedBytes);
    } while (lexer.accept(","));
    lexer.expect(";");
}

std::vector<Declaration> parseParameters(Lexer& lexer) {
    std::vector<Declaration> parameters;
    if (!lexer.accept("(") || lexer.accept(")"))
        return parameters;
    do {
        if (!lexer.at(".param") && !lexer.at(".reg"))
            lexer.expected("'.param' or '.reg'");
        parseDeclarator(lexer, parameters.emplace_back(parseSpecifiers(lexer)));
    } while (lexer.accept(","));
    lexer.expect(")");
    return parameters;
}

bool parseAttributes(Lexer& lexer) {
    if (!lexer.accept(".attribute"))
        return false;
    bool managed = false;
    lexer.expect("(");
    do {
        managed |= lexer.expect(Token::Kind::Directive, "an attribute").text == "managed";
        if (lexer.accept("(")) { // .unified(HIGH, LOW)
            do
                parseInteger(lexer);
            while (lexer.accept(","));
            lexer.expect(")");
        }
    } while (lexer.accept(","));
    lexer.expect(")");
    return managed;
}

Location parseLocation(Lexer& lexer) {
    auto parsePlace = [&] {
        return Location::Place{parseIntegerLiteral(lexer), parseIntegerLiteral(lexer),
                               parseIntegerLiteral(lexer)};
    };
    Location location{parsePlace()};
    while (lexer.accept(",")) {
        if (lexer.expect(Token::Kind::Identifier, "function_name or inlined_at").text == "inlined_at") {
            location.inlinedAt = parsePlace();
        } else {
            lexer.next();
            parseOffset(lexer);
        }
    }
    return location;
}

bool skipHint(Lexer& lexer) {
    if (lexer.accept(".loc")) {
        parseLocation(lexer);
    } else if (lexer.accept(".pragma")) {
        do
            lexer.expect(Token::Kind::String, "a string");
        while (lexer.accept(","));
        lexer.expect(";");
    } else if (lexer.accept(".file")) {
        parseIntegerLiteral(lexer);
        do
            lexer.expect(Token::Kind::String, "a file name");
        while (lexer.at(Token::Kind::String));
        while (lexer.accept(","))
            parseIntegerLiteral(lexer);
    } else if (lexer.accept(".section")) {
        lexer.next();
        lexer.skipBlock();
    } else if (lexer.at("@@")) { // @@DWARF
        lexer.skipLine();
    } else {
        return false;
    }
    return true;
}

} // namespace heddle::ptx
