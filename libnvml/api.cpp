// The bodies of the calls in implemented.txt.

#include "libnvml/bodies.h"
#include "libnvml/devices.h"
#include "libnvml/entry.h"
#include "support/device_names.h"
#include "support/text.h"

#include <cuda.h>
#include <strings.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace heddle::nvml {
namespace {

/// Programs compare this with the release that a feature needs, so it is NVIDIA's first one for our CUDA.
constexpr std::string_view driverRelease = "580.65.06";
static_assert(CUDA_VERSION == 13000);

struct ErrorText {
    nvmlReturn_t result;
    const char* text;
};

constexpr ErrorText errorTexts[] = {
    {NVML_SUCCESS, "Success"},
    {NVML_ERROR_UNINITIALIZED, "Uninitialized"},
    {NVML_ERROR_INVALID_ARGUMENT, "Invalid Argument"},
    {NVML_ERROR_NOT_SUPPORTED, "Not Supported"},
    {NVML_ERROR_NO_PERMISSION, "Insufficient Permissions"},
    {NVML_ERROR_ALREADY_INITIALIZED, "Already Initialized"},
    {NVML_ERROR_NOT_FOUND, "Not Found"},
    {NVML_ERROR_INSUFFICIENT_SIZE, "Insufficient Size"},
    {NVML_ERROR_INSUFFICIENT_POWER, "Insufficient External Power"},
    {NVML_ERROR_DRIVER_NOT_LOADED, "Driver Not Loaded"},
    {NVML_ERROR_TIMEOUT, "Timeout"},
    {NVML_ERROR_IRQ_ISSUE, "Interrupt Request Issue"},
    {NVML_ERROR_LIBRARY_NOT_FOUND, "NVML Shared Library Not Found"},
    {NVML_ERROR_FUNCTION_NOT_FOUND, "Function Not Found"},
    {NVML_ERROR_CORRUPTED_INFOROM, "Corrupted infoROM"},
    {NVML_ERROR_GPU_IS_LOST, "GPU is lost"},
    {NVML_ERROR_RESET_REQUIRED, "GPU requires restart"},
    {NVML_ERROR_OPERATING_SYSTEM, "The operating system has blocked the request."},
    {NVML_ERROR_LIB_RM_VERSION_MISMATCH, "RM has detected an NVML/RM version mismatch."},
    {NVML_ERROR_IN_USE, "In use"},
    {NVML_ERROR_MEMORY, "Insufficient Memory"},
    {NVML_ERROR_NO_DATA, "No data"},
    {NVML_ERROR_VGPU_ECC_NOT_SUPPORTED, "Not supported by a virtual GPU with ECC"},
    {NVML_ERROR_INSUFFICIENT_RESOURCES, "Insufficient resources"},
    {NVML_ERROR_FREQ_NOT_SUPPORTED, "Frequency not supported"},
    {NVML_ERROR_ARGUMENT_VERSION_MISMATCH, "Argument version mismatch"},
    {NVML_ERROR_DEPRECATED, "Deprecated"},
    {NVML_ERROR_NOT_READY, "Not ready"},
    {NVML_ERROR_GPU_NOT_FOUND, "No GPU was found"},
    {NVML_ERROR_INVALID_STATE, "Invalid state"},
    {NVML_ERROR_RESET_TYPE_NOT_SUPPORTED, "Reset type not supported"},
};

nvmlDevice_t handleOf(const Description& device) {
    return reinterpret_cast<nvmlDevice_t>(const_cast<Description*>(&device));
}

template <class Test>
const Description& findDevice(nvmlReturn_t otherwise, const Test& fits) {
    auto all = devices();
    auto found = std::ranges::find_if(all, fits);
    require(found != all.end(), otherwise, "no such device");
    return *found;
}

const Description& resolve(nvmlDevice_t handle) {
    return findDevice(NVML_ERROR_INVALID_ARGUMENT,
                      [&](const auto& each) { return handleOf(each) == handle; });
}

void giveText(std::string_view text, char* buffer, size_t capacity) {
    required(buffer);
    require(text.size() < capacity, NVML_ERROR_INSUFFICIENT_SIZE, "the buffer is too small");
    buffer[text.copy(buffer, text.size())] = '\0';
}

nvmlPciInfo_t pciInfoOf(const Description& device) {
    nvmlPciInfo_t info{.domain = device.pciDomain, .bus = device.pciBus, .device = device.pciDevice};
    std::snprintf(info.busIdLegacy, sizeof info.busIdLegacy, NVML_DEVICE_PCI_BUS_ID_LEGACY_FMT,
                  NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(&info));
    std::snprintf(info.busId, sizeof info.busId, NVML_DEVICE_PCI_BUS_ID_FMT,
                  NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(&info));
    return info;
}

} // namespace

