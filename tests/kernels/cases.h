// Turns the compiler's instruction table into instructions to try.
#pragma once

#include "ptx/isa/forms.h"
#include "tests/kernels/model/model.h"

#include <random>

namespace heddle::model {

using Random = std::mt19937_64;

/// The same in every run.
inline Random seeded() {
    return {}; // NOLINT(bugprone-random-generator-seed)
}

/// Whether HEDDLE_TEST_FULL is set.
bool isFullRun();

enum class Coverage {
    Pairs, ///< of a form with many spellings, enough that any two of its words meet in one
    All,
};

std::vector<std::string> spellingsOf(const ptx::Form& form, Coverage coverage);

/// With operands as the table asks for them. Seeded choices add selectors, negations and wider registers.
Case caseOf(const std::string& spelling, Random& random);
std::vector<Case> casesOf(ptx::Family family, Coverage coverage);

inline constexpr ptx::Family scalarFamilies[] = {ptx::Family::Integer, ptx::Family::Bits,
                                                 ptx::Family::Float,   ptx::Family::Compare,
                                                 ptx::Family::Convert, ptx::Family::Video};

/// Throws if there is none.
const Model& modelOf(const Case& c);

/// The kernel `run(Inputs*, Outcome*)`, which gives each thread one row. The block's y index picks the case.
std::string kernelFor(std::span<const Case> cases);

/// Goes to the branch that `%ctaid.y` picks, and from there to what follows.
std::string switchOver(std::span<const std::string> branches);

} // namespace heddle::model
