#pragma once

#include <cstddef>
#include <functional>

namespace heddle {

/// The number of cores in the process's affinity mask.
unsigned usableCores();

/// Runs `work` for each index below `count`, starting them in order, on the caller's thread and on others
/// that take none of the host's signals. After an exception no more are started, and that of the lowest
/// index is thrown, so the outcome is the same as on one thread.
void forEachInParallel(size_t count, const std::function<void(size_t)>& work,
                       unsigned threads = usableCores());

} // namespace heddle
