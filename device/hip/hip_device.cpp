#include "device/hip/hip_device.h"

#include "device/hip/callback_thread.h"
#include "device/hip/kernel.h"
#include "device/hip/memory.h"
#include "device/hip/queue.h"
#include "device/hip/semaphore.h"
#include "ptx/abi/amdgpu.h"
#include "support/settings.h"
#include "support/text.h"

#include <algorithm>

namespace heddle::device::hip {
namespace {

std::string text(std::span<const char> field) {
    return {field.begin(), std::ranges::find(field, '\0')};
}

/// Most Radeons have no serial number, and HIP gives them all the same UUID. Their slot tells them apart.
void makeUuidUnique(Properties& properties) {
    if (properties.uuid[0] != 'X' && properties.uuid[0] != 0)
        return;
    std::string slot = format("AMD-{:08x}{:02x}{:02x}", static_cast<uint32_t>(properties.pciDomain),
                              properties.pciBus & 0xff, properties.pciDevice & 0xff);
    std::ranges::copy(slot, properties.uuid.begin());
}

Properties describe(const Gpu& gpu) {
    const Library& hip = gpu.library();
    DeviceDescription description{};
    hip.hipGetDevicePropertiesR0600(&description, gpu.ordinal());
    auto attribute = [&](DeviceAttribute which) {
        int value = 0;
        hip.hipDeviceGetAttribute(&value, which, gpu.ordinal());
        return value;
    };
    std::string architecture = text(description.architecture);
    std::string processor = architecture.substr(0, architecture.find(':'));
    std::string name = text(description.name);
    auto [major, minor, build] = hip.version();

    using enum DeviceAttribute;
    Properties properties;
    properties.name = name.empty() ? "AMD " + processor : name;
    properties.backend = format("HIP {}.{}.{}", major, minor, build);
    properties.target = {abi::Target::Kind::Amdgpu, processor};
    properties.uuid = description.uuid;
    properties.pciDomain = attribute(PciDomainId);
    properties.pciBus = attribute(PciBusId);
    properties.pciDevice = attribute(PciDeviceId);
    properties.integrated = attribute(Integrated) != 0;
    properties.cooperativeLaunch = attribute(CooperativeLaunch) != 0;
    properties.memoryBytes = description.memoryBytes;
    properties.l2CacheBytes = attribute(L2CacheSize);
    properties.clockKHz = attribute(ClockRate);
    properties.memoryClockKHz = attribute(MemoryClockRate);
    properties.memoryBusBits = attribute(MemoryBusWidth);
    properties.multiprocessors = attribute(MultiprocessorCount);
    properties.threadsPerMultiprocessor = attribute(MaxThreadsPerMultiProcessor);
    properties.sharedBytesPerMultiprocessor = attribute(MaxSharedMemoryPerMultiprocessor);
    properties.sharedBytesPerBlock = attribute(MaxSharedMemoryPerBlock);
    makeUuidUnique(properties);
    return properties;
}

} // namespace

HipDevice::HipDevice(const Gpu& gpu) : gpu_(gpu), properties_(describe(gpu)) {
    const abi::Amdgpu* target = abi::findAmdgpu(properties_.target.processor);
    if (!target) {
        throw Error(Error::Kind::Unsupported, format("{} is a {}, for which Heddle makes no code",
                                                     properties_.name, properties_.target.processor));
    }
    properties_.sharedBytesPerBlock = std::min(properties_.sharedBytesPerBlock, target->sharedBytes);

    int hasVirtualMemory = 0; // early releases of HIP 6 do not know the attribute
    gpu.library().hipDeviceGetAttribute.attempt(&hasVirtualMemory,
                                                DeviceAttribute::VirtualMemoryManagementSupported, ordinal());
    if (hasVirtualMemory != 0 && settings().hipVirtualMemory)
        virtualMemory_.emplace(gpu_);
}

MemoryUsage HipDevice::memoryUsage() {
    MemoryUsage usage;
    gpu_.select().hipMemGetInfo(&usage.freeBytes, &usage.totalBytes);
    return usage;
}

std::unique_ptr<Memory> HipDevice::allocate(uint64_t bytes, MemoryKind kind) {
    return HipMemory::allocate(gpu_, bytes, kind);
}

std::unique_ptr<Memory> HipDevice::map(void* host, uint64_t bytes) {
    return HipMemory::map(gpu_, host, bytes);
}

void HipDevice::advise(Address address, uint64_t bytes, Advice advice) {
    const Library& hip = gpu_.select();
    const auto* range = reinterpret_cast<const void*>(address);
    int place = advice == Advice::PreferHost || advice == Advice::MoveToHost ? cpuDeviceId : ordinal();
    auto tell = [&](MemoryAdvice what) { hip.hipMemAdvise.attempt(range, bytes, what, place); };

    switch (advice) {
    case Advice::ReadMostly:
        tell(MemoryAdvice::SetReadMostly);
        break;
    case Advice::NotReadMostly:
        tell(MemoryAdvice::UnsetReadMostly);
        break;
    case Advice::PreferHere:
    case Advice::PreferHost:
        tell(MemoryAdvice::SetPreferredLocation);
        break;
    case Advice::PreferNowhere:
        tell(MemoryAdvice::UnsetPreferredLocation);
        break;
    case Advice::UsedHere:
        tell(MemoryAdvice::SetAccessedBy);
        break;
    case Advice::NotUsedHere:
        tell(MemoryAdvice::UnsetAccessedBy);
        break;
    case Advice::MoveHere:
    case Advice::MoveToHost:
        // The call waits for its stream, so it is given the null stream, which has no other work.
        hip.hipMemPrefetchAsync.attempt(range, bytes, place, nullptr);
    }
}

SharedName HipDevice::share(const Memory& memory) {
    IpcMemoryName name{};
    gpu_.select().hipIpcGetMemHandle(&name, reinterpret_cast<void*>(memory.address()));
    return name.bytes;
}

std::unique_ptr<Memory> HipDevice::openShared(const SharedName& name, uint64_t) {
    return HipMemory::openShared(gpu_, name);
}

std::unique_ptr<Memory> HipDevice::openExternal(int descriptor, uint64_t bytes) {
    return HipMemory::openExternal(gpu_, descriptor, bytes);
}

bool HipDevice::canAccess(const Device& peer) {
    int possible = 0;
    gpu_.library().hipDeviceCanAccessPeer(&possible, gpu_.ordinal(),
                                          static_cast<const HipDevice&>(peer).gpu_.ordinal());
    return possible != 0 || &peer == this;
}

void HipDevice::setAccess(const Device& peer, bool enabled) {
    if (&peer == this)
        return;
    const Library& hip = gpu_.select();
    int ordinal = static_cast<const HipDevice&>(peer).gpu_.ordinal();
    if (enabled)
        hip.hipDeviceEnablePeerAccess.succeeds(Status::PeerAccessAlreadyEnabled, ordinal, 0);
    else
        hip.hipDeviceDisablePeerAccess.succeeds(Status::PeerAccessNotEnabled, ordinal);
}

std::unique_ptr<Kernel> HipDevice::load(abi::CompiledKernel code) {
    return std::make_unique<HipKernel>(gpu_, std::move(code), properties_.sharedBytesPerBlock);
}

std::unique_ptr<Queue> HipDevice::createQueue(Priority priority) {
    primeCallbackThread(*this);
    return std::make_unique<HipQueue>(gpu_, streams_, priority);
}

std::unique_ptr<Event> HipDevice::createEvent(bool timed) {
    return std::make_unique<HipEvent>(gpu_, timed);
}

std::unique_ptr<Semaphore> HipDevice::importSemaphore(int descriptor, bool timeline) {
    return std::make_unique<HipSemaphore>(gpu_, descriptor, timeline);
}

} // namespace heddle::device::hip
