#pragma once

#include <stdexcept>
#include <string>

namespace heddle::ptx {

/// A place in PTX text, counted from 1. Line 0 means none.
struct Position {
    unsigned line = 0;
    unsigned column = 0;
};

/// Why an image does not load or a kernel does not compile. what() reads `LINE:COLUMN: reason`, or only the
/// reason where no position applies.
class Error : public std::runtime_error {
public:
    enum class Kind {
        InvalidImage,       ///< a damaged fatbin or ELF file
        NoPtx,              ///< machine code for NVIDIA's GPUs only
        InvalidPtx,         ///< not PTX, or past one of our stated limits
        UnsupportedVersion, ///< a newer major version of PTX than we read
        Unsupported,        ///< the kernel needs something that Heddle or the target lacks
        CompilerFailed,     ///< the worker process is missing, or it crashed
    };

    Error(Kind kind, const std::string& reason, Position position = {});

    Kind kind() const { return kind_; }
    Position position() const { return position_; }
    /// what() without the position.
    const char* reason() const { return what() + reasonOffset_; }
    /// `FILE:LINE:COLUMN: reason`.
    std::string in(std::string_view file) const;
    /// `PTX line LINE, column COLUMN: reason`.
    std::string inWords() const;

private:
    Kind kind_;
    Position position_;
    size_t reasonOffset_;
};

} // namespace heddle::ptx
