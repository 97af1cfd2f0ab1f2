#include "libcuda/core/program.h"

#include "libcuda/core/driver.h"
#include "support/parallel.h"
#include "support/settings.h"
#include "support/text.h"

namespace heddle::cuda {
namespace {

size_t lookUp(const std::unordered_map<std::string_view, size_t>& names, const char* name, const char* what) {
    auto found = names.find(&required(name));
    if (found == names.end())
        throw Error(CUDA_ERROR_NOT_FOUND, format("there is no {} named {}", what, name));
    return found->second;
}

} // namespace

Program::Program(const ptx::Image& image)
    : ptx_(ptx::extractPtx(image, settings().computeCapability)), managed_(ptx_) {
    for (size_t index = 0; index < kernelCount(); ++index)
        kernels_.emplace(ptx_.kernels()[index].name, index);
    for (size_t index = 0; index < ptx_.variables().size(); ++index)
        variables_.emplace(ptx_.variables()[index].name, index);
    for (const auto& device : driver::devices())
        for (const ptx::Kernel& kernel : ptx_.kernels())
            code_.emplace_back(ptx_, kernel, *device);
}

size_t Program::kernelIndex(const char* name) const {
    return lookUp(kernels_, name, "kernel");
}

size_t Program::variableIndex(const char* name) const {
    return lookUp(variables_, name, "variable");
}

KernelCode& Program::code(size_t kernel, const Device& device) {
    return code_[device.ordinal() * kernelCount() + kernel];
}

void Program::loadAll(const Device& device) {
    forEachInParallel(kernelCount(), [&](size_t kernel) {
        try {
            code(kernel, device).load();
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): the kernel remembers it
        }
    });
}

std::string readImage(const char* path) {
    try {
        return ptx::readImageFile(&required(path));
    } catch (const std::system_error& error) {
        throw Error(CUDA_ERROR_FILE_NOT_FOUND, error.what());
    }
}

} // namespace heddle::cuda
