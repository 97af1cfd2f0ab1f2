#pragma once

#include "libcuda/core/message_ring.h"

#include <cuda.h>

#include <atomic>

namespace heddle::cuda {

class Context;

/// What a context keeps for its kernels' printf, assert and malloc. Each is set up for the first launch that
/// needs it.
class Services {
public:
    explicit Services(Context& context) : context_(context) {}

    /// Starts afresh, with kernels to be told through `status`; or, given null, frees everything.
    void reset(abi::KernelStatus* status);
    /// Sets up those of these abi::Service bits that are still missing.
    void provide(uint32_t services);
    /// Throws if the limit sizes a service, and cannot have this value now.
    void checkLimit(CUlimit limit, size_t value) const;
    /// Writes out what kernels have printed. It calls no device.
    void flush();

private:
    bool has(abi::Service service) const { return (provided_ & abi::bitOf(service)) != 0; }
    device::Address setUp(abi::Service service);
    device::Address setUpRing(std::optional<MessageRing>& ring, uint64_t bytes);
    device::Address setUpHeap(uint64_t bytes);

    Context& context_;
    abi::KernelStatus* status_ = nullptr;
    std::mutex mutex_;        ///< held while setting up
    std::mutex readingMutex_; ///< keeps the rings alive, for a thread that drains all contexts
    std::atomic<uint32_t> provided_ = 0;
    std::optional<MessageRing> output_, assertions_;
    std::unique_ptr<device::Memory> heap_;
    uint64_t heapBytes_ = 0;
    std::atomic<bool> toldOfLoss_ = false;
};

} // namespace heddle::cuda
