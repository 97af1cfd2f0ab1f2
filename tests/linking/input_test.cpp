// PTX as other compilers and people write it.

#include "tests/linking/probe.h"

using testing::HasSubstr;
using testing::internal::CaptureStderr;
using testing::internal::CaptureStdout;
using testing::internal::GetCapturedStderr;
using testing::internal::GetCapturedStdout;

namespace {

using Input = InContext;
using Calls = InContext;

Words run(const std::string& body, unsigned threads, size_t words) {
    return runProbe(ptx(body).c_str(), threads, words);
}

/// What the driver says of a kernel that fails with this code.
std::string complaintAbout(const std::string& body, CUresult code, const char* kernel = "probe") {
    CUcontext own = newContext();
    CUfunction function = functionOf(loadModule(body), kernel);
    CaptureStderr();
    CUresult result = launch(function, {}, upload({0}));
    EXPECT_EQ(result != CUDA_SUCCESS ? result : cuCtxSynchronize(), code);
    must(cuCtxDestroy(own));
    return GetCapturedStderr();
}

TEST_F(Input, FromClang) {
    Words expected;
    for (int i = 0, j = 31; i < 32; ++i, --j)
        expected.push_back('0' + i % 10 + (j % 2 == 0 ? 1 + j * j : -j));
    for (const char* name : {"clang-O0.ptx", "clang-O2.ptx"})
        EXPECT_EQ(runProbe(contentsOf(name).c_str(), 32, 32), expected) << name;
}

TEST_F(Input, OfTheFirstVersions) {
    const char* text = R"(
        .version 1.4
        .target sm_10, map_f64_to_f32
        .file 1 "old.cu"
        .const .align 4 .b8 table[8] = {1,0,0,0,2,0,0,0};
        .entry probe (.param .u64 __cudaparm_probe_out) {
            .reg .u16 %rh<3>;
            .reg .u32 %r<5>;
            .reg .u64 %rd<5>;
            .reg .f32 %f<3>;
            .loc 1 5 0
        $LDWbegin_probe:
            mov.u16 %rh1, %ntid.x;
            cvt.u32.u16 %r1, %tid.x;
            mul.wide.u16 %r2, %rh1, 10;
            cvt.u64.u16 %rd1, %tid.x;
            mul.lo.u64 %rd1, %rd1, 4;
            mov.u64 %rd2, table;
            add.u64 %rd2, %rd2, %rd1;
            ld.const.s32 %r3, [%rd2+0];
            cvt.rn.f32.s32 %f1, %r3;
            mad.f32 %f2, %f1, 0f40400000, %f1;
            cvt.rzi.s32.f32 %r3, %f2;
            mul24.lo.u32 %r4, %r1, 100;
            add.u32 %r4, %r4, %r2;
            add.u32 %r4, %r4, %r3;
            ld.param.u64 %rd3, [__cudaparm_probe_out];
            add.u64 %rd4, %rd3, %rd1;
            st.global.u32 [%rd4+0], %r4;
            exit;
        $LDWend_probe:
        })";
    EXPECT_EQ(runProbe(text, 2, 2), (Words{24, 128}));
}

TEST_F(Input, ForAnyTarget) {
    HEDDLES_OWN("it takes PTX for any GPU");
    for (std::string header : {"2.3\n.target sm_20", "3.0\n.target sm_30, texmode_independent",
                               "8.0\n.target sm_90a", "8.8\n.target sm_100f", "9.0\n.target sm_121"}) {
        std::string text = ".version " + header + "\n.address_size 64" + probe("st.u32 [%own], WARP_SZ;");
        EXPECT_EQ(runProbe(text.c_str(), 1, 1), Words{32}) << header;
    }
}

TEST_F(Input, LooserThanTheManual) {
    HEDDLES_OWN("PTX that ptxas refuses");
    EXPECT_EQ(run(probe(R"(st.u32.global.volatile [%out], 3;
                           st.global.u32 [%out + 4], 4;
                           ld.b64.global {%r0, %r1}, [%out];
                           mad.u32.lo %r2, %r0, %r1, 1;
                           atom.add.u32.gpu.global.relaxed %r3, [%out], %r2;
                           setp.u32.lt %p, %r0, %r1;
                           vote.ballot.b32.sync %r4, %p, 1;
                           shfl.b32.idx.sync %r5, %r2, 0, 31, 1;
                           st.v2.global.u32 [%out + 8], {%r4, %r5};)"),
                  1, 4),
              (Words{16, 4, 1, 13}));
}

