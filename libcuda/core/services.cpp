#include "libcuda/core/services.h"

#include "libcuda/core/context.h"
#include "libcuda/core/kernel_output.h"
#include "libcuda/core/memcheck/ledger.h"
#include "ptx/abi/heap.h"
#include "support/bits.h"
#include "support/log.h"

#include <climits>
#include <cstdio>

namespace heddle::cuda {
namespace {

using abi::Service;

constexpr uint64_t leastRingBytes = 4 << 10;
constexpr uint64_t assertionRingBytes = 256 << 10;

} // namespace

void Services::reset(abi::KernelStatus* status) {
    std::scoped_lock lock(readingMutex_);
    provided_ = 0;
    output_.reset();
    assertions_.reset();
    if (heap_ && memcheck::isOn())
        memcheck::ledger().forgetParts(heap_->address(), heapBytes_);
    heap_.reset();
    status_ = status;
}

void Services::provide(uint32_t services) {
    if ((services & ~provided_) == 0)
        return;
    std::scoped_lock lock(mutex_);
    for (Service service : {Service::Printf, Service::Assert, Service::Heap}) {
        if ((services & abi::bitOf(service)) != 0 && !has(service)) {
            status_->services[static_cast<size_t>(service)] = setUp(service);
            provided_ |= abi::bitOf(service);
        }
    }
}

void Services::checkLimit(CUlimit limit, size_t value) const {
    if (limit != CU_LIMIT_PRINTF_FIFO_SIZE && limit != CU_LIMIT_MALLOC_HEAP_SIZE)
        return;
    require(!has(limit == CU_LIMIT_PRINTF_FIFO_SIZE ? Service::Printf : Service::Heap) ||
                value == context_.preferences().limits.at(limit),
            "a kernel that needs this memory has been launched");
    require(value <= context_.device().properties().memoryBytes, CUDA_ERROR_OUT_OF_MEMORY,
            "the device has less memory than that");
}

void Services::flush() {
    if (provided_ == 0)
        return;
    std::scoped_lock lock(readingMutex_);
    if (has(Service::Printf)) {
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): has() says that it is there
        MessageRing::Outcome outcome = output_->read(writePrintf);
        if (outcome.records != 0)
            std::fflush(stdout);
        if (outcome.overrun && !toldOfLoss_.exchange(true))
            log::write("kernels printed more than the buffer holds, and the oldest output is lost; "
                       "cudaLimitPrintfFifoSize sets its size");
    }
    if (has(Service::Assert))
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
        assertions_->read(writeAssertion);
}

device::Address Services::setUp(Service service) {
    const auto& limits = context_.preferences().limits;
    if (service == Service::Heap)
        return setUpHeap(limits[CU_LIMIT_MALLOC_HEAP_SIZE]);
    if (service == Service::Printf)
        return setUpRing(output_, std::max<uint64_t>(limits[CU_LIMIT_PRINTF_FIFO_SIZE], leastRingBytes));
    return setUpRing(assertions_, assertionRingBytes);
}

device::Address Services::setUpRing(std::optional<MessageRing>& ring, uint64_t bytes) {
    device::Device& device = context_.device().backend();
    auto cursor = device.allocate(sizeof(abi::MessageWord), device::MemoryKind::Device);
    auto stream = context_.streams().service();
    stream->submit(device::Fill{.to = cursor->address(), .rowElements = sizeof(abi::MessageWord)});
    stream->synchronize();
    return ring.emplace(device, bytes, std::move(cursor)).address();
}

device::Address Services::setUpHeap(uint64_t bytes) {
    using abi::Heap;
    Heap heap{.granules =
                  alignUp<uint64_t>(divideRoundingUp<uint64_t>(bytes, Heap::granuleBytes), Heap::wordBits)};
    auto ownBytes = alignUp<uint64_t>(sizeof heap + 2 * heap.granules / CHAR_BIT, 256);
    heapBytes_ = ownBytes + heap.granules * Heap::granuleBytes;
    heap_ = context_.device().backend().allocate(heapBytes_, device::MemoryKind::Device);
    heap.memory = heap_->address() + ownBytes;

    auto stream = context_.streams().service();
    stream->submit(device::Fill{.to = heap_->address(), .rowElements = ownBytes});
    stream->submit(device::Copy{.to = heap_->address(), .from = addressOf(&heap), .rowBytes = sizeof heap});
    stream->synchronize();
    return heap_->address();
}

} // namespace heddle::cuda
