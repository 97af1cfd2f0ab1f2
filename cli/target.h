#pragma once

#include "ptx/abi/compiled_kernel.h"

namespace heddle::cli {

/// What `--target` means. Throws an error that lists the known names.
abi::Target targetNamed(const std::string& name);

} // namespace heddle::cli
