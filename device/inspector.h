#pragma once

#include "ptx/abi/cpu.h"

#include <span>

namespace heddle::device {

/// Judges the kernels that were compiled to check their memory accesses. Only CPU devices run such kernels.
/// It is called on their workers, and reports a fault to the launch's status itself.
class Inspector {
public:
    virtual ~Inspector() = default;

    /// Answers an abi::Inquiry. Returns whether the block may go on.
    virtual bool allows(const abi::BlockState& block, const abi::WarpState& warp, abi::LaneMask lanes,
                        abi::Site site, abi::Bounds& bounds, const abi::CheckedLayout& layout) noexcept = 0;
    /// Every live lane of these warps waits for another.
    virtual void deadlocked(const abi::BlockState& block,
                            std::span<const abi::WarpState* const> warps) noexcept = 0;
};

/// Null unless accesses are checked. It is set before any kernel runs.
inline Inspector* inspector = nullptr;

} // namespace heddle::device
