#include "libcuda/api/jit_options.h"

#include "libcuda/api/text.h"
#include "support/text.h"

#include <cstring>

namespace heddle::cuda {
namespace {

/// Numbers travel in the place of a pointer, and callers may leave the upper half undefined.
unsigned numberIn(void* const* value) {
    return value ? static_cast<unsigned>(reinterpret_cast<uintptr_t>(*value)) : 0;
}

} // namespace

JitOptions::JitOptions(unsigned count, const CUjit_option* options, void** values) {
    require(count == 0 || (options && values), "the JIT options are null");
    for (unsigned index = 0; index < count; ++index) {
        require(static_cast<unsigned>(options[index]) < values_.size(), "no such JIT option");
        values_.at(options[index]) = &values[index];
    }
    require(!values_[CU_JIT_TARGET] || !values_[CU_JIT_THREADS_PER_BLOCK],
            "CU_JIT_TARGET and CU_JIT_THREADS_PER_BLOCK exclude each other");
    require(numberIn(values_[CU_JIT_OPTIMIZATION_LEVEL]) <= 4, "no such optimisation level");
    // Registers never limit the size of a block.
    storeIfWanted(values_[CU_JIT_THREADS_PER_BLOCK], reinterpret_cast<void*>(abi::maxThreadsPerBlock));
    if (numberIn(values_[CU_JIT_GLOBAL_SYMBOL_COUNT]) != 0)
        throw Unsupported("CU_JIT_GLOBAL_SYMBOL_NAMES is not implemented");
}

std::shared_ptr<Program> JitOptions::load(const ptx::Image& image) const {
    JitReport report(*this);
    std::shared_ptr<Program> program;
    report.record([&] { program = std::make_shared<Program>(image); });
    std::string information;
    for (const ptx::Kernel& kernel : program->ptx().kernels())
        information += format("kernel {} will be compiled on first use\n", kernel.name);
    report.inform(information);
    return program;
}

JitReport::JitReport(const JitOptions& options)
    : information_(options.values_[CU_JIT_INFO_LOG_BUFFER],
                   options.values_[CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES]),
      errors_(options.values_[CU_JIT_ERROR_LOG_BUFFER], options.values_[CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]),
      verbose_(numberIn(options.values_[CU_JIT_LOG_VERBOSE]) != 0), time_(options.values_[CU_JIT_WALL_TIME]) {
}

void JitReport::record(const std::function<void()>& step) {
    auto start = std::chrono::steady_clock::now();
    auto finish = [&](std::string_view error) {
        information_.append("");
        errors_.append(error);
        milliseconds_ +=
            std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
        if (time_)
            std::memcpy(static_cast<void*>(time_), &milliseconds_, sizeof milliseconds_);
    };
    try {
        step();
        finish("");
    } catch (const ptx::Error& error) {
        finish(error.inWords());
        throw;
    }
}

void JitReport::inform(std::string_view text) {
    if (verbose_)
        information_.append(text);
}

JitReport::Log::Log(void** buffer, void** size)
    : buffer_(buffer && size ? static_cast<char*>(*buffer) : nullptr), size_(size),
      capacity_(numberIn(size)) {}

void JitReport::Log::append(std::string_view more) {
    if (!buffer_)
        return;
    if (!more.empty() && !text_.empty() && !text_.ends_with('\n'))
        text_ += '\n';
    text_ += more;
    *size_ = reinterpret_cast<void*>(copyText(text_, buffer_, capacity_));
}

ptx::Image imageAt(const void* address) {
    require(address != nullptr, "the image is null");
    return ptx::imageAt(address);
}

} // namespace heddle::cuda
