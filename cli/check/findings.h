#pragma once

#include "cli/inputs/inputs.h"

namespace heddle::cli {

/// Something that would fail.
struct Problem {
    enum class Kind { Unreadable, MissingLibrary, MissingCall, NoPtx, InvalidCode, Refused };

    /// A library, a function or a kernel.
    struct Subject {
        std::string name;
        ptx::Position position; ///< in the PTX
    };

    Kind kind;
    std::string message;
    std::vector<Subject> subjects;
};

struct Findings {
    const Input& input;
    size_t kernels = 0; ///< with PTX or without
    std::vector<Problem> problems;
    std::vector<std::string> notes; ///< what could not be checked
};

/// For each input that is named, uses CUDA or has a problem.
std::vector<Findings> examine(const std::deque<Input>& inputs);

} // namespace heddle::cli
