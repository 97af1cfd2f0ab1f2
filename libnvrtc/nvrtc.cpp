// NVRTC, except that a program that asks for machine code gets PTX, which every call that loads code takes.

#include "libnvrtc/original.h"
#include "support/forever.h"
#include "support/text.h"

#include <algorithm>
#include <vector>

namespace heddle::shim {
namespace {

/// nvrtcResult
enum Result : int { Success = 0, OutOfMemory = 1, InternalError = 11 };

const Original& nvrtc() {
    static Forever<Original> original(format("libnvrtc.so.{}", HEDDLE_CUDA_MAJOR));
    return *original;
}

bool namesArchitecture(std::string_view option) {
    option.remove_prefix(std::min(option.size(), option.find('-')));
    return option == "-arch" || option == "--gpu-architecture";
}

/// Turns sm_86 into compute_86, which spares NVRTC the machine code. A value follows `=`, or is the next
/// option.
std::string withVirtualArchitecture(std::string option, std::string_view previous) {
    size_t value = option.find("sm_");
    if (value == std::string::npos)
        return option;
    std::string_view lead(option.data(), value);
    if (lead.ends_with('=') ? namesArchitecture(lead.substr(0, value - 1))
                            : lead.empty() && namesArchitecture(previous))
        option.replace(value, 2, "compute");
    return option;
}

Result compile(void* program, int count, const char* const* options) {
    std::vector<std::string> texts;
    std::vector<const char*> rewritten;
    if (count > 0 && options && std::ranges::count(options, options + count, nullptr) == 0) {
        for (int i = 0; i < count; ++i)
            texts.push_back(withVirtualArchitecture(options[i], i > 0 ? options[i - 1] : ""));
        for (const std::string& text : texts)
            rewritten.push_back(text.c_str());
        options = rewritten.data();
    }
    return nvrtc().call("nvrtcCompileProgram", InternalError, program, count, options);
}

} // namespace

HEDDLE_EXPORT Result nvrtcCompileProgram(void* program, int count, const char* const* options) try {
    return compile(program, count, options);
} catch (const std::bad_alloc&) {
    return OutOfMemory;
}

HEDDLE_EXPORT Result nvrtcGetCUBINSize(void* program, size_t* size) {
    Result result = nvrtc().call("nvrtcGetPTXSize", InternalError, program, size);
    if (result == Success && *size == 1) // only a NUL, as with -dlto
        *size = 0;
    return result;
}

HEDDLE_EXPORT Result nvrtcGetCUBIN(void* program, char* cubin) {
    size_t size = 0;
    Result result = nvrtcGetCUBINSize(program, &size);
    return size == 0 ? result : nvrtc().call("nvrtcGetPTX", InternalError, program, cubin);
}

HEDDLE_EXPORT const char* nvrtcGetErrorString(Result result) {
    return nvrtc().call<const char*>("nvrtcGetErrorString", "Heddle cannot load NVIDIA's NVRTC", result);
}

#define FORWARD(name) HEDDLE_FORWARD(nvrtc(), InternalError, name)

FORWARD(__nvrtcCPEx) // NOLINT(bugprone-reserved-identifier): NVIDIA's name
FORWARD(nvrtcAddNameExpression)
FORWARD(nvrtcCreateProgram)
FORWARD(nvrtcDestroyProgram)
FORWARD(nvrtcGetLTOIR)
FORWARD(nvrtcGetLTOIRSize)
FORWARD(nvrtcGetLoweredName)
FORWARD(nvrtcGetNumSupportedArchs)
FORWARD(nvrtcGetOptiXIR)
FORWARD(nvrtcGetOptiXIRSize)
FORWARD(nvrtcGetPCHCreateStatus)
FORWARD(nvrtcGetPCHHeapSize)
FORWARD(nvrtcGetPCHHeapSizeRequired)
FORWARD(nvrtcGetPTX)
FORWARD(nvrtcGetPTXSize)
FORWARD(nvrtcGetProgramLog)
FORWARD(nvrtcGetProgramLogSize)
FORWARD(nvrtcGetSupportedArchs)
FORWARD(nvrtcSetFlowCallback)
FORWARD(nvrtcSetPCHHeapSize)
FORWARD(nvrtcVersion)
#if HEDDLE_CUDA_MAJOR == 12
FORWARD(nvrtcGetNVVM)
FORWARD(nvrtcGetNVVMSize)
#else
FORWARD(__nvrtcNvvmHandle) // NOLINT(bugprone-reserved-identifier): NVIDIA's name
FORWARD(nvrtcGetBundledHeadersInfo)
FORWARD(nvrtcGetTileIR)
FORWARD(nvrtcGetTileIRSize)
FORWARD(nvrtcInstallBundledHeaders)
FORWARD(nvrtcRemoveBundledHeaders)
#endif

} // namespace heddle::shim
