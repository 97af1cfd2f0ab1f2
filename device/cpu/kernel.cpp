#include "device/cpu/kernel.h"

#include "support/bits.h"
#include "support/file.h"
#include "support/text.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <system_error>

namespace heddle::device::cpu {
namespace {

/// The loader takes a path that it has seen for the object that it loaded then, and descriptors are reused.
/// So each path spells a serial number in binary, with components that change nothing. It names the process
/// rather than `self`, because a debugger opens it too.
std::string uniquePath(const File& file) {
    static std::atomic<uint64_t> loads = 0;
    std::error_code ignored;
    std::string path = format("/proc/{}/fd/", std::filesystem::read_symlink("/proc/self", ignored).string());
    for (uint64_t serial = ++loads; serial != 0; serial /= 2)
        path += serial % 2 != 0 ? "./" : "/";
    return path + std::to_string(file.descriptor());
}

std::shared_ptr<void> openObject(std::string_view object) {
    try {
        File file = File::inMemory("heddle-kernel");
        file.write(object);
        if (void* library = dlopen(uniquePath(file).c_str(), RTLD_NOW | RTLD_LOCAL))
            return {library, dlclose};
    } catch (const std::system_error& error) {
        throw Error(Error::Kind::OutOfMemory, format("cannot load a kernel: {}", error.what()));
    }
    throw Error(Error::Kind::InvalidCode, format("cannot load a kernel: {}", dlerror()));
}

} // namespace

CpuKernel::CpuKernel(Entry code, const abi::KernelResources& resources, std::shared_ptr<void> owner,
                     std::string symbol)
    : Kernel(std::move(symbol)), entry_(code), resources_(resources), owner_(std::move(owner)) {}

std::unique_ptr<CpuKernel> CpuKernel::load(const abi::CompiledKernel& code) {
    std::shared_ptr<void> library = openObject(code.object);
    void* symbol = dlsym(library.get(), code.symbol.c_str());
    if (!symbol)
        throw Error(Error::Kind::InvalidCode, format("the compiled object has no kernel {}", code.symbol));
    Entry entry = code.resources.inRegions ? Entry(reinterpret_cast<abi::Region*>(symbol))
                                           : Entry(reinterpret_cast<abi::WarpEntry*>(symbol));
    return std::make_unique<CpuKernel>(entry, code.resources, std::move(library), code.symbol);
}

uint32_t CpuKernel::registersPerThread() const {
    // Registers limit nothing here. Programs work out occupancy from this number, and 32 limits nothing
    // there.
    return 32;
}

uint32_t CpuKernel::residentBlocks(uint32_t threadsPerBlock, uint32_t dynamicSharedBytes) const {
    uint64_t shared = uint64_t{resources_.staticSharedBytes} + dynamicSharedBytes;
    if (threadsPerBlock == 0 || threadsPerBlock > abi::maxThreadsPerBlock || shared > sharedBytesPerBlock)
        return 0;
    return std::min<uint64_t>({blocksPerWorker, threadsPerWorker / alignUp(threadsPerBlock, abi::warpSize),
                               sharedBytesPerWorker / std::max<uint64_t>(shared, 1)});
}

} // namespace heddle::device::cpu
