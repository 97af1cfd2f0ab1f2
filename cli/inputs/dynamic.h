#pragma once

#include "ptx/container/elf.h"

#include <optional>

namespace heddle::cli {

/// What a program or shared library says to the dynamic loader. The views point into its bytes.
struct Dynamic {
    struct Import {
        std::string_view name;
        std::string_view library; ///< empty unless the symbol has a version
        bool isWeak;
    };

    Dynamic() = default;
    /// Throws ptx::Error.
    explicit Dynamic(const ptx::Elf& binary);

    bool isProgram = false;
    std::vector<std::string_view> needed;
    std::optional<std::string_view> rpath, runpath;
    std::vector<Import> imports;
    std::vector<std::string_view> exports;
};

} // namespace heddle::cli
