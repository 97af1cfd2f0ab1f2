#include "libnvml/devices.h"

#include "libcuda/interop.h"
#include "libnvml/entry.h"
#include "support/forever.h"
#include "support/installation.h"
#include "support/process.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

namespace heddle::nvml {
namespace {

using Descriptions = std::vector<Description>;

std::atomic<const Descriptions*> discovered = nullptr;

Descriptions survey() {
    FinishedProcess process = runProcess({installationRoot() / "libexec/heddle/heddle-survey"},
                                         environmentWithout({"CUDA_VISIBLE_DEVICES"}));
    Descriptions found(process.output.size() / sizeof(Description));
    if (found.empty())
        throw Error(NVML_ERROR_DRIVER_NOT_LOADED,
                    process.errors.empty() ? "the survey of devices gave no answer" : process.lastError());
    std::memcpy(found.data(), process.output.data(), std::span(found).size_bytes());
    return found;
}

} // namespace

void discover() {
    static Forever<Descriptions> found(survey());
    discovered = &*found;
}

std::span<const Description> devices() {
    const Descriptions* found = discovered;
    return found ? *found : std::span<const Description>();
}

uint64_t freeBytes(const Description& device) {
    // Only this process's driver knows what it has taken from a CPU device, and it answers far sooner.
    const void* table = nullptr;
    uint64_t bytes = 0;
    if (cuGetExportTable(&table, &interop::tableId) == CUDA_SUCCESS &&
        static_cast<const interop::Table*>(table)->freeMemory(std::bit_cast<CUuuid>(device.uuid), &bytes))
        return bytes;

    Descriptions now = survey();
    auto same = std::ranges::find(now, device.uuid, &Description::uuid);
    require(same != now.end(), NVML_ERROR_GPU_IS_LOST, "the device is gone");
    return same->freeBytes;
}

} // namespace heddle::nvml
