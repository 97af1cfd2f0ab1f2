// Runs a few lines of PTX on a buffer.
#pragma once

#include "tests/conformance/fixture.h"

/// The kernel `test` around a body. Registers %p0, %h0, %r0 and %d0 and up have 1, 16, 32 and 64 bits.
/// `%buffer` is the first parameter, `%thread` is %tid.x, and `%own` points `ownWords` words further for each
/// thread.
inline std::string ptxWith(const std::string& body, unsigned ownWords, const std::string& declarations = "") {
    return newestPtx(declarations) + R"(
.visible .entry test(.param .u64 buffer) {
    .reg .pred %p<8>;
    .reg .b16 %h<8>;
    .reg .b32 %r<64>, %thread;
    .reg .b64 %d<32>, %buffer, %own;
    ld.param.u64 %buffer, [buffer];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %own, %thread, )" +
           std::to_string(4 * ownWords) + ", %buffer;\n" + body + "\nret;\n}";
}

inline CUfunction kernelWith(const std::string& body, unsigned ownWords,
                             const std::string& declarations = "") {
    return functionOf(get(cuModuleLoadData, ptxWith(body, ownWords, declarations).c_str()), "test");
}

/// NVIDIA's driver compiles a kernel as its module loads, and Heddle when it is first needed.
inline CUresult tryCompiling(const std::string& body) {
    CUmodule module = nullptr;
    return isHeddle() ? cuFuncLoad(kernelWith(body, 0)) : cuModuleLoadData(&module, ptxWith(body, 0).c_str());
}

/// What the kernel makes of these words.
inline Words run(CUfunction kernel, Shape shape, const Words& words) {
    CUdeviceptr buffer = upload(words);
    must(launch(kernel, shape, buffer));
    Words result = download(buffer, words.size());
    must(cuMemFree(buffer));
    return result;
}

/// Three warps, so that one wave of 64 lanes is full and another is not.
inline constexpr unsigned threads = 96;
