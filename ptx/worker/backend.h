#pragma once

#include "ptx/abi/compiled_kernel.h"
#include "ptx/module.h"

#include <memory>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace heddle::ptx {

/// What is particular to a target, between per-thread IR and LLVM's code generator.
class Backend {
public:
    virtual ~Backend() = default;

    virtual llvm::TargetMachine& machine() = 0;
    /// Links the device library, less what the target has instructions for.
    virtual void provideLibrary(llvm::Module& module) = 0;
    /// Replaces the flattened kernel with the target's entry point, and completes the resources. Throws
    /// Error.
    virtual void lower(llvm::Function& kernel, const Kernel& description,
                       abi::KernelResources& resources) = 0;
};

// Both throw Error for a processor that they do not know.
std::unique_ptr<Backend> makeCpuBackend(const abi::Target& target);
std::unique_ptr<Backend> makeAmdgpuBackend(const std::string& processor);

} // namespace heddle::ptx
