// How a kernel that was compiled to check its memory accesses asks the host. Only the CPU target makes such
// kernels.
//
// Each access has Bounds in its warp's frame: the last range in which the host found it valid. The kernel
// asks only about lanes that fall outside them.
#pragma once

#include <cstdint>

namespace heddle::abi {

/// What is left unused after each variable and allocation, so that an overrun cannot land in the next.
inline constexpr uint32_t redZoneBytes = 32;
/// What all those in shared memory may add to a block's.
inline constexpr uint32_t sharedRedZonesBytes = 64 * 1024;

enum class Segment : uint8_t { Generic, Global, Shared, Local };

enum class Use : uint8_t {
    Read,
    Write,
    Update,
    Malloc, ///< has given the address
    Free,   ///< is about to take it
    Wait,   ///< at a barrier or for a warp; the kernel only notes the place in its WarpState
};

/// An instruction.
struct Site {
    uint32_t place;     ///< the offset of its line in the module's text
    uint16_t alignment; ///< no access is larger than this
    Use use;
    Segment space;
};
static_assert(sizeof(Site) == sizeof(uint64_t));

/// The addresses `first + i * alignment` for `i < count`. They start as zero at each launch.
struct Bounds {
    uint64_t first, count;
};

struct CheckedVariable {
    const char* name; ///< empty for dynamic shared memory, whose size is in the launch
    Segment space;
    uint32_t offset, bytes;
};

struct CheckedLayout {
    const CheckedVariable* variables;
    uint32_t count;
    uint32_t localBytes, argumentBytes;
};

} // namespace heddle::abi
