#include "device/hip/kernel.h"

#include "ptx/abi/amdgpu.h"
#include "support/bits.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace heddle::device::hip {
namespace {

/// HIP takes no size with an object, and reads as far as its section headers say.
bool wholeElf(std::string_view object) {
    Elf64_Ehdr header{};
    if (object.size() < sizeof header || !object.starts_with(ELFMAG))
        return false;
    std::memcpy(&header, object.data(), sizeof header);
    return header.e_shoff <= object.size() &&
           header.e_shnum * sizeof(Elf64_Shdr) <= object.size() - header.e_shoff;
}

} // namespace

HipKernel::HipKernel(const Gpu& gpu, abi::CompiledKernel code, uint32_t sharedLimit)
    : Kernel(code.symbol), gpu_(gpu), code_(std::move(code)), module_(nullptr, {&gpu.library()}),
      sharedLimit_(sharedLimit) {
    if (!wholeElf(code_.object))
        throw Error(Error::Kind::InvalidCode, "cannot load a kernel: its code is not a whole ELF object");

    const Library& hip = gpu.select();
    ModuleHandle loaded = nullptr;
    hip.hipModuleLoadData(&loaded, code_.object.data());
    module_.reset(loaded);
    hip.hipModuleGetFunction(&aligned_, loaded, code_.symbol.c_str());
    ragged_ = aligned_;
    if (std::string name = code_.symbol + std::string(abi::raggedSuffix);
        code_.object.find(name) != std::string::npos)
        hip.hipModuleGetFunction(&ragged_, loaded, name.c_str());

    auto attribute = [&](FunctionAttribute which) {
        int value = 0;
        hip.hipFuncGetAttribute(&value, which, aligned_);
        return static_cast<uint32_t>(value);
    };
    maxThreads_ = attribute(FunctionAttribute::MaxThreadsPerBlock);
    registers_ = attribute(FunctionAttribute::NumRegs);
}

uint32_t HipKernel::residentBlocks(uint32_t threadsPerBlock, uint32_t dynamicSharedBytes) const {
    if (threadsPerBlock == 0 || !fits(threadsPerBlock, dynamicSharedBytes))
        return 0;
    // The block's shape is not known, and the ragged entry point is the one that takes more registers.
    int blocks = 0;
    gpu_.select().hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, ragged_, static_cast<int>(threadsPerBlock), dynamicSharedBytes);

    // The hardware hands shared memory out in 128ths. HIP counts bytes, and a block too many hangs a grid
    // sync.
    constexpr uint32_t granules = 128;
    uint64_t taken = divideRoundingUp(sharedBytes(dynamicSharedBytes), sharedLimit_ / granules);
    return std::min<uint64_t>(blocks, granules / std::max<uint64_t>(taken, 1));
}

} // namespace heddle::device::hip
