// Finds the PTX in whatever a program hands to the driver: PTX text, a fatbin, nvcc's wrapper around fatbins,
// a cubin, a host object or an archive. Everything here throws Error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::ptx {

/// Device code in the caller's memory.
struct Image {
    Image() = default;
    Image(const std::convertible_to<std::string_view> auto& bytes) : parts{bytes} {}

    /// One, or a fatbin for each source file of a program that was built with `-rdc=true`.
    std::vector<std::string_view> parts;
};

/// Also throws std::system_error.
std::string readImageFile(const std::filesystem::path& path);

/// An image that is given only by its address. A wrapper gives the fatbins that it points to.
Image imageAt(const void* address);

/// The image's PTX text, decompressed and linked. Of several in a fatbin, it is the one for the highest
/// architecture up to `computeCapability` (86 for 8.6), or else for the lowest one above.
std::string extractPtx(const Image& image, unsigned computeCapability);

/// The same for an object that nvcc made. It is empty if the object has no device code.
std::string ptxOfObject(std::string_view object, unsigned computeCapability);
/// The same for each object of an archive that has some.
std::vector<std::string> ptxOfArchive(std::string_view archive, unsigned computeCapability);

} // namespace heddle::ptx
