// Finds device code in a file that is not running. Everything throws Error.
#pragma once

#include "ptx/container/elf.h"
#include "ptx/container/image.h"

namespace heddle::ptx {

inline constexpr std::string_view wrapperSection = ".nvFatBinSegment";

/// The images of a program or shared library, each as its code would hand it to the driver. Those that
/// plainly hold no kernel, such as the one that nvcc adds to each program, are left out.
std::vector<Image> imagesOf(const Elf& binary);

/// The names of the kernels that an image holds machine code for.
std::vector<std::string> kernelsInMachineCode(const Image& image);

} // namespace heddle::ptx
