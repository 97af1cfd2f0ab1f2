// Runs cases on the current context's device, and compares the outcomes with the models'.
#pragma once

#include "tests/kernels/cases.h"

#include <cuda.h>

#include <functional>

namespace heddle::model {

/// One line for each case that went wrong, about its first wrong row.
using Faults = std::vector<std::string>;

/// The simulator is slow, so it gets fewer inputs.
bool isSimulated();

/// Calls `run` with as many cases at a time as suit one kernel, and with the kernel that `write` makes of
/// them. The cases that another driver's GPU is too old for are listed, and left out.
Faults inBatches(std::span<const Case> cases, std::string (*write)(std::span<const Case>),
                 const std::function<Faults(std::span<const Case>, CUfunction)>& run);

/// On edge values and seeded random inputs.
Faults trySamples(std::span<const Case> cases);

/// On every `stride`th encoding of the only source. Both lanes of a 32-bit pair see all their values when the
/// stride is 65537.
Faults trySweep(std::span<const Case> cases, uint64_t stride);

/// The cases again, with some of their sources known to the compiler.
std::vector<Case> withConstants(std::vector<Case> cases);

/// Of `atom` and `red`. They have words and types, but no operands.
std::vector<Case> atomicCases(Coverage coverage);
std::string atomicKernelFor(std::span<const Case> cases);
Faults tryAtomics(std::span<const Case> cases);

} // namespace heddle::model
