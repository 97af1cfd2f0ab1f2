// Changing bytes seldom leaves PTX that parses, so most mutations here change whole words, operands or lines.
#include "tests/fuzz/target.h"

#include <random>
#include <string>

namespace {

using Random = std::minstd_rand;

/// Operands of every kind, made of the names that seeds.py declares.
constexpr std::string_view operands[] = {"p0",
                                         "!p0",
                                         "h0",
                                         "r0",
                                         "-r0",
                                         "x0",
                                         "q",
                                         "v",
                                         "v.x",
                                         "_",
                                         "r0|p0",
                                         "_|_",
                                         "r0.b0",
                                         "r0.h10",
                                         "r0+1",
                                         "{}",
                                         "{r0}",
                                         "{r0, r1}",
                                         "{_, _}",
                                         "{h0, h1}",
                                         "{r0, r1, r2, r3}",
                                         "{{r0}, 1}",
                                         "()",
                                         "(r0)",
                                         "(x0, 1)",
                                         "[x0]",
                                         "[0]",
                                         "[x0, {r0}]",
                                         "[x0, x1, r0]",
                                         "[{}]",
                                         "[[x0]]",
                                         "[someLocal]",
                                         "someShared",
                                         "someLocal[r0]",
                                         "parameter",
                                         "someGlobal",
                                         "someTexture",
                                         "nothing",
                                         "run",
                                         "start",
                                         "%tid",
                                         "%tid.x",
                                         "%clock64",
                                         "0",
                                         "-1",
                                         "32",
                                         "1.5",
                                         "0f7fc00000",
                                         "4294967296",
                                         "0x8000000000000000"};

/// A random stretch of the text between two of the separators.
std::string_view partOf(std::string_view text, std::string_view separators, Random& random) {
    size_t at = random() % text.size();
    size_t start = text.find_last_of(separators, at) + 1;
    return text.substr(start, text.find_first_of(separators, start) - start);
}

} // namespace

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
    Random random(seed);
    unsigned choice = random() % 8;
    if (size == 0 || choice < 2)
        return LLVMFuzzerMutate(data, size, capacity);

    // Seeds have what is particular to them at their end.
    std::string_view text(data, size);
    std::string_view tail = text.substr(size - 1 - random() % (1 + random() % size));
    constexpr std::string_view ofLinesWordsAndOperands[] = {"\n", ". \t\n", ",; \t\n"};
    std::string_view separators = ofLinesWordsAndOperands[std::min(choice - 2, 2U)];
    std::string_view old = partOf(tail, separators, random);
    std::string_view other =
        choice < 5 ? partOf(text, separators, random) : operands[random() % std::size(operands)];
    std::string changed = std::string(text).replace(old.data() - data, old.size(), other);
    return changed.copy(data, capacity);
}
