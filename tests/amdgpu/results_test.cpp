// Kernels at the edges of the AMDGPU target's short cuts. test_code.py checks that those are taken.
#include "support/text.h"
#include "tests/kernels/run.h"

#include <functional>

namespace {

using heddle::format;

class ShortCuts : public InContext {};

/// Runs a body that leaves its result in %r0.
void expectByThread(const std::string& body, const std::function<uint32_t(uint32_t thread)>& model) {
    Words expected(threads);
    for (uint32_t thread = 0; thread < threads; ++thread)
        expected[thread] = model(thread);
    CUfunction kernel = kernelWith(body + "st.global.u32 [%own], %r0;", 1);
    EXPECT_EQ(run(kernel, {.threads = threads}, Words(threads)), expected);
}

/// As CUDA's programming guide describes the four functions.
unsigned sourceOf(std::string_view mode, unsigned lane, unsigned amount, unsigned width) {
    unsigned first = lane / width * width;
    if (mode == "idx")
        return first + amount % width;
    if (mode == "up")
        return lane >= first + amount ? lane - amount : lane;
    unsigned source = mode == "down" ? lane + amount : lane ^ amount;
    return source < first + width ? source : lane;
}

TEST_F(ShortCuts, EveryConstantShuffle) {
    for (std::string_view mode : {"up", "down", "bfly", "idx"}) {
        constexpr unsigned cases = 5 * 32;
        std::string body;
        Words expected(size_t{threads} * cases);
        for (unsigned i = 0; i < cases; ++i) {
            unsigned width = 2 << i / 32;
            unsigned amount = i % 32;
            body += format("shfl.sync.{}.b32 %r0, %thread, {}, {}, -1; st.global.u32 [%own+{}], %r0;\n", mode,
                           amount, (32 - width) << 8 | (mode == "up" ? 0 : 31), 4 * i);
            for (unsigned thread = 0; thread < threads; ++thread)
                expected[thread * cases + i] = thread / 32 * 32 + sourceOf(mode, thread % 32, amount, width);
        }
        EXPECT_EQ(run(kernelWith(body, cases), {.threads = threads}, Words(expected.size())), expected)
            << mode;
    }
}

TEST_F(ShortCuts, ShufflesFromFunctionsOfTheLane) {
    for (unsigned step : {1U, 3U, 5U, 8U, 15U})
        expectByThread(format("mov.u32 %r1, %laneid; add.u32 %r1, %r1, {};"
                              "shfl.sync.idx.b32 %r0, %thread, %r1, 0x101f, -1;",
                              step),
                       [&](uint32_t thread) { return thread / 16 * 16 + (thread + step) % 16; });
}

TEST_F(ShortCuts, ArraysWithVaryingIndicesKeepTheirElements) {
    expectByThread(R"(
        .local .align 16 .b8 array[32];
        mov.u64 %d0, array;
        st.local.v4.u32 [%d0], {10, 11, 12, 13};
        or.b64 %d1, %d0, 8;
        st.local.v2.u32 [%d1+8], {14, 15};
        st.local.v2.u32 [%d1+16], {16, 17};
        and.b32 %r1, %thread, 7;
        mad.wide.u32 %d2, %r1, 4, %d0;
        cvta.local.u64 %d2, %d2;
        ld.u32 %r2, [%d2];
        add.u32 %r2, %r2, 100;
        st.u32 [%d2], %r2;
        add.u64 %d3, %d0, 32;
        mov.u32 %r0, 0;
    next:
        sub.u64 %d3, %d3, 4;
        ld.local.u32 %r3, [%d3];
        mad.lo.u32 %r0, %r0, 3, %r3;
        setp.ne.u64 %p0, %d3, %d0;
        @%p0 bra next;)",
                   [](uint32_t thread) {
                       uint32_t sum = 0;
                       for (uint32_t i = 8; i-- > 0;)
                           sum = 3 * sum + 10 + i + (i == thread % 8 ? 100 : 0);
                       return sum;
                   });
}

TEST_F(ShortCuts, TheDistanceBetweenTwoVariablesLeadsFromOneToTheOther) {
    expectByThread(R"(
        .local .u32 first, second;
        st.local.u32 [first], 1;
        st.local.u32 [second], 2;
        mov.u64 %d0, first;
        mov.u64 %d1, second;
        sub.u64 %d1, %d1, %d0;
        and.b32 %r1, %thread, 1;
        cvt.u64.u32 %d2, %r1;
        mad.lo.u64 %d0, %d1, %d2, %d0;
        ld.local.u32 %r0, [%d0];)",
                   [](uint32_t thread) { return 1 + thread % 2; });
}

