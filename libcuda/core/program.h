#pragma once

#include "libcuda/core/kernel_code.h"
#include "libcuda/core/variables.h"
#include "ptx/container/image.h"

#include <deque>
#include <unordered_map>

namespace heddle::cuda {

/// The part of a loaded image that does not depend on a context: PTX, compiled code and managed variables.
/// A library and all its modules share one. No queued work may still use it when it is destroyed.
class Program {
public:
    /// Throws ptx::Error.
    explicit Program(const ptx::Image& image);

    const ptx::Module& ptx() const { return ptx_; }
    size_t kernelCount() const { return ptx_.kernels().size(); }
    /// Both throw CUDA_ERROR_NOT_FOUND.
    size_t kernelIndex(const char* name) const;
    size_t variableIndex(const char* name) const;

    KernelCode& code(size_t kernel, const Device& device);
    /// Compiles all kernels, on all cores. One that does not compile still fails only where it is used.
    void loadAll(const Device& device);
    ManagedVariables& managedVariables() { return managed_; }

private:
    using Names = std::unordered_map<std::string_view, size_t>;

    ptx::Module ptx_;
    Names kernels_, variables_;
    std::deque<KernelCode> code_; ///< by device, then by kernel
    ManagedVariables managed_;
};

/// The contents of a file that holds an image.
std::string readImage(const char* path);

} // namespace heddle::cuda
