// The parts of the grammar that modules and function bodies share.
#pragma once

#include "ptx/syntax/tree.h"

#include <functional>

namespace heddle::ptx {

/// Whether a state space comes next, which starts a declaration.
bool atDeclaration(const Lexer& lexer);

/// `.space .type a, b[4] = {...};`. `declare` stores each name and says where, before its initialiser is
/// read, since that may hold the variable's own address. `initializedBytes` is a running total, which has a
/// limit.
void parseDeclarations(Lexer& lexer, Linkage linkage, const Names& names, uint64_t& initializedBytes,
                       const std::function<Declaration&(Declaration)>& declare);

/// `(.param .type a, ...)`, or nothing.
std::vector<Declaration> parseParameters(Lexer& lexer);

/// `.attribute(...)`, if it comes next. Returns whether it says `.managed`.
bool parseAttributes(Lexer& lexer);

/// Skips one directive that only guides debuggers or NVIDIA's optimiser, if one comes next.
bool skipHint(Lexer& lexer);

struct Location {
    struct Place {
        uint64_t file, line, column;

        auto operator<=>(const Place&) const = default;
    };

    Place place;
    std::optional<Place> inlinedAt;
};

/// After `.loc`: `FILE LINE COLUMN {, function_name LABEL{+N}, inlined_at FILE LINE COLUMN}`
Location parseLocation(Lexer& lexer);

} // namespace heddle::ptx
