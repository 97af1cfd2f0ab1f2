#include "device/hip/memory.h"

#include "device/hip/callback_thread.h"
#include "support/text.h"

#include <algorithm>

namespace heddle::device::hip {

std::unique_ptr<Memory> HipMemory::allocate(const Gpu& gpu, uint64_t bytes, MemoryKind kind) {
    if (bytes > largestAllocation)
        throw Error(Error::Kind::OutOfMemory, format("cannot allocate {} bytes", bytes));
    bytes = std::max<uint64_t>(bytes, 1); // HIP answers a size of zero with a null pointer

    const Library& hip = gpu.select();
    auto memory = std::make_unique<HipMemory>(kind == MemoryKind::Pinned ? hip.hipHostFree : hip.hipFree);
    switch (kind) {
    case MemoryKind::Device:
        hip.hipMalloc(&memory->device_, bytes);
        break;
    case MemoryKind::Pinned:
        hip.hipHostMalloc(&memory->host_, bytes, hostMallocPortable | hostMallocMapped | hostMallocCoherent);
        hip.hipHostGetDevicePointer(&memory->device_, memory->host_, 0);
        break;
    case MemoryKind::Managed:
        hip.hipMallocManaged(&memory->device_, bytes, memAttachGlobal);
        memory->host_ = memory->device_;
        break;
    }
    return memory;
}

std::unique_ptr<Memory> HipMemory::map(const Gpu& gpu, void* host, uint64_t bytes) {
    const Library& hip = gpu.select();
    auto memory = std::make_unique<HipMemory>(hip.hipHostUnregister);
    hip.hipHostRegister(host, bytes, hostRegisterPortable | hostRegisterMapped);
    memory->host_ = host;
    hip.hipHostGetDevicePointer(&memory->device_, host, 0);
    return memory;
}

std::unique_ptr<Memory> HipMemory::openShared(const Gpu& gpu, const SharedName& name) {
    const Library& hip = gpu.select();
    auto memory = std::make_unique<HipMemory>(hip.hipIpcCloseMemHandle);
    hip.hipIpcOpenMemHandle(&memory->device_, {name}, ipcLazyEnablePeerAccess);
    return memory;
}

std::unique_ptr<Memory> HipMemory::openExternal(const Gpu& gpu, int descriptor, uint64_t bytes) {
    const Library& hip = gpu.select();
    auto memory = std::make_unique<HipMemory>(hip.hipFree);
    ExternalMemoryDescription description{.descriptor = descriptor, .bytes = bytes};
    ExternalMemoryHandle object = nullptr;
    // HIP blames any failure to import on a lack of memory.
    if (hip.hipImportExternalMemory.attempt(&object, &description) != Status::Success)
        throw Error(Error::Kind::InvalidValue, "HIP cannot import the file descriptor as memory");

    ExternalBufferDescription whole{.bytes = bytes};
    Status status = hip.hipExternalMemoryGetMappedBuffer.attempt(&memory->device_, object, &whole);
    hip.hipDestroyExternalMemory.attempt(object); // a buffer keeps its object alive
    if (status != Status::Success)
        fail(hip.hipExternalMemoryGetMappedBuffer.name, status);
    return memory;
}

HipMemory::~HipMemory() {
    if (void* pointer = host_ ? host_ : device_)
        oncePrimed([&release = release_, pointer] { release.attempt(pointer); });
}

} // namespace heddle::device::hip
