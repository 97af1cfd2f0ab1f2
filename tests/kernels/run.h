// Runs a few lines of PTX on a buffer.
#pragma once

#include "tests/conformance/fixture.h"

/// The kernel `test` around a body. Registers %p0, %h0, %r0 and %d0 and up have 1, 16, 32 and 64 bits.
/// `%buffer` is the first parameter, `%thread` is %tid.x, and `%own` points `ownWords` words further for each
/// thread.
inline CUfunction kernelWith(const std::string& body, unsigned ownWords,
                             const std::string& declarations = "") {
    std::string text = newestPtx(declarations) + R"(
.visible .entry test(.param .u64 buffer) {
    .reg .pred %p<8>;
    .reg .b16 %h<8>;
    .reg .b32 %r<64>, %thread;
    .reg .b64 %d<32>, %buffer, %own;
    ld.param.u64 %buffer, [buffer];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %own, %thread, )" +
                       std::to_string(4 * ownWords) + ", %buffer;\n" + body + "\nret;\n}";
    return functionOf(get(cuModuleLoadData, text.c_str()), "test");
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
