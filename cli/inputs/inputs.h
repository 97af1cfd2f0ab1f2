// What the PATHs of `heddle check` and `heddle precompile` stand for.
#pragma once

#include "cli/inputs/dynamic.h"
#include "ptx/container/image.h"
#include "support/file.h"

#include <deque>

namespace heddle::cli {

struct NeededLibrary {
    enum class Kind { Replaced, Nvidias, Other };

    std::string name;
    Kind kind;
    std::filesystem::path path; ///< empty if it is not found
};

/// A program, a shared library, or a file of device code.
struct Input {
    std::filesystem::path path;
    bool isNamed = false;           ///< by the user, and not just found
    std::filesystem::path neededBy; ///< if it was found as a library of another
    bool isLoadedByProgram = false; ///< or is one, so that all it needs must be found
    /// NVIDIA's libraries hold thousands of kernels, of which a program uses few. So theirs count only if
    /// named.
    bool wantsKernels = true;

    std::string error; ///< why it cannot be read; then the rest may be incomplete
    std::optional<MappedFile> contents;
    Dynamic dynamic;
    std::vector<NeededLibrary> libraries;
    std::vector<ptx::Image> images;
    bool hasStaticRuntime = false;
};

/// The files, those below the folders, and all the libraries that they need and Heddle does not replace. Each
/// comes once.
std::deque<Input> gatherInputs(const std::vector<std::filesystem::path>& paths);

} // namespace heddle::cli
