// Prints docs/instructions.md.
#include "ptx/isa/pattern.h"
#include "support/split.h"

#include <algorithm>
#include <iostream>
#include <map>

namespace heddle::ptx {
namespace {

constexpr std::string_view introduction = R"(# PTX instructions

<!-- Generated from ptx/isa/forms.cpp by `ninja -C build instruction-page`. -->

These forms compile for the CPU and for AMD GPUs. Any other valid instruction fails only the kernels that hold it,
with `CUDA_ERROR_NOT_SUPPORTED` and a line that names it. That goes for clusters, `wgmma`, bulk and tensor copies,
`tcgen05`, `multimem`, 128-bit atomics and stochastic rounding. [numbers.md](numbers.md) says where results differ
from NVIDIA's.

| Notation | Meaning |
|---|---|
| `.a\|b`, `{.a\|b}` | One of these words; one of them or none. Modifiers may come in any order, as long as the types keep theirs |
| `$name` | The words of a [set](#sets-of-words) |
| `d = a, b` | The result, then the sources. Each has the first type among the modifiers |
| `a:TYPE` | Has that type instead. `last` is the last among the modifiers, `wide` twice the first, and `any` depends on the instruction |
| `a*` | Its register may be wider than the type, and `.vN` makes it a vector |
| `[a]`, `d\|p`, `a?` | An address; a result that may come with a predicate; an operand that may be left out |
)";

void printForms() {
    std::map<char, std::multimap<std::string_view, std::string_view>> byInitial;
    for (const Pattern& pattern : patterns()) {
        std::string_view syntax = pattern.form->syntax;
        size_t mnemonics = std::min(syntax.find_first_of("{. "), syntax.size());
        byInitial[pattern.mnemonic.front()].emplace(pattern.mnemonic, syntax.substr(mnemonics));
    }
    for (const auto& [initial, lines] : byInitial) {
        std::cout << "\n## " << initial << "\n\n```\n";
        for (auto [mnemonic, rest] : lines)
            std::cout << mnemonic << rest << '\n';
        std::cout << "```\n";
    }
}

void printSets() {
    std::map<std::string_view, std::string_view> sorted;
    for (const WordSet& set : wordSets())
        sorted.emplace(set.name, set.words);
    std::cout << "\n## Sets of words\n\n| Set | Words |\n|---|---|\n";
    for (auto [name, words] : sorted) {
        std::cout << "| `$" << name << "` |";
        for (std::string_view word : split(words, "|"))
            std::cout << " `" << word << '`';
        std::cout << " |\n";
    }
}

} // namespace
} // namespace heddle::ptx

int main() {
    std::cout << heddle::ptx::introduction;
    heddle::ptx::printForms();
    heddle::ptx::printSets();
}
