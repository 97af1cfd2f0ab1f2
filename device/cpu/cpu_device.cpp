#include "device/cpu/cpu_device.h"

#include "device/cpu/host.h"
#include "device/cpu/memory.h"
#include "device/cpu/queue.h"
#include "device/cpu/virtual_memory.h"
#include "device/discovery.h"
#include "support/text.h"

#include <cstring>

namespace heddle::device::cpu {
namespace {

class CpuDevice final : public Device {
public:
    CpuDevice(Properties properties, uint64_t capacity, std::shared_ptr<WorkerPool> pool)
        : properties_(std::move(properties)), heap_(capacity), virtualMemory_(heap_, properties_.uuid.back()),
          pool_(std::move(pool)) {}

    const Properties& properties() const override { return properties_; }
    MemoryUsage memoryUsage() override { return {heap_.freeBytes(), properties_.memoryBytes}; }

    std::unique_ptr<Memory> allocate(uint64_t bytes, MemoryKind kind) override {
        return std::make_unique<HeapMemory>(heap_, bytes, kind);
    }
    std::unique_ptr<Memory> map(void* host, uint64_t) override { return std::make_unique<HostMemory>(host); }
    VirtualMemory* virtualMemory() override { return &virtualMemory_; }
    void advise(Address, uint64_t, Advice) override {} // memory has nowhere else to go

    SharedName share(const Memory& memory) override {
        WorkerPool::Lock held = pool_->lock(); // small transfers run under it, on threads without a guard
        Heap::Shared shared = static_cast<const HeapMemory&>(memory).share();
        SharedName name{};
        std::memcpy(name.data(), &shared, sizeof shared);
        return name;
    }
    std::unique_ptr<Memory> openShared(const SharedName& name, uint64_t bytes) override {
        Heap::Shared shared;
        std::memcpy(static_cast<void*>(&shared), name.data(), sizeof shared);
        std::optional<File> arena = shared.arena.open(Heap::arenaLabel);
        if (!arena)
            throw Error(Error::Kind::InvalidValue, "the memory is gone, or is not that of a CPU device");
        return std::make_unique<ForeignMemory>(*arena, shared.offset, bytes);
    }
    std::unique_ptr<Memory> openExternal(int, uint64_t) override {
        throw Error(Error::Kind::Unsupported, "the CPU device cannot import a graphics API's memory");
    }

    bool canAccess(const Device&) override { return true; }
    void setAccess(const Device&, bool) override {} // all CPU devices share one address space

    std::unique_ptr<Kernel> load(abi::CompiledKernel code) override { return CpuKernel::load(code); }
    std::unique_ptr<Queue> createQueue(Priority priority) override {
        return std::make_unique<CpuQueue>(*pool_, priority);
    }
    std::unique_ptr<Event> createEvent(bool) override { return std::make_unique<CpuEvent>(*pool_); }
    std::unique_ptr<Semaphore> importSemaphore(int, bool) override {
        throw Error(Error::Kind::Unsupported, "the CPU device cannot import a semaphore");
    }

private:
    Properties properties_;
    Heap heap_;
    CpuVirtualMemory virtualMemory_;
    std::shared_ptr<WorkerPool> pool_;
};

Properties describe(unsigned threads, uint64_t memoryBytes) {
    Properties properties;
    properties.name = format("Heddle CPU ({})", hostProcessorName());
    properties.target = hostTarget();
    properties.backend = format("CPU, {} {}", threads, threads == 1 ? "thread" : "threads");
    std::ranges::copy(std::string_view("Heddle CPU"), properties.uuid.begin());
    properties.memoryBytes = memoryBytes;
    properties.l2CacheBytes = hostCacheBytes();
    properties.clockKHz = hostClockKHz();
    // Only root can read these. Programs divide by them, so they are those of two channels of DDR4-3200.
    properties.memoryClockKHz = 1'600'000;
    properties.memoryBusBits = 128;
    properties.multiprocessors = threads;
    properties.threadsPerMultiprocessor = threadsPerWorker;
    properties.sharedBytesPerMultiprocessor = sharedBytesPerWorker;
    properties.sharedBytesPerBlock = sharedBytesPerBlock;
    return properties;
}

} // namespace

std::vector<std::unique_ptr<Device>> openDevices(unsigned count, unsigned threads, unsigned memoryPercent) {
    MemoryUsage memory = hostMemory();
    memory.totalBytes = memory.totalBytes / 1024 * memoryPercent / 100 * 1024;
    memory.freeBytes = std::min(memory.freeBytes, memory.totalBytes);
    Properties properties = describe(threads, memory.totalBytes / count);
    auto pool = std::make_shared<WorkerPool>(threads);

    std::vector<std::unique_ptr<Device>> devices;
    for (unsigned index = 0; index < count; ++index) {
        properties.uuid.back() = index;
        properties.pciDevice = static_cast<int>(index);
        devices.push_back(std::make_unique<CpuDevice>(properties, memory.freeBytes / count, pool));
    }
    return devices;
}

} // namespace heddle::device::cpu
