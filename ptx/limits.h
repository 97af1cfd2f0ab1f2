// Bounds on what we read, far above what real programs bring. docs/compiler.md states them for users.
#pragma once

#include <cstdint>

namespace heddle::ptx::limits {

inline constexpr uint64_t imageBytes = uint64_t{1} << 30; ///< as it is stored
inline constexpr uint64_t fatbinEntries = 1024;
inline constexpr uint64_t elfNameBytes = uint64_t{1} << 30; ///< of all that are read from one file
inline constexpr uint64_t textBytes = uint64_t{1} << 30;    ///< of all that is decompressed from one image
inline constexpr uint64_t units = 65'536;
inline constexpr uint64_t topLevelNames = 200'000;
inline constexpr uint64_t statements = 1'000'000;        ///< in one function
inline constexpr uint64_t operands = 4'000'000;          ///< in one function
inline constexpr uint64_t registers = uint64_t{1} << 24; ///< N in `name<N>`
inline constexpr unsigned nesting = 256;                 ///< of braces, brackets, expressions and dimensions
inline constexpr uint64_t variableBytes = uint64_t{1} << 40;
inline constexpr uint64_t initializerBytes = uint64_t{1} << 28; ///< of all a module's together
inline constexpr uint64_t alignment = uint64_t{1} << 24;
inline constexpr uint64_t localBytes = uint64_t{512} << 10; ///< per thread, as on NVIDIA's GPUs
inline constexpr uint64_t sharedBytes = uint64_t{1} << 24;
inline constexpr uint64_t inlinedInstructions = 2'000'000; ///< of LLVM's, in one kernel

} // namespace heddle::ptx::limits
