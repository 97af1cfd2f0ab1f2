// The files of a cache folder. A user may name any folder as the cache, so other files there are left alone.
// Failures throw std::filesystem::filesystem_error.
#pragma once

#include <cstdint>
#include <filesystem>

namespace heddle::ptx {

/// Both an entry's name and its first bytes are a digest of this many hexadecimal digits.
inline constexpr size_t digestLength = 32;
/// A file takes up a whole number of these.
inline constexpr uint64_t blockBytes = 4096;

/// The file by whose length DiskCache knows how full the folder is.
inline constexpr const char* tallyName = ".heddle-tally";

struct CacheUsage {
    uint64_t entries = 0;
    uint64_t bytes = 0;
};

/// A missing folder is empty.
CacheUsage measureCache(const std::filesystem::path& folder);

/// Removes the entries that have gone unused for longest, until the rest fit, and what writers that were
/// killed have left. Returns what remains.
CacheUsage trimCache(const std::filesystem::path& folder, uint64_t bytes);

} // namespace heddle::ptx
