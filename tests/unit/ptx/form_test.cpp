// Which kernels pay for forward progress on AMD, and which stay plain. Likewise, which need the
// scheduler on the CPU.
#include "ptx/compile.h"
#include "ptx/library/fair.h"
#include "support/text.h"

#include <gtest/gtest.h>

namespace heddle::ptx {
namespace {

/// The statements have a pointer %a, the thread's index in %t, and the block's in %b.
abi::KernelResources compile(const std::string& statements,
                             const abi::Target& target = {abi::Target::Kind::Amdgpu, "gfx942"}) {
    Module module(R"(.version 8.0 .target sm_80 .address_size 64
        .entry k(.param .u64 a) {
            .reg .b64 %a; .reg .b32 %t, %b, %x, %y; .reg .pred %p;
            ld.param.u64 %a, [a]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %x, 0;)" +
                  statements + "END: ret; }");
    return compileKernel(module, module.kernels()[0], target).resources;
}

bool isFair(const std::string& statements) {
    return compile(statements).reservedSharedBytes >= sizeof(fair::Block);
}

TEST(Form, OrdinaryKernelsStayPlain) {
    for (const char* statements : {
             // A barrier in a uniform loop, after an early exit.
             "setp.gt.u32 %p, %t, 9; @%p bra END; L: bar.sync 0; add.u32 %x, %x, 1; setp.lt.u32 %p, %x, %b; "
             "@%p bra L;",
             // Atomics in a counted loop.
             "L: atom.add.u32 %y, [%a], 1; st.u32 [%a+4], %y; add.u32 %x, %x, 1; setp.lt.u32 %p, %x, %t; @%p "
             "bra L;",
             // The lock-free retry.
             "L: mov.u32 %y, %x; xor.b32 %x, %y, %t; atom.cas.b32 %x, [%a], %y, %x; setp.ne.u32 %p, %x, %y; "
             "@%p bra L;",
             // A search through ordinary memory.
             "L: ld.u64 %a, [%a]; setp.ne.u64 %p, %a, 0; @%p bra L;",
             // A shuffle that the same lanes skip in every round.
             "L: setp.gt.u32 %p, %t, 31; @%p bra M; shfl.sync.bfly.b32 %y, %x, 1, 31, -1; st.u32 [%a], %y;"
             "M: add.u32 %x, %x, 1; setp.lt.u32 %p, %x, %b; @%p bra L;",
             // A shuffle among some of the lanes.
             "setp.gt.u32 %p, %t, 7; @%p bra END; shfl.sync.bfly.b32 %x, %t, 1, 31, 255; st.u32 [%a], %x;",
         }) {
        abi::KernelResources resources = compile(statements);
        EXPECT_FALSE(resources.polls) << statements;
        EXPECT_EQ(resources.reservedSharedBytes, 0) << statements;
    }
}

TEST(Form, KernelsThatPollAreFair) {
    for (const char* statements : {
             "L: ld.volatile.u32 %x, [%a]; setp.eq.u32 %p, %x, 0; @%p bra L;",
             "L: atom.cas.b32 %x, [%a], 0, 1; setp.ne.u32 %p, %x, 0; @%p bra L;",
             "L: ld.acquire.gpu.u32 %x, [%a]; setp.ne.u32 %p, %x, %t; @%p bra L;",
         }) {
        EXPECT_TRUE(compile(statements).polls) << statements;
        EXPECT_TRUE(isFair(statements)) << statements;
    }
}

TEST(Form, SoAreThoseWhoseThreadsMeetAtDifferentInstructions) {
    EXPECT_TRUE(isFair("bar.sync 1, 64;"));
    EXPECT_TRUE(isFair("setp.lt.u32 %p, %t, 32; @%p bra L; st.u32 [%a], 1; barrier.sync 0; bra END;"
                       "L: barrier.sync 0; st.u32 [%a], 2;"));
    EXPECT_TRUE(isFair("setp.lt.u32 %p, %t, 16; @%p bra L; st.u32 [%a], 1; bar.warp.sync -1; bra END;"
                       "L: bar.warp.sync -1; st.u32 [%a], 2;"));
}

bool isInRegions(const std::string& statements, abi::CpuForm form = abi::CpuForm::Rows32) {
    return compile(statements, {abi::Target::Kind::Cpu, "x86-64-v3", form}).inRegions;
}

TEST(CpuForm, FollowsTheBlock) {
    using enum abi::CpuForm;
    const std::pair<abi::Dim3, abi::CpuForm> cases[] = {
        {{256}, Rows32}, {{32, 3, 5}, Rows32}, {{16, 16}, Rows16}, {{8, 4, 3}, Rows8},
        {{16}, Line},    {{100}, Line},        {{16, 3}, Any},     {{48, 2}, Any}};
    for (auto [block, form] : cases)
        EXPECT_EQ(abi::cpuFormFor(block), form) << block.x << " by " << block.y;
}

TEST(CpuForm, OrdinaryKernelsNeedNoScheduler) {
    const std::string shuffle = "shfl.sync.bfly.b32 %x, %t, 1, 31, -1; st.u32 [%a], %x;";
    const std::string firstWarpShuffles =
        "setp.ge.u32 %p, %t, 32; @%p bra L;" + shuffle + "L: bar.sync 0;" + shuffle;
    EXPECT_TRUE(isInRegions("setp.gt.u32 %p, %t, 9; @%p bra END; L: bar.sync 0; add.u32 %x, %x, 1;"
                            "setp.lt.u32 %p, %x, %b; @%p bra L; bar.sync 0;"));
    EXPECT_TRUE(isInRegions("setp.gt.u32 %p, %t, %b; @%p bra END;" + shuffle));
    EXPECT_TRUE(isInRegions(firstWarpShuffles));
    EXPECT_FALSE(isInRegions(firstWarpShuffles, abi::CpuForm::Any));
    EXPECT_FALSE(isInRegions("", abi::CpuForm::General));
}

TEST(CpuForm, KernelsThatWaitOtherwiseDo) {
    EXPECT_FALSE(isInRegions("L: ld.volatile.u32 %x, [%a]; setp.eq.u32 %p, %x, 0; @%p bra L;"));
    EXPECT_FALSE(isInRegions("bar.sync 1, 64;"));
    for (const char* meet : {"barrier.sync 0;", "bar.warp.sync -1;"})
        EXPECT_FALSE(isInRegions(format(
            "setp.lt.u32 %p, %t, 16; @%p bra L; st.u32 [%a], 1; {0} bra END; L: {0} st.u32 [%a], 2;", meet)));
}

} // namespace
} // namespace heddle::ptx
