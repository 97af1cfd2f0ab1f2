#include "ptx/isa/pattern.h"

#include "support/forever.h"
#include "support/split.h"

#include <algorithm>
#include <cassert>

namespace heddle::ptx {
namespace {

bool consumeSuffix(std::string_view& text, char suffix) {
    bool present = text.ends_with(suffix);
    text.remove_suffix(present);
    return present;
}

ModifierSlot readSlot(std::string_view text) {
    ModifierSlot slot{.optional = consumeSuffix(text, '}')};
    for (std::string_view word : split(text, "|")) {
        if (word.starts_with('$')) {
            auto set = std::ranges::find(wordSets(), word.substr(1), &WordSet::name);
            assert(set != wordSets().end());
            std::ranges::copy(split(set->words, "|"), std::back_inserter(slot.words));
        } else {
            slot.words.push_back(word);
        }
    }
    return slot;
}

OperandRule readOperand(std::string_view text) {
    OperandRule rule;
    rule.optional = consumeSuffix(text, '?');
    rule.data = consumeSuffix(text, '*');
    rule.address = text.starts_with('[');
    rule.pair = text.find('|') != std::string_view::npos;
    if (size_t colon = text.find(':'); colon != std::string_view::npos)
        rule.type = text.substr(colon + 1);
    return rule;
}

Pattern readPattern(const Form& form) {
    std::vector<std::string_view> parts = split(form.syntax, " ,");
    std::vector<std::string_view> opcode = split(parts.front(), "{.");
    Pattern pattern{&form, opcode.front()};
    for (std::string_view slot : std::span(opcode).subspan(1))
        pattern.modifiers.push_back(readSlot(slot));
    for (std::string_view operand : std::span(parts).subspan(1)) {
        if (operand == "=")
            pattern.operands.back().written = true;
        else
            pattern.operands.push_back(readOperand(operand));
    }
    return pattern;
}

} // namespace

const std::vector<Pattern>& patterns() {
    static Forever<std::vector<Pattern>> all([] {
        std::vector<Pattern> result;
        for (const Form& form : forms()) {
            Pattern pattern = readPattern(form);
            for (std::string_view mnemonic : split(pattern.mnemonic, "|"))
                result.emplace_back(pattern).mnemonic = mnemonic;
        }
        return result;
    }());
    return *all;
}

} // namespace heddle::ptx
