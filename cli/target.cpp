#include "cli/target.h"

#include "device/discovery.h"
#include "ptx/abi/amdgpu.h"
#include "support/text.h"

namespace heddle::cli {

abi::Target targetNamed(const std::string& name) {
    if (name == "cpu")
        return device::hostTarget();
    std::string known = "cpu";
    for (const abi::Amdgpu& gpu : abi::amdgpus) {
        if (gpu.processor == name)
            return {abi::Target::Kind::Amdgpu, name};
        known += format(", {}", gpu.processor);
    }
    throw std::runtime_error(format("unknown target {}: expected one of {}", name, known));
}

} // namespace heddle::cli
