#pragma once

#include "ptx/worker/protocol.h"

#include <functional>

namespace heddle::ptx {

/// Is told several times a second how many kernels are done.
using Watcher = std::function<void(size_t)>;

// Each of these runs one worker process to its end, and throws Error.

abi::CompiledKernel runWorker(std::string_view text, const Request& request, const Watcher& watcher);
/// For each of the text's kernels, why no target can compile it, or nothing.
std::vector<std::optional<Error>> checkInWorker(std::string_view text, size_t kernels,
                                                const Watcher& watcher);

/// Differs between any two builds of the worker.
const std::string& workerIdentity();

} // namespace heddle::ptx
