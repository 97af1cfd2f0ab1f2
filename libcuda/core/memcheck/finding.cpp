#include "libcuda/core/memcheck/finding.h"

#include "libcuda/core/module.h"
#include "ptx/syntax/source_line.h"
#include "support/log.h"
#include "support/settings.h"

#include <bit>
#include <fstream>

namespace heddle::cuda::memcheck {
namespace {

using abi::Segment;
using abi::Use;

const char* nameOf(Use use) {
    if (use == Use::Read)
        return "read";
    return use == Use::Write ? "write" : "atomic update";
}

const char* nameOf(Segment space) {
    if (space == Segment::Shared)
        return "shared";
    return space == Segment::Local ? "local" : "global";
}

std::string nameOf(const abi::WarpState& warp, unsigned lane) {
    return format("thread ({}, {}, {})", warp.threadIndex[0][lane], warp.threadIndex[1][lane],
                  warp.threadIndex[2][lane]);
}

/// The lines about one fault. The launch fails once they are written.
class Finding {
public:
    explicit Finding(const abi::BlockState& block)
        : block_(block),
          function_(std::dynamic_pointer_cast<Function>(Object::withId(block.arguments->kernelId))) {}

    void add(std::string line) { lines_.push_back(lines_.empty() ? std::move(line) : "  " + line); }

    std::string kernelAndBlock() const {
        return format("kernel {}, block ({}, {}, {})",
                      function_ ? demangle(function_->code().source().name) : "(unloaded)", block_.index[0],
                      block_.index[1], block_.index[2]);
    }

    std::string describe(uint32_t place) const {
        return function_ ? ptx::describePlace(function_->code().module().text(), place) : "an unknown line";
    }

    void publish(abi::Fault fault, Address address) const {
        static std::mutex mutex;
        std::scoped_lock lock(mutex);
        auto& status = *reinterpret_cast<abi::KernelStatus*>(block_.arguments->status);
        if (std::atomic_ref(status.fault).load() != abi::Fault::None)
            return;
        std::ranges::for_each(lines_, log::write);
        noteFinding();
        status.kernelId = block_.arguments->kernelId;
        status.address = address;
        std::atomic_ref(status.fault).store(fault);
    }

private:
    const abi::BlockState& block_;
    std::shared_ptr<Function> function_;
    std::vector<std::string> lines_;
};

const char* mistakeOf(const BadAccess& access) {
    bool startsInside = access.nearest && access.nearest->holds(access.address);
    if (access.address % access.site.alignment != 0)
        return "misaligned";
    if (startsInside && access.nearest->isFreed)
        return "use-after-free";
    return startsInside && access.nearest->holds(access.address + access.bytes - 1) ? "forbidden"
                                                                                    : "out-of-bounds";
}

std::string whereabouts(const BadAccess& access) {
    if (!access.nearest)
        return "is near nothing that the kernel may use";
    const Extent& near = *access.nearest;
    std::string relation;
    if (near.holds(access.address))
        relation = counted(access.address - near.start, "byte") + " into";
    else if (static_cast<int64_t>(access.address - near.start) < 0)
        relation = counted(near.start - access.address, "byte") + " before";
    else
        relation = counted(access.address - (near.start + near.bytes), "byte") + " past the end of";
    return format("is {} {} of {} at {:#x}{}", relation, near.name, counted(near.bytes, "byte"), near.start,
                  near.isFreed ? ", which was freed" : "");
}

} // namespace

void report(const Culprit& culprit, const BadAccess& access) {
    const auto [place, alignment, use, space] = access.site;
    Finding finding(culprit.block);
    finding.add(format("{} {} of {} in {} memory", mistakeOf(access), nameOf(use),
                       counted(access.bytes, "byte"), nameOf(space)));
    finding.add(format("in {}, {}", finding.kernelAndBlock(), nameOf(culprit.warp, culprit.lane)));
    finding.add("at " + finding.describe(place));
    bool isOffset = space == Segment::Shared || space == Segment::Local;
    finding.add(format("address {:#x} {}", isOffset ? static_cast<uint32_t>(access.address) : access.address,
                       whereabouts(access)));
    finding.publish(access.address % alignment != 0 ? abi::Fault::Misaligned : abi::Fault::IllegalAddress,
                    access.address);
}

void reportDeadlock(const abi::BlockState& block, std::span<const abi::WarpState* const> warps) {
    std::map<uint32_t, std::pair<std::string, unsigned>> waiting; // by place: the first thread, and how many
    for (const abi::WarpState* warp : warps) {
        for (abi::LaneMask lanes = warp->live; lanes != 0; lanes &= lanes - 1) {
            unsigned lane = std::countr_zero(lanes);
            ++waiting.try_emplace(warp->place[lane], nameOf(*warp, lane), 0).first->second.second;
        }
    }
    Finding finding(block);
    finding.add("deadlock at a barrier");
    finding.add("in " + finding.kernelAndBlock());
    for (const auto& [place, threads] : waiting)
        finding.add(format("{} from {} on wait at {}", counted(threads.second, "thread"), threads.first,
                           finding.describe(place)));
    finding.publish(abi::Fault::Deadlock, 0);
}

void noteFinding() {
    if (isOn())
        std::ofstream(settings().findingsFile, std::ios::app) << '!';
}

} // namespace heddle::cuda::memcheck
