// What a compiled kernel receives from its launch, on every target.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::abi {

inline constexpr unsigned warpSize = 32;
inline constexpr unsigned maxThreadsPerBlock = 1024;
inline constexpr size_t maxParameterBytes = 32764;

struct Dim3 {
    uint32_t x = 1, y = 1, z = 1;

    constexpr uint64_t volume() const { return uint64_t{x} * y * z; }
    bool operator==(const Dim3&) const = default;
};

enum class Fault : uint32_t {
    None,
    Trap,           ///< a thread executed `trap`
    IllegalAddress, ///< only the CPU device survives to report this
    Deadlock,       ///< every thread of a block waits for another; only the CPU device can tell
    StackOverflow,  ///< recursion went deeper than the stack limit allows
    Assertion,      ///< the thread has left its message with Service::Assert
    InvalidFree,    ///< of a pointer that malloc did not give, or that was freed before
    Misaligned,     ///< only a kernel that checks its accesses can tell
};

/// What the driver keeps for system calls: an abi::MessageRing each for the first two, and an abi::Heap.
enum class Service : unsigned { Printf, Assert, Heap };

constexpr uint32_t bitOf(Service service) {
    return 1U << static_cast<unsigned>(service);
}

/// Where kernels tell the host what went wrong. It lives in pinned memory and starts as zero.
struct KernelStatus {
    Fault fault;       ///< written last, with release order
    uint32_t kernelId; ///< LaunchHeader::kernelId of the kernel at fault
    uint64_t address;  ///< for IllegalAddress and Misaligned
    /// By Service, its address. The host fills one in before it launches a kernel that needs it.
    uint64_t services[3];
};

/// A kernel has one argument: a block of bytes that starts with this header and goes on with the kernel's
/// parameters in CUDA's layout. Addresses in it are device addresses.
struct alignas(64) LaunchHeader {
    uint64_t variables = 0;     ///< a table with the address of each of Module::variables(), in order
    uint64_t status = 0;        ///< a KernelStatus
    uint64_t gridWorkspace = 0; ///< what %envreg1 and %envreg2 point to in a cooperative launch
    uint64_t gridId = 0;
    Dim3 grid;
    uint32_t firstBlock = 0; ///< added to the block's x index when a device runs a grid in parts
    uint16_t block[3] = {1, 1, 1};
    uint16_t multiprocessors = 1;
    uint32_t dynamicSharedBytes = 0;
    uint32_t kernelId = 0; ///< any number by which the launcher can name the kernel
};
static_assert(sizeof(LaunchHeader) == 64);

} // namespace heddle::abi
