#include "device/discovery.h"

#include "device/cpu/cpu_device.h"
#include "device/hip/discovery.h"
#include "device/visibility.h"
#include "support/log.h"
#include "support/parallel.h"
#include "support/settings.h"

#include <cstdlib>

namespace heddle::device {
namespace {

using Devices = std::vector<std::unique_ptr<Device>>;

Devices visibleAmong(Devices all) {
    const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
    if (!list)
        return all;
    std::vector<Uuid> uuids;
    for (const auto& device : all)
        uuids.push_back(device->properties().uuid);
    Devices visible;
    for (size_t index : selectVisible(list, uuids))
        visible.push_back(std::move(all[index]));
    if (visible.empty()) {
        throw Error(
            Error::Kind::NoDevice,
            format("CUDA_VISIBLE_DEVICES=\"{}\" selects no device of the {} found", list, all.size()));
    }
    return visible;
}

Devices openCpus() {
    return visibleAmong(cpu::openDevices(settings().cpuDevices, settings().cpuThreads.value_or(usableCores()),
                                         settings().cpuMemoryPercent));
}

Devices openGpus() {
    return hip::openDevices(hip::Library::open(hip::Library::candidates()));
}

} // namespace

Devices openDevices() {
    if (settings().device == DeviceChoice::Cpu)
        return openCpus();
    try {
        return openGpus();
    } catch (const Error& error) {
        if (settings().device == DeviceChoice::Hip)
            throw Error(Error::Kind::NoDevice, error.what());
        Devices cpus = openCpus();
        log::report("running on the CPU, because {} (HEDDLE_DEVICE=cpu hides this line)", error.what());
        return cpus;
    }
}

} // namespace heddle::device
