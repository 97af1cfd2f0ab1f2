#pragma once

#include "ptx/syntax/tree.h"

namespace heddle::ptx {

/// Reads what follows the `=` of a declaration straight into the variable's bytes and addresses. A first
/// dimension of 0 is taken from the initialiser. The bytes are added to `initializedBytes`.
void parseInitializer(Lexer& lexer, const Names& names, std::vector<uint64_t> dimensions,
                      Declaration& variable, uint64_t& initializedBytes);

} // namespace heddle::ptx