TEST_F(Calls, BranchThroughATable) {
    EXPECT_EQ(run(probe(R"(targets: .branchtargets ten, twenty, ten, done;
                           mov.u32 %r0, 0;
                           rem.u32 %r1, %thread, 4;
                           brx.idx %r1, targets;
                           twenty: add.u32 %r0, %r0, 10;
                           ten: add.u32 %r0, %r0, 10;
                           done: st.u32 [%own], %r0;)"),
                  6, 6),
              (Words{10, 20, 10, 0, 10, 20}));
}

TEST_F(Calls, NameTheirTargetsInEveryWay) {
    EXPECT_EQ(run(R"(.func (.reg .u32 %v) twice(.reg .u32 %x) { add.u32 %v, %x, %x; ret; }
                     .func (.reg .u32 %v) next(.reg .u32 %x) { add.u32 %v, %x, 1; ret; }
                     .func (.reg .u32 %v) successor(.reg .u32 %x);
                     .alias successor, next;
                     .global .u64 table[2] = {twice, successor};)" +
                      probe(R"(mov.u64 %a0, table;
                               mad.wide.u32 %a0, %thread, 8, %a0;
                               ld.global.u64 %a1, [%a0];
                               listed: .calltargets twice, next;
                               shaped: .callprototype (.reg .u32 _) _ (.reg .u32 _);
                               call (%r0), %a1, (5), listed;
                               call (%r1), %a1, (%r0), table;
                               call (%r2), %a1, (%r1), shaped;
                               st.u32 [%own], %r2;)"),
                  2, 2),
              (Words{40, 8}));
}

TEST_F(Calls, PrintAFormatThatLacksItsArguments) {
    CaptureStdout();
    Words counts =
        run(R"(.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);
                          .global .b8 text[] = {57, 37, 32, 100, 10, 0};)" +
                probe(R"(.param .b64 format, arguments;
                                    .param .b32 count;
                                    cvta.global.u64 %a0, text;
                                    st.param.b64 [format], %a0;
                                    st.param.b64 [arguments], 0;
                                    call (count), vprintf, (format, arguments);
                                    ld.param.b32 %r0, [count];
                                    st.u32 [%own], %r0;)"),
            2, 2);
    EXPECT_EQ(GetCapturedStdout(), "9% d\n9% d\n");
    EXPECT_EQ(counts, (Words{0, 0}));
}

TEST_F(Calls, ThatGoWrongEndTheKernel) {
    HEDDLES_OWN("it reports undefined behaviour");
    EXPECT_THAT(
        complaintAbout(probe("shaped: .callprototype _ (); call %out, shaped;"), CUDA_ERROR_LAUNCH_FAILED),
        HasSubstr("kernel probe executed a trap"));
    EXPECT_THAT(complaintAbout(R"(.extern .func (.param .b64 block) malloc(.param .b64 size);
                                  .extern .func free(.param .b64 block);)" +
                                   probe(R"(.param .b64 size, block;
                                            st.param.b64 [size], 8;
                                            call (block), malloc, (size);
                                            call free, (block);
                                            call free, (block);)"),
                               CUDA_ERROR_LAUNCH_FAILED),
                HasSubstr("freed it twice"));
}

TEST_F(Calls, ThatHeddleLacksFailOnlyTheirKernels) {
    HEDDLES_OWN("what it lacks");
    std::string module = R"(.extern .func __cudaCDP2GetLastError();
                            .extern .func absent();
                            .extern .func free();
                            .entry parent(.param .u64 out) { call __cudaCDP2GetLastError; }
                            .entry lacking(.param .u64 out) { call absent; }
                            .entry mistaken(.param .u64 out) { call free; })" +
                         probe("st.u32 [%own], 9;");
    EXPECT_THAT(complaintAbout(module, CUDA_ERROR_NOT_SUPPORTED, "parent"),
                HasSubstr("'__cudaCDP2GetLastError' needs dynamic parallelism"));
    EXPECT_THAT(complaintAbout(module, CUDA_ERROR_NOT_SUPPORTED, "lacking"), HasSubstr("'absent' is not in"));
    EXPECT_THAT(complaintAbout(module, CUDA_ERROR_INVALID_PTX, "mistaken"), HasSubstr("system call 'free'"));
    EXPECT_EQ(run(module, 1, 1), Words{9});
}

} // namespace
