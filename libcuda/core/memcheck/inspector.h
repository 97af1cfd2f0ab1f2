#pragma once

namespace heddle::cuda::memcheck {

/// Starts answering kernels' inquiries, if checking is on.
void startInspecting();

} // namespace heddle::cuda::memcheck
