// The AMD GPUs that Heddle makes code for, and how they differ.
#pragma once

#include <cstdint>
#include <string_view>

namespace heddle::abi {

struct Amdgpu {
    std::string_view processor;
    std::string_view family;
    unsigned waveSize;    ///< 64 means that a wave holds two of CUDA's warps
    uint32_t sharedBytes; ///< the most LDS that one block can have
    uint32_t frameBytes;  ///< the most scratch memory that one thread can have

    /// Of the instruction set: 9 to 12.
    constexpr unsigned generation() const { return processor[3] == '9' ? 9 : 10 + processor[4] - '0'; }
};

// clang-format off
inline constexpr Amdgpu amdgpus[] = {
    {"gfx900",  "Vega 10",  64,  64 << 10, 131056},
    {"gfx906",  "Vega 20",  64,  64 << 10, 131056},
    {"gfx908",  "CDNA",     64,  64 << 10, 131056},
    {"gfx90a",  "CDNA 2",   64,  64 << 10, 131056},
    {"gfx942",  "CDNA 3",   64,  64 << 10, 131056},
    {"gfx950",  "CDNA 4",   64, 160 << 10, 131056},
    {"gfx1010", "RDNA",     32,  64 << 10, 262112},
    {"gfx1011", "RDNA",     32,  64 << 10, 262112},
    {"gfx1012", "RDNA",     32,  64 << 10, 262112},
    {"gfx1013", "RDNA",     32,  64 << 10, 262112},
    {"gfx1030", "RDNA 2",   32,  64 << 10, 262112},
    {"gfx1031", "RDNA 2",   32,  64 << 10, 262112},
    {"gfx1032", "RDNA 2",   32,  64 << 10, 262112},
    {"gfx1033", "RDNA 2",   32,  64 << 10, 262112},
    {"gfx1034", "RDNA 2",   32,  64 << 10, 262112},
    {"gfx1035", "RDNA 2",   32,  64 << 10, 262112},
    {"gfx1036", "RDNA 2",   32,  64 << 10, 262112},
    {"gfx1100", "RDNA 3",   32,  64 << 10, 262136},
    {"gfx1101", "RDNA 3",   32,  64 << 10, 262136},
    {"gfx1102", "RDNA 3",   32,  64 << 10, 262136},
    {"gfx1103", "RDNA 3",   32,  64 << 10, 262136},
    {"gfx1150", "RDNA 3.5", 32,  64 << 10, 262136},
    {"gfx1151", "RDNA 3.5", 32,  64 << 10, 262136},
    {"gfx1152", "RDNA 3.5", 32,  64 << 10, 262136},
    {"gfx1153", "RDNA 3.5", 32,  64 << 10, 262136},
    {"gfx1200", "RDNA 4",   32,  64 << 10, 262136},
    {"gfx1201", "RDNA 4",   32,  64 << 10, 262136},
};
// clang-format on

/// A kernel may have a second entry point, whose name ends in this. Blocks whose width is no multiple of a
/// warp must then start there.
inline constexpr std::string_view raggedSuffix = ".ragged";

/// Null for a processor that is not supported. The name has no feature suffix such as `:xnack-`.
constexpr const Amdgpu* findAmdgpu(std::string_view processor) {
    for (const Amdgpu& gpu : amdgpus)
        if (gpu.processor == processor)
            return &gpu;
    return nullptr;
}

} // namespace heddle::abi
