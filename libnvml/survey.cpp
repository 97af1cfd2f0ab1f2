// The program that opens the devices on NVML's behalf. It writes a Description of each to standard output, or
// else ends standard error with the reason.

#include "device/discovery.h"
#include "libnvml/description.h"
#include "support/file.h"
#include "support/settings.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace heddle::nvml {
namespace {

Description describe(device::Device& device) {
    const device::Properties& is = device.properties();
    Description description{.uuid = is.uuid,
                            .pciDomain = static_cast<unsigned>(is.pciDomain),
                            .pciBus = static_cast<unsigned>(is.pciBus),
                            .pciDevice = static_cast<unsigned>(is.pciDevice),
                            .computeCapability = settings().computeCapability,
                            .totalBytes = is.memoryBytes,
                            .freeBytes = device.memoryUsage().freeBytes};
    is.name.copy(description.name.data(), description.name.size() - 1);
    return description;
}

void survey() {
    File reply(dup(STDOUT_FILENO), "the reply");
    dup2(STDERR_FILENO, STDOUT_FILENO); // whatever ROCm prints stays out of it

    std::vector<Description> descriptions;
    for (const auto& device : device::openDevices())
        descriptions.push_back(describe(*device));
    reply.write({reinterpret_cast<const char*>(descriptions.data()), std::span(descriptions).size_bytes()});
}

} // namespace
} // namespace heddle::nvml

int main() {
    try {
        heddle::nvml::survey();
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}
