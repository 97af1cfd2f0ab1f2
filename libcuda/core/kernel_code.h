#pragma once

#include "libcuda/core/device.h"
#include "ptx/module.h"

#include <atomic>
#include <forward_list>

namespace heddle::cuda {

/// The attributes that a program may set on a kernel or on a function.
class KernelSettings {
public:
    /// A function's settings take precedence over its kernel's, which are `inherited`.
    explicit KernelSettings(const KernelSettings* inherited = nullptr) : inherited_(inherited) {}

    std::optional<int> find(CUfunction_attribute attribute) const;
    void set(CUfunction_attribute attribute, int value) { values_.at(attribute) = value; }

private:
    const KernelSettings* inherited_;
    std::array<std::atomic<std::optional<int>>, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT + 1>
        values_{};
};

/// One kernel on one device, for all contexts. It is compiled when something first needs its code.
class KernelCode {
public:
    struct Loaded {
        std::unique_ptr<device::Kernel> kernel;
        abi::KernelResources resources;
        uint32_t stackLimit; ///< the largest that this code serves
    };

    KernelCode(const ptx::Module& module, const ptx::Kernel& source, Device& device)
        : module_(module), source_(source), device_(device) {}

    const ptx::Module& module() const { return module_; }
    const ptx::Kernel& source() const { return source_; }
    Device& device() const { return device_; }
    KernelSettings& settings() { return settings_; }

    bool isLoaded() const { return latest_ != nullptr; }
    /// The code for blocks of this shape. If the kernel does not compile, this says why on stderr the first
    /// time, and throws every time.
    const Loaded& load(abi::Dim3 block);
    /// The code for any shape at all, which serves to answer questions.
    const Loaded& load();

    uint32_t maxThreadsPerBlock() const;
    /// The most that a program may opt in to.
    uint32_t dynamicSharedCapacity();
    /// The most that a launch may ask for under these settings.
    uint32_t maxDynamicSharedBytes(const KernelSettings& settings);

private:
    bool serves(const Loaded* code) const { return code && code->stackLimit >= device_.stackBytes(); }
    const Loaded* compile(abi::CpuForm form, uint32_t stackLimit);

    const ptx::Module& module_;
    const ptx::Kernel& source_;
    Device& device_;
    KernelSettings settings_;

    std::mutex mutex_; ///< held while compiling, which holds up only the users of this kernel
    std::forward_list<Loaded> versions_; ///< those for a smaller stack may still be running
    std::array<std::atomic<const Loaded*>, abi::cpuFormNames.size()> byForm_{};
    std::atomic<const Loaded*> latest_ = nullptr;
    CUresult failure_ = CUDA_SUCCESS;
};

} // namespace heddle::cuda
