// What a program's start-up code tells the runtime about its device code, and the queries for it.

#include "libcudart/bodies.h"
#include "libcudart/core/driver.h"
#include "libcudart/core/entry.h"
#include "libcudart/core/registry.h"

#include <dlfcn.h>
#include <link.h>

namespace heddle::runtime {
namespace {

using Kind = registry::Symbol::Kind;

registry::Binary* binaryOf(void** handle) {
    return as<registry::Binary*>(handle);
}

bool isInMainProgram(const void* address) {
    Dl_info symbol;
    link_map* object = nullptr;
    return dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) && !*object->l_name;
}

} // namespace

void** api::nvccRegisterFatBinary(void* image) noexcept {
    return as<void**>(registry::add(image));
}

void api::nvccRegisterFatBinaryEnd(void**) noexcept {} // nothing loads until it is used

/// Runs at dlclose and at exit. The main program's code stays, for the destructors that run later.
void api::nvccUnregisterFatBinary(void** binary) noexcept {
    if (!isInMainProgram(*binary))
        registry::remove(binaryOf(binary));
}

void api::nvccRegisterFunction(void** binary, const void* host, void*, const char* name, int, void*, void*,
                               void*, void*, void*) noexcept {
    registry::add(host, {Kind::Kernel, binaryOf(binary), name});
}

void api::nvccRegisterVar(void** binary, void* host, void*, const char* name, int, size_t, int,
                          int) noexcept {
    registry::add(host, {Kind::Variable, binaryOf(binary), name});
}

void api::nvccRegisterManagedVar(void** binary, void** host, void*, const char* name, int, size_t, int,
                                 int) noexcept {
    registry::add(host, {Kind::Managed, binaryOf(binary), name});
}

/// Comes before the host's first use of a managed variable.
char api::nvccInitModule(void** binary) noexcept {
    auto load = [&] { registry::load(*binaryOf(binary)); };
    return static_cast<char>(enter({"__cudaInitModule", Needs::Context}, load) == cudaSuccess);
}

void api::cudaGetKernel(cudaKernel_t* kernel, const void* host) {
    require(registry::find(host).has_value(), cudaErrorInvalidDeviceFunction, "that is no kernel");
    required(kernel) = as<cudaKernel_t>(registry::function(host));
}

void api::cudaGetFuncBySymbol(cudaFunction_t* function, const void* host) {
    cudaKernel_t kernel = nullptr;
    api::cudaGetKernel(&kernel, host);
    call(cuKernelGetFunction, function, kernel);
}

void api::cudaGetSymbolAddress(void** address, const void* symbol) {
    required(address) = as<void*>(registry::variable(symbol).address);
}

void api::cudaGetSymbolSize(size_t* bytes, const void* symbol) {
    required(bytes) = registry::variable(symbol).bytes;
}

} // namespace heddle::runtime
