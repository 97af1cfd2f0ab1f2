// Modules: code that is loaded into one context.

#include "libcuda/core/module.h"
#include "libcuda/api/jit_options.h"
#include "libcuda/api/lookup.h"
#include "libcuda/bodies.h"
#include "support/settings.h"

namespace heddle::cuda {
namespace {

void load(CUmodule* handle, const ptx::Image& image, const JitOptions& options = {}) {
    CUmodule& result = required(handle);
    Context& context = Context::current();
    result = Module::load(context, options.load(image), Module::Owner::Caller)->handle();
}

} // namespace

void api::cuModuleLoad(CUmodule* module, const char* path) {
    load(module, readImage(path));
}

void api::cuModuleLoadData(CUmodule* module, const void* image) {
    load(module, imageAt(image));
}

void api::cuModuleLoadFatBinary(CUmodule* module, const void* image) {
    load(module, imageAt(image));
}

void api::cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options,
                             void** values) {
    load(module, imageAt(image), {count, options, values});
}

void api::cuModuleUnload(CUmodule handle) {
    auto module = Module::from(handle);
    require(module->owner() == Module::Owner::Caller, CUDA_ERROR_NOT_PERMITTED,
            "the module belongs to a library");
    module->unload();
}

void api::cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
    required(mode) = settings().eagerLoading ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
}

void api::cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
    auto module = Module::from(handle);
    required(function) = module->function(module->program().kernelIndex(name))->handle();
}

void api::cuModuleGetFunctionCount(unsigned* count, CUmodule handle) {
    required(count) = Module::from(handle)->program().kernelCount();
}

void api::cuModuleEnumerateFunctions(CUfunction* functions, unsigned capacity, CUmodule handle) {
    auto module = Module::from(handle);
    enumerate(functions, capacity, module->program(), [&](size_t index) { return module->function(index); });
}

void api::cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule handle, const char* name) {
    auto module = Module::from(handle);
    giveVariable(address, bytes, module->program(), module->variables(), name);
}

} // namespace heddle::cuda
