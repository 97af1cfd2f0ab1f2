#include "libcuda/core/memcheck/inspector.h"

#include "device/inspector.h"
#include "libcuda/core/channel.h"
#include "libcuda/core/memcheck/finding.h"
#include "support/bits.h"
#include "support/forever.h"
#include "support/text.h"

#include <bit>

namespace heddle::cuda::memcheck {
namespace {

using abi::Segment;
using abi::Use;

/// A lane's access. In shared and local memory its address is a signed offset, for local memory from the
/// thread's own.
class Access {
public:
    Access(const Culprit& culprit, abi::Site site, const abi::CheckedLayout& layout)
        : site_(site), layout_(layout), launch_(*culprit.block.arguments),
          address_(uint64_t{culprit.warp.group[culprit.lane]} << 32 | culprit.warp.value[culprit.lane]),
          bytes_(culprit.warp.selector[culprit.lane]) {
        constexpr uint64_t margin = 4096;
        auto resolve = [&](Segment space, const std::byte* window, uint64_t bytes) {
            if (site_.space == Segment::Generic && bytes != 0 &&
                address_ - addressOf(window) + margin < bytes + 2 * margin) {
                site_.space = space;
                origin_ = addressOf(window);
            }
        };
        uint64_t threads = uint64_t{launch_.block[0]} * launch_.block[1] * launch_.block[2];
        resolve(Segment::Shared, culprit.block.shared, abi::sharedWindowBytes + abi::sharedRedZonesBytes);
        resolve(Segment::Local, culprit.block.local, threads * layout.localBytes);
        if (site_.space == Segment::Shared || site_.space == Segment::Local)
            address_ = static_cast<int32_t>(address_ - origin_);
        if (site_.space == Segment::Local)
            address_ -= (culprit.warp.index * abi::warpSize + culprit.lane) * layout.localBytes;
    }

    Address address() const { return address_; }
    uint64_t bytes() const { return bytes_; }
    Segment space() const { return site_.space; }

    bool fitsIn(const Extent& extent) const {
        return address_ % site_.alignment == 0 && extent.holds(address_) &&
               extent.holds(address_ + bytes_ - 1) && (extent.isWritable || site_.use == Use::Read);
    }

    std::optional<Extent> usable() const {
        if (isOffset())
            return nearestVariable();
        // The launch's own memory: parameters whose address is taken, and where a grid's blocks meet.
        for (Extent own : {Extent{.start = addressOf(&launch_ + 1),
                                  .bytes = layout_.argumentBytes - sizeof launch_,
                                  .isWritable = false},
                           Extent{launch_.gridWorkspace, gridWorkspaceBytes}})
            if (own.start != 0 && own.holds(address_))
                return own;
        return ledger().usableAt(address_, launch_.gridId);
    }

    /// In the terms in which the kernel compares.
    abi::Bounds boundsOf(const Extent& extent) const {
        if (!extent.outlastsKernels || (site_.space == Segment::Local && origin_ != 0))
            return {};
        auto first = alignUp<uint64_t>(extent.start, site_.alignment);
        return {origin_ + first, (extent.start + extent.bytes - first) / site_.alignment};
    }

    BadAccess accuse() const {
        return {site_, address_, bytes_, isOffset() ? nearestVariable() : ledger().nearestTo(address_)};
    }

private:
    bool isOffset() const { return site_.space == Segment::Shared || site_.space == Segment::Local; }

    std::optional<Extent> nearestVariable() const {
        Address clamped = std::max<int64_t>(static_cast<int64_t>(address_), 0);
        std::optional<Extent> nearest;
        const char* name = "";
        for (const abi::CheckedVariable& variable : std::span(layout_.variables, layout_.count)) {
            bool isDynamic = variable.space == Segment::Shared && variable.name[0] == '\0';
            Extent extent{variable.offset, isDynamic ? launch_.dynamicSharedBytes : variable.bytes};
            if (variable.space == site_.space &&
                (!nearest || extent.distanceTo(clamped) < nearest->distanceTo(clamped))) {
                nearest = extent;
                name = variable.name;
            }
        }
        if (nearest && !fitsIn(*nearest))
            nearest->name = describeVariable(name);
        return nearest;
    }

    std::string describeVariable(std::string_view name) const {
        if (site_.space == Segment::Local)
            return "a function's local memory";
        return name.empty() ? "the dynamic shared memory" : "the variable " + demangle(name);
    }

    abi::Site site_;
    const abi::CheckedLayout& layout_;
    const abi::LaunchHeader& launch_;
    Address origin_ = 0; ///< of the window that a generic address is in
    Address address_;
    uint64_t bytes_;
};

class Inspector final : public device::Inspector {
public:
    bool allows(const abi::BlockState& block, const abi::WarpState& warp, abi::LaneMask lanes, abi::Site site,
                abi::Bounds& bounds, const abi::CheckedLayout& layout) noexcept override {
        std::optional<Extent> extent;
        Segment space = site.space;
        for (; lanes != 0; lanes &= lanes - 1) {
            Culprit culprit{block, warp, static_cast<unsigned>(std::countr_zero(lanes))};
            Access access(culprit, site, layout);
            if (site.use == Use::Malloc || site.use == Use::Free) {
                noteHeap(site.use, access);
                continue;
            }
            if (std::exchange(space, access.space()) == access.space() && extent && access.fitsIn(*extent))
                continue;
            extent = access.usable();
            if (!extent || !access.fitsIn(*extent)) {
                report(culprit, access.accuse());
                return false;
            }
            bounds = access.boundsOf(*extent);
        }
        return true;
    }

    void deadlocked(const abi::BlockState& block,
                    std::span<const abi::WarpState* const> warps) noexcept override {
        reportDeadlock(block, warps);
    }

private:
    static void noteHeap(Use use, const Access& access) {
        if (use == Use::Free)
            ledger().freePart(access.address());
        else if (access.address() != 0)
            ledger().addPart({.start = access.address(),
                              .bytes = access.bytes(),
                              .name = "a block from malloc",
                              .outlastsKernels = false});
    }
};

} // namespace

void startInspecting() {
    static Forever<Inspector> instance;
    if (isOn())
        device::inspector = &*instance;
}

} // namespace heddle::cuda::memcheck