void api::nvmlInit_v2() {
    api::nvmlInitWithFlags(0);
}

void api::nvmlInitWithFlags(unsigned flags) {
    try {
        discover();
    } catch (const Error&) {
        if ((flags & NVML_INIT_FLAG_NO_GPUS) == 0)
            throw;
    }
    retain();
}

void api::nvmlShutdown() {
    release();
}

const char* api::nvmlErrorString(nvmlReturn_t result) {
    const auto* found = std::ranges::find(errorTexts, result, &ErrorText::result);
    return found == std::end(errorTexts) ? "Unknown Error" : found->text;
}

void api::nvmlSystemGetDriverVersion(char* version, unsigned capacity) {
    giveText(driverRelease, version, capacity);
}

void api::nvmlSystemGetNVMLVersion(char* version, unsigned capacity) {
    giveText(format("{}.{}", NVML_API_VERSION, driverRelease), version, capacity);
}

void api::nvmlSystemGetCudaDriverVersion_v2(int* version) {
    cuDriverGetVersion(&required(version));
}

void api::nvmlDeviceGetCount_v2(unsigned* count) {
    required(count) = devices().size();
}

void api::nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
    require(index < devices().size(), NVML_ERROR_INVALID_ARGUMENT, "no such device");
    required(device) = handleOf(devices()[index]);
}

void api::nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
    required(uuid);
    required(device);
    *device = handleOf(findDevice(NVML_ERROR_NOT_FOUND, [&](const Description& each) {
        return strcasecmp(spellUuid(each.uuid).c_str(), uuid) == 0;
    }));
}

void api::nvmlDeviceGetHandleByPciBusId_v2(const char* id, nvmlDevice_t* device) {
    required(device);
    std::optional<PciAddress> address = parsePciAddress(&required(id));
    require(address.has_value(), NVML_ERROR_INVALID_ARGUMENT, "not a PCI address");
    *device = handleOf(findDevice(NVML_ERROR_NOT_FOUND, [&](const Description& each) {
        return address == PciAddress{each.pciDomain, each.pciBus, each.pciDevice};
    }));
}

void api::nvmlDeviceGetIndex(nvmlDevice_t device, unsigned* index) {
    required(index) = &resolve(device) - devices().data();
}

void api::nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned capacity) {
    giveText(resolve(device).name.data(), name, capacity);
}

void api::nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned capacity) {
    giveText(spellUuid(resolve(device).uuid), uuid, capacity);
}

void api::nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* info) {
    required(info) = pciInfoOf(resolve(device));
}

void api::nvmlDeviceGetPciInfo_v2(nvmlDevice_t device, nvmlPciInfo_t* info) {
    // Programs that call this revision have a shorter structure, without the long form of the address.
    nvmlPciInfo_t whole = pciInfoOf(resolve(device));
    std::memcpy(&required(info), &whole, offsetof(nvmlPciInfo_t, busId));
}

void api::nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
    auto capability = static_cast<int>(resolve(device).computeCapability);
    required(major) = capability / 10;
    required(minor) = capability % 10;
}

void api::nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t* mode) {
    resolve(device);
    required(mode) = NVML_COMPUTEMODE_DEFAULT;
}

void api::nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned* isPartition) {
    resolve(device);
    required(isPartition) = 0;
}

void api::nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
    const Description& described = resolve(device);
    required(memory).total = described.totalBytes;
    memory->free = freeBytes(described);
    memory->used = memory->total - memory->free;
}

void api::nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
    nvmlMemory_t plain{};
    api::nvmlDeviceGetMemoryInfo(device, &plain);
    require(required(memory).version == nvmlMemory_v2, NVML_ERROR_ARGUMENT_VERSION_MISMATCH,
            "unknown version");
    *memory = {.version = nvmlMemory_v2, .total = plain.total, .free = plain.free, .used = plain.used};
}

} // namespace heddle::nvml