TEST_F(ShortCuts, GenericAddressesKeepTheirWindow) {
    std::string start = R"(
        .shared .align 16 .u32 words[128];
        mov.u64 %d0, words;
        mad.wide.u32 %d0, %thread, 4, %d0;
        st.shared.u32 [%d0], %thread;
        cvta.shared.u64 %d0, %d0;)";
    auto own = [](uint32_t thread) { return thread; };
    for (const char* disguise : {
             "mov.b64 {%r1, %r2}, %d0; cvt.u64.u32 %d1, %r1; cvt.u64.u32 %d2, %r2;"
             "shl.b64 %d2, %d2, 32; add.u64 %d0, %d1, %d2;",
             "shr.u64 %d0, %d0, 2; shl.b64 %d0, %d0, 2;",
             "sub.u64 %d0, %d0, %buffer; add.u64 %d0, %buffer, %d0;",
             "setp.lt.u32 %p0, %thread, 1000; selp.u64 %d0, %d0, 0, %p0;",
         })
        expectByThread(start + disguise + "ld.u32 %r0, [%d0];", own);
    expectByThread(start + "st.global.u32 [%own], 7; setp.lt.u32 %p0, %thread, 40;"
                           "selp.u64 %d0, %d0, %own, %p0; ld.u32 %r0, [%d0];",
                   [](uint32_t thread) { return thread < 40 ? thread : 7; });
}

/// Each kernel flushes, and has one instruction that must not. Thread n's subnormal has the bits n + 1.
TEST_F(ShortCuts, OneInstructionThatKeepsSubnormalsIsEnough) {
    std::string start = "add.u32 %r1, %thread, 1; add.ftz.f32 %r2, %r1, %r1;";
    auto kept = [](uint32_t thread) { return thread + 1; };
    expectByThread(start + "add.f32 %r0, %r1, %r2;", kept);
    expectByThread(start + "add.rz.f32 %r0, %r1, %r2;", kept);
    expectByThread(start + "max.f32 %r0, %r1, %r2;", kept);
    expectByThread(start + "cvt.sat.f32.f32 %r0, %r1; or.b32 %r0, %r0, %r2;", kept);
    expectByThread(start + "cvt.f64.f32 %d0, %r1; cvt.rn.f32.f64 %r0, %d0; or.b32 %r0, %r0, %r2;", kept);
    expectByThread(start + "setp.gt.f32 %p0, %r1, %r2; selp.u32 %r0, %r1, 0, %p0;", kept);
    expectByThread(start + "cvt.rpi.s32.f32 %r0, %r1; add.u32 %r0, %r0, %thread; or.b32 %r0, %r0, %r2;",
                   kept);
    expectByThread(start + "mov.b32 {%h0, %h1}, %r1; fma.rn.bf16 %h0, %h0, %h1, %h0;"
                           "mov.b32 %r0, {%h0, %h1}; or.b32 %r0, %r0, %r2;",
                   kept);
}

TEST_F(ShortCuts, ArithmeticThatFoldsAwayStillFlushes) {
    for (const char* identity :
         {"mul.ftz.f32 %r0, %r1, 1.0;", "add.ftz.f32 %r0, %r1, -0.0;",
          "mul.ftz.f32 %r2, %r1, 1.0; mul.ftz.f32 %r0, %r2, 0f7e800000;",
          "mov.b32 %r2, 5; mov.b32 %r3, 0f7e800000; fma.rn.ftz.f32 %r0, %r2, %r3, %r2;"})
        expectByThread(std::string("add.u32 %r1, %thread, 1;") + identity, [](uint32_t) { return 0; });
}

TEST_F(ShortCuts, ConversionsSaturateWhateverIsKnownOfTheirOperand) {
    expectByThread("cvt.u16.u32 %h0, %thread; sub.s16 %h0, %h0, 40; cvt.rn.f32.s16 %r1, %h0;"
                   "cvt.rzi.u32.f32 %r0, %r1;",
                   [](uint32_t thread) { return std::max(thread, 40U) - 40; });
    expectByThread("setp.lt.u32 %p0, %thread, 40; selp.f32 %r1, 1e20, 0f7fc00000, %p0;"
                   "cvt.rzi.s32.f32 %r0, %r1;",
                   [](uint32_t thread) { return thread < 40 ? INT32_MAX : 0; });
}

/// Row y comes to its shuffle in round y. Unless rows are whole warps, partners are in different rounds.
TEST_F(ShortCuts, RowsAreWarpsOnlyInBlocksOfTheRightWidth) {
    CUfunction kernel = kernelWith(R"(
        mov.u32 %r1, %tid.y;
        mov.u32 %r2, %ntid.x;
        mov.u32 %r3, %ntid.y;
        mad.lo.u32 %r4, %r1, %r2, %thread;
        mov.u32 %r5, 0;
    next:
        setp.ne.u32 %p0, %r5, %r1;
        @%p0 bra skip;
        shfl.sync.bfly.b32 %r0, %r4, 16, 31, -1;
    skip:
        add.u32 %r5, %r5, 1;
        setp.lt.u32 %p0, %r5, %r3;
        @%p0 bra next;
        mad.wide.u32 %d0, %r4, 4, %buffer;
        st.global.u32 [%d0], %r0;)",
                                   1);
    Words expected(threads);
    for (uint32_t thread = 0; thread < threads; ++thread)
        expected[thread] = thread ^ 16;
    for (unsigned width : {8, 16, 32, 48, 96}) {
        CUdeviceptr buffer = upload(Words(threads));
        void* parameter = &buffer;
        must(cuLaunchKernel(kernel, 1, 1, 1, width, threads / width, 1, 0, nullptr, &parameter, nullptr));
        EXPECT_EQ(download(buffer, threads), expected) << width;
    }
}

} // namespace
