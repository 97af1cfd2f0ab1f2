#pragma once

#include "ptx/abi/launch.h"

#include <array>
#include <string_view>

namespace heddle::abi {

/// The CPU target compiles a kernel once for each kind of block that it is launched with. A kind fixes how
/// a warp lies in its block, and so which values and addresses are regular from lane to lane.
enum class CpuForm : uint8_t {
    General, ///< any block, and none of the work for speed: the oracle for the other forms
    Any,
    Line,   ///< one dimension, and the last warp is not full
    Rows8,  ///< 8 threads wide, and each warp is four whole rows
    Rows16, ///< 16 threads wide, and each warp is two whole rows
    Rows32, ///< a multiple of 32 threads wide
};
inline constexpr std::array<std::string_view, 6> cpuFormNames{"general", "any",    "line",
                                                              "rows8",   "rows16", "rows32"};

constexpr CpuForm cpuFormFor(Dim3 block) {
    if (block.x % warpSize == 0)
        return CpuForm::Rows32;
    if (block.x == 16 && block.y % 2 == 0)
        return CpuForm::Rows16;
    if (block.x == 8 && block.y % 4 == 0)
        return CpuForm::Rows8;
    return block.volume() == block.x ? CpuForm::Line : CpuForm::Any;
}

constexpr bool hasFullWarps(CpuForm form) {
    return form >= CpuForm::Rows8;
}

/// For how many lanes on end the threads' x counts up by one, or 0 if that is not known.
constexpr unsigned rowLength(CpuForm form) {
    constexpr std::array<unsigned, cpuFormNames.size()> lengths{0, 0, warpSize, 8, 16, warpSize};
    return lengths.at(static_cast<size_t>(form));
}

} // namespace heddle::abi
