// Finding and naming devices.

#include "libcuda/api/text.h"
#include "libcuda/bodies.h"
#include "libcuda/core/driver.h"
#include "support/device_names.h"
#include "support/text.h"

#include <cstring>

namespace heddle::cuda {
namespace {

void giveText(std::string_view text, char* buffer, int capacity) {
    require(capacity > 0, "the buffer has no room");
    copyText(text, &required(buffer), capacity);
}

} // namespace

void api::cuDeviceGetCount(int* count) {
    required(count) = static_cast<int>(driver::devices().size());
}

void api::cuDeviceGet(CUdevice* device, int ordinal) {
    required(device) = driver::deviceAt(ordinal).ordinal();
}

void api::cuDeviceGetName(char* name, int capacity, CUdevice device) {
    giveText(driver::deviceAt(device).properties().name, name, capacity);
}

void api::cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
    std::memcpy(required(uuid).bytes, driver::deviceAt(device).properties().uuid.data(), sizeof uuid->bytes);
}

void api::cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
    required(bytes) = driver::deviceAt(device).properties().memoryBytes;
}

void api::cuDeviceGetPCIBusId(char* id, int capacity, CUdevice device) {
    const device::Properties& is = driver::deviceAt(device).properties();
    giveText(format("{:04X}:{:02X}:{:02X}.0", is.pciDomain, is.pciBus, is.pciDevice), id, capacity);
}

void api::cuDeviceGetByPCIBusId(CUdevice* device, const char* id) {
    std::optional<PciAddress> address = parsePciAddress(&required(id));
    require(address.has_value(), "not a PCI address");
    for (const auto& each : driver::devices()) {
        const device::Properties& is = each->properties();
        if (address == PciAddress{is.pciDomain, is.pciBus, is.pciDevice}) {
            required(device) = each->ordinal();
            return;
        }
    }
    fail(CUDA_ERROR_INVALID_DEVICE, "no device has this PCI address");
}

} // namespace heddle::cuda
