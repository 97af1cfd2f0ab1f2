// The forms of forms.h, taken apart for matching.
#pragma once

#include "ptx/isa/forms.h"

#include <vector>

namespace heddle::ptx {

struct ModifierSlot {
    std::vector<std::string_view> words;
    bool optional = false;
};

struct OperandRule {
    std::string_view type; ///< as the form writes it; empty for the instruction's first type
    bool written = false;
    bool address = false;
    bool pair = false;
    bool data = false;
    bool optional = false;
};

struct Pattern {
    const Form* form = nullptr;
    std::string_view mnemonic;
    std::vector<ModifierSlot> modifiers;
    std::vector<OperandRule> operands;
};

/// One for each mnemonic of each form, in the order of forms().
const std::vector<Pattern>& patterns();

} // namespace heddle::ptx
