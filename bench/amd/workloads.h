#pragma once

#include "bench/workload.h"

namespace heddle::bench {

/// Those in bench/amd/kernels, which use what the benchmarks lack. They have only the small size.
std::span<const Benchmark> furtherKernels();

} // namespace heddle::bench
