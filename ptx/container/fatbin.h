// NVIDIA's fat binary: a list of cubins and PTX modules for different architectures.
// docs/compiler.md describes the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::ptx {

inline constexpr std::string_view wrapperSignature = "\xb1\x43\x62\x46";
inline constexpr std::string_view fatbinSignature = "\x50\xed\x55\xba";

/// What nvcc's generated code registers with the runtime.
struct Wrapper {
    static constexpr uint32_t linked = 2; ///< the version of a device link's

    uint32_t magic;
    uint32_t version;
    const void* fatbin;
    const void* const* objects; ///< if linked: each object file's own fatbin, up to a null pointer
};

struct FatbinHeader {
    uint32_t magic;
    uint16_t version;
    uint16_t headerBytes;
    uint64_t entryBytes;
};

struct FatbinEntry {
    enum class Kind : uint16_t { Ptx = 1, Cubin = 2, LtoIr = 8 };
    enum class Codec { None, Lz4, Zstd };

    Kind kind;
    unsigned architecture;
    bool architectureSpecific; ///< for an `a` or `f` target, such as sm_90a
    Codec codec;
    std::string_view stored;
    uint64_t plainBytes;

    /// The payload, decompressed. Throws Error.
    std::string contents() const;
};

// Both throw Error if the fatbin is damaged.
std::string_view fatbinAtStart(std::string_view bytes);
std::vector<FatbinEntry> readFatbin(std::string_view fatbin);

} // namespace heddle::ptx
