#include "device/hip/queue.h"

#include "device/block_size.h"
#include "device/hip/kernel.h"
#include "device/hip/virtual_memory.h"
#include "device/loan.h"

#include <algorithm>
#include <cassert>

namespace heddle::device::hip {
namespace {

void* pointer(Address address) {
    return reinterpret_cast<void*>(address);
}

/// A kernel's one argument. HIP copies as much of it as the code object declares.
struct Arguments {
    abi::LaunchHeader header;
    std::array<std::byte, abi::maxParameterBytes> parameters;
};

/// A GPU has no workers, so the borrower's own thread does all that it does on the host.
class HipLoan final : public Loan {
public:
    explicit HipLoan(HipQueue& queue) : queue_(queue) {}

    void* nativeStream() override { return queue_.handle(); }
    unsigned workers() override { return 1; }

    bool together(unsigned count, const std::function<void(unsigned)>& run) override {
        for (unsigned number = 0; number < count; ++number)
            run(number);
        return true;
    }

    void copy(const Copy& copy) override {
        queue_.copy(copy);
        queue_.synchronize();
    }

private:
    HipQueue& queue_;
};

} // namespace

HipEvent::HipEvent(const Gpu& gpu, bool timed) : gpu_(gpu) {
    gpu.select().hipEventCreateWithFlags(&event_, timed ? 0 : eventDisableTiming);
}

HipEvent::~HipEvent() {
    gpu_.library().hipEventDestroy.attempt(event_);
}

bool HipEvent::reached() {
    return gpu_.select().hipEventQuery.succeeds(Status::NotReady, event_);
}

void HipEvent::synchronize() {
    gpu_.select().hipEventSynchronize(event_);
}

std::chrono::nanoseconds HipEvent::since(Event& start) {
    float milliseconds = 0;
    gpu_.select().hipEventElapsedTime(&milliseconds, static_cast<HipEvent&>(start).event_, event_);
    return std::chrono::round<std::chrono::nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
}

HipQueue::HipQueue(const Gpu& gpu, StreamPool& streams, Priority priority)
    : gpu_(gpu), streams_(streams), priority_(priority), stream_(streams.take(priority)) {}

HipQueue::~HipQueue() {
    gpu_.library().hipStreamSynchronize.attempt(stream_);
    streams_.give(stream_, priority_);
}

void HipQueue::copy(const Copy& copy) {
    auto rowsThatFit = [&](Address start, uint64_t pitch) -> uint64_t {
        uint64_t left = bytesLeftInMapping(start);
        return left < copy.rowBytes
                   ? 0
                   : 1 + std::min((left - copy.rowBytes) / std::max<uint64_t>(pitch, 1), copy.rows);
    };
    for (Copy rest = copy; rest.rows != 0;) {
        Copy part = rest;
        part.rows =
            std::min({rest.rows, rowsThatFit(rest.to, rest.toPitch), rowsThatFit(rest.from, rest.fromPitch)});
        if (part.rows != 0) {
            copyInsideMappings(part);
        } else {
            part.rows = 1;
            for (uint64_t done = 0; done < rest.rowBytes; done += part.rowBytes) {
                part.to = rest.to + done;
                part.from = rest.from + done;
                part.rowBytes = std::min(
                    {rest.rowBytes - done, bytesLeftInMapping(part.to), bytesLeftInMapping(part.from)});
                copyInsideMappings(part);
            }
        }
        rest.to += part.rows * rest.toPitch;
        rest.from += part.rows * rest.fromPitch;
        rest.rows -= part.rows;
    }
}

// HIP tells from the addresses where each side is, another GPU included, and stages what it cannot reach.
void HipQueue::copyInsideMappings(const Copy& copy) {
    openMappings(gpu_, copy.to, copy.from);
    const Library& hip = gpu_.select();
    if (copy.rows == 1 || (copy.toPitch == copy.rowBytes && copy.fromPitch == copy.rowBytes)) {
        hip.hipMemcpyAsync(pointer(copy.to), pointer(copy.from), copy.rowBytes * copy.rows,
                           CopyKind::ByAddress, stream_);
    } else {
        hip.hipMemcpy2DAsync(pointer(copy.to), copy.toPitch, pointer(copy.from), copy.fromPitch,
                             copy.rowBytes, copy.rows, CopyKind::ByAddress, stream_);
    }
}

void HipQueue::fill(const Fill& fill) {
    uint64_t rowBytes = fill.rowElements * fill.elementBytes;
    if (fill.rows <= 1 || fill.pitch == rowBytes) {
        fillRow(fill, fill.rowElements * fill.rows);
        return;
    }
    // HIP's pitched fill takes only bytes, and runs a kernel for each row. Copies double the finished rows.
    fillRow(fill, fill.rowElements);
    for (uint64_t done = 1; done < fill.rows; done *= 2) {
        copy({.to = fill.to + done * fill.pitch,
              .from = fill.to,
              .rowBytes = rowBytes,
              .rows = std::min(done, fill.rows - done),
              .toPitch = fill.pitch,
              .fromPitch = fill.pitch});
    }
}

void HipQueue::fillRow(const Fill& fill, uint64_t elements) {
    const Library& hip = gpu_.select();
    for (Address to = fill.to; elements != 0;) {
        uint64_t count = std::min(elements, bytesLeftInMapping(to) / fill.elementBytes);
        openMappings(gpu_, to, to);
        if (fill.elementBytes == 1)
            hip.hipMemsetD8Async(pointer(to), fill.value, count, stream_);
        else if (fill.elementBytes == 2)
            hip.hipMemsetD16Async(pointer(to), fill.value, count, stream_);
        else
            hip.hipMemsetD32Async(pointer(to), static_cast<int>(fill.value), count, stream_);
        to += count * fill.elementBytes;
        elements -= count;
    }
}

void HipQueue::launch(const Kernel& kernel, const Launch& launch) {
    const auto& code = static_cast<const HipKernel&>(kernel);
    const abi::Dim3 grid = launch.header.grid;
    const abi::Dim3 block = blockShape(launch.header);
    const uint32_t shared = launch.header.dynamicSharedBytes;
    if (!code.fits(block.volume(), shared))
        refuseBlock(launch.header, code.resources());

    Arguments arguments;
    assert(launch.parameters.size() <= arguments.parameters.size());
    arguments.header = launch.header;
    std::ranges::copy(launch.parameters, arguments.parameters.begin());
    void* list[] = {&arguments};

    const Library& hip = gpu_.select();
    if (launch.cooperative) {
        hip.hipModuleLaunchCooperativeKernel(code.function(block), grid.x, grid.y, grid.z, block.x, block.y,
                                             block.z, shared, stream_, list);
        return;
    }
    // A dispatch counts threads in 32 bits along each axis. CUDA's limits keep y and z within that.
    for (uint32_t& first = arguments.header.firstBlock; first < grid.x;) {
        uint32_t blocks = std::min(grid.x - first, UINT32_MAX / block.x);
        hip.hipModuleLaunchKernel(code.function(block), blocks, grid.y, grid.z, block.x, block.y, block.z,
                                  shared, stream_, list, nullptr);
        first += blocks;
    }
}

void HipQueue::call(std::function<void()> function) {
    using Owned = std::unique_ptr<std::function<void()>>;
    Owned owned = std::make_unique<std::function<void()>>(std::move(function));
    auto run = [](void* data) { (*Owned(static_cast<Owned::pointer>(data)))(); };
    gpu_.select().hipLaunchHostFunc(stream_, run, owned.get());
    std::ignore = owned.release();
}

void HipQueue::lend(const Borrower& borrower) {
    gpu_.select();
    HipLoan loan(*this);
    borrower.run(loan);
}

void HipQueue::record(Event& event) {
    gpu_.select().hipEventRecord(static_cast<HipEvent&>(event).handle(), stream_);
}

void HipQueue::wait(Event& event) {
    gpu_.select().hipStreamWaitEvent(stream_, static_cast<HipEvent&>(event).handle(), 0);
}

bool HipQueue::idle() {
    return gpu_.select().hipStreamQuery.succeeds(Status::NotReady, stream_);
}

void HipQueue::synchronize() {
    gpu_.select().hipStreamSynchronize(stream_);
}

} // namespace heddle::device::hip
