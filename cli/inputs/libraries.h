// Which file a program would get for a library under `heddle run`, found without running anything.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace heddle::cli {

/// Whether the file name is that of one of the CUDA toolkit's or driver's libraries.
bool isNvidias(std::string_view fileName);

/// Heddle's own library of this name. Empty if there is none.
std::filesystem::path replacementFor(std::string_view fileName);

/// Whether a file that starts so is a program or shared library for this kind of machine.
bool isHostBinary(std::string_view start);

/// The folders in which the dynamic loader looks for one file's libraries, as ld.so(8) lists them.
class SearchPath {
public:
    /// For a file that nothing has loaded.
    SearchPath() = default;
    /// For a file whose own loader had the path `outer`.
    SearchPath(const SearchPath& outer, const std::filesystem::path& file,
               std::optional<std::string_view> rpath, std::optional<std::string_view> runpath);

    /// Empty if the library is nowhere.
    std::filesystem::path find(std::string_view name) const;

private:
    std::vector<std::filesystem::path> inherited_; ///< each RPATH up the chain of loaders
    std::vector<std::filesystem::path> folders_;
};

} // namespace heddle::cli
