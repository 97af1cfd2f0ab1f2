#include "ptx/syntax/initializer.h"

#include "ptx/limits.h"
#include "ptx/syntax/opaque.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>

namespace heddle::ptx {
namespace {

class InitializerParser {
public:
    InitializerParser(Lexer& lexer, const Names& names, Declaration& variable, uint64_t earlierBytes)
        : lexer_(lexer), names_(names), variable_(variable), earlierBytes_(earlierBytes) {}

    /// Returns the number of bytes that the list's items cover.
    uint64_t parseList(std::span<const uint64_t> dimensions, uint64_t offset) {
        if (dimensions.empty()) {
            parseValue(offset);
            return variable_.type.bytes();
        }
        Lexer::Nesting nesting(lexer_);
        auto inner = dimensions.subspan(1);
        uint64_t stride =
            std::accumulate(inner.begin(), inner.end(), uint64_t{variable_.type.bytes()}, std::multiplies());
        uint64_t count = 0;
        lexer_.expect("{");
        if (lexer_.accept("}"))
            return 0;
        do {
            if (count == dimensions[0] && count > 0)
                invalid(lexer_.peek().position, format("too many values for '{}'", variable_.name));
            parseList(inner, offset + stride * count++);
            checkLimit(variable_.position, stride * count, limits::variableBytes, "bytes in a variable");
        } while (lexer_.accept(","));
        lexer_.expect("}");
        return count * stride;
    }

private:
    void parseValue(uint64_t offset) {
        if (atName()) {
            parseAddress(offset, std::nullopt);
            return;
        }
        Position position = lexer_.peek().position;
        Constant value = parseConstant(lexer_);
        if (lexer_.accept("(")) { // a mask that picks one byte: 0xff00(VALUE)
            unsigned byte = std::countr_zero(value.bits) / 8;
            if (byte > 7 || value.bits != uint64_t{0xff} << 8 * byte)
                invalid(position, "a mask must select one whole byte");
            if (atName())
                parseAddress(offset, byte);
            else
                store(offset, parseInteger(lexer_), byte);
            lexer_.expect(")");
        } else if (auto bits = value.as(variable_.type)) {
            store(offset, *bits, std::nullopt);
        } else {
            invalid(position, format("a float cannot initialise a .{}", variable_.type.name));
        }
    }

    /// Global and constant addresses are generic ones on our devices, so `generic()` changes nothing.
    void parseAddress(uint64_t offset, std::optional<unsigned> byte) {
        Token name = lexer_.next();
        if (name.text == "generic" && lexer_.accept("(")) {
            name = lexer_.expect(Token::Kind::Identifier, "a name");
            lexer_.expect(")");
        }
        int64_t addend = parseOffset(lexer_);
        auto found = names_.find(name.text);
        if (found == names_.end())
            invalid(name.position, format("'{}' is not declared", name.text));
        if (const auto* function = std::get_if<Function*>(&found->second)) {
            (*function)->inInitializer = true;
            store(offset, (*function)->id, byte);
            return;
        }
        const Declaration* target = std::get<Declaration*>(found->second);
        if (target->space != Space::Global && target->space != Space::Const)
            invalid(name.position, "an initialiser can hold only global and constant addresses");
        if (!byte && variable_.type.bits != 64)
            invalid(name.position, "an address needs 64 bits");
        store(offset, 0, std::nullopt);
        variable_.initialAddresses.push_back({offset, target, addend, byte});
    }

    void store(uint64_t offset, uint64_t bits, std::optional<unsigned> byte) {
        if (byte)
            bits = (bits >> 8 * *byte) & 0xff;
        uint64_t end = offset + variable_.type.bytes();
        checkLimit(lexer_.peek().position, earlierBytes_ + end, limits::initializerBytes,
                   "bytes of initialisers");
        if (variable_.initialBytes.size() < end)
            variable_.initialBytes.resize(end);
        std::memcpy(&variable_.initialBytes[offset], &bits, std::min<size_t>(end - offset, sizeof bits));
    }

    bool atName() const { return lexer_.at(Token::Kind::Identifier) && lexer_.peek().text != "WARP_SZ"; }

    Lexer& lexer_;
    const Names& names_;
    Declaration& variable_;
    uint64_t earlierBytes_; ///< of other variables' initialisers
};

} // namespace

void parseInitializer(Lexer& lexer, const Names& names, std::vector<uint64_t> dimensions,
                      Declaration& variable, uint64_t& initializedBytes) {
    if (variable.space != Space::Global && variable.space != Space::Const)
        invalid(variable.position, "only global and constant variables can have an initialiser");
    if (variable.type.kind == Type::Kind::Opaque) {
        parseOpaqueInitializer(lexer, variable);
        return;
    }
    if (variable.vector > 1)
        dimensions.push_back(variable.vector);
    uint64_t covered = InitializerParser(lexer, names, variable, initializedBytes).parseList(dimensions, 0);
    initializedBytes += variable.initialBytes.size();
    variable.size = std::max({variable.size, covered, uint64_t{variable.initialBytes.size()}});
}

} // namespace heddle::ptx
