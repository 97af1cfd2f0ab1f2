#include "libcuda/core/kernel_code.h"

#include "ptx/compile.h"
#include "support/log.h"

namespace heddle::cuda {
namespace {

uint32_t remainder(uint32_t total, uint32_t used) {
    return total - std::min(total, used);
}

} // namespace

std::optional<int> KernelSettings::find(CUfunction_attribute attribute) const {
    std::optional<int> own = values_.at(attribute);
    return own || !inherited_ ? own : inherited_->find(attribute);
}

const KernelCode::Loaded& KernelCode::load(abi::Dim3 block) {
    abi::CpuForm form = device_.properties().target.formFor(block);
    std::atomic<const Loaded*>& current = byForm_.at(static_cast<size_t>(form));
    if (!serves(current)) {
        std::scoped_lock lock(mutex_);
        // Few kernels use a stack, so the first try is the one that is most likely in the cache.
        while (!serves(current) && failure_ == CUDA_SUCCESS)
            if (const Loaded* code = compile(form, current ? device_.stackBytes() : ptx::defaultStackLimit))
                latest_ = current = code;
        require(failure_ == CUDA_SUCCESS, failure_, "the kernel does not compile");
    }
    return *current;
}

const KernelCode::Loaded& KernelCode::load() {
    const Loaded* code = latest_;
    return serves(code) ? *code : load(source_.requiredBlock.value_or(abi::Dim3{maxThreadsPerBlock()}));
}

/// Null if the kernel does not compile.
const KernelCode::Loaded* KernelCode::compile(abi::CpuForm form, uint32_t stackLimit) {
    abi::Target target = device_.properties().target;
    target.form = form;
    try {
        abi::CompiledKernel compiled = ptx::compileKernel(module_, source_, target, stackLimit);
        abi::KernelResources resources = compiled.resources;
        versions_.push_front({device_.backend().load(std::move(compiled)), resources,
                              resources.usesStack ? stackLimit : UINT32_MAX});
        return &versions_.front();
    } catch (const ptx::Error& error) {
        log::report("cannot compile kernel {} for {}: {}", demangle(source_.name), target.processor,
                    error.inWords());
        failure_ = codeFor(error);
        return nullptr;
    } catch (const device::Error& error) {
        // This may pass, as a lack of memory does, so it is not remembered.
        throw device::Error(error.kind(),
                            format("cannot load kernel {}: {}", demangle(source_.name), error.what()));
    }
}

uint32_t KernelCode::maxThreadsPerBlock() const {
    return std::min(source_.maxThreads.value_or(abi::maxThreadsPerBlock), abi::maxThreadsPerBlock);
}

uint32_t KernelCode::dynamicSharedCapacity() {
    return remainder(device_.properties().sharedBytesPerBlock, load().resources.fixedSharedBytes());
}

uint32_t KernelCode::maxDynamicSharedBytes(const KernelSettings& settings) {
    if (auto chosen = settings.find(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))
        return *chosen;
    return remainder(device_.defaultSharedBytesPerBlock(), load().resources.staticSharedBytes);
}

} // namespace heddle::cuda
