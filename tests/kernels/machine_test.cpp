// What a thread sees of the machine around it: its warp, barriers and copies in shared memory, address
// spaces, the stack and the special registers.
#include "tests/kernels/run.h"

#include <cstring>

namespace {

using std::string;
using std::to_string;
using testing::ElementsAre;

using Warps = InContext;
using Mbarriers = InContext;
using Copies = InContext;
using Memory = InContext;
using SpecialRegisters = InContext;

/// Runs a body in one block, and gives each thread's %r0 and the following registers. `%buffer` starts out as
/// 256 words that count up from 1000, which is all that the body may touch.
std::vector<Words> registersAfter(string body, unsigned count, const string& declarations = "",
                                  Shape shape = {1, threads}) {
    constexpr unsigned scratch = 256;
    for (unsigned i = 0; i < count; ++i)
        body += "\nst.global.b32 [%own+" + to_string(4 * (scratch + i)) + "], %r" + to_string(i) + ";";
    Words words =
        run(kernelWith(body, count, declarations), shape, sequence(scratch + shape.threads * count, 1000));
    std::vector<Words> registers;
    for (auto own = words.begin() + scratch; own != words.end(); own += count)
        registers.emplace_back(own, own + count);
    return registers;
}

/// `model` gives a thread's registers.
void expectRegisters(const string& body, const std::function<Words(unsigned)>& model,
                     const string& declarations = "") {
    std::vector<Words> actual = registersAfter(body, model(0).size(), declarations);
    for (unsigned thread = 0; thread < threads; ++thread)
        ASSERT_EQ(actual[thread], model(thread)) << "in thread " << thread;
}

TEST_F(Warps, ElectOneOfEachGroupOfMembers) {
    expectRegisters(R"(
        and.b32 %r8, %thread, 16;
        shl.b32 %r9, 0xffff, %r8;
        elect.sync %r0|%p0, %r9;
        elect.sync _|%p1, -1;
        selp.u32 %r1, 1, 0, %p0;
        selp.u32 %r2, 1, 0, %p1;)",
                    [](unsigned i) { return Words{i & 16, i % 16 == 0, i % 32 == 0}; });
}

TEST_F(Warps, TrapAtABreakpoint) {
    ASSERT_OK(launch(kernelWith("brkpt;", 0), {}, CUdeviceptr{0}));
    EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(Mbarriers, CountArrivalsAndTransactions) {
    EXPECT_THAT(registersAfter(R"(
        .shared .b64 barrier;
        cvta.shared.u64 %d9, barrier;
        mbarrier.init.b64 [%d9], 1048575;
        mbarrier.arrive.noComplete.shared.b64 %d0, [barrier], 1048570;
        mbarrier.pending_count.b64 %r0, %d0;
        mbarrier.arrive_drop.noComplete.b64 %d1, [%d9], 3;
        mbarrier.pending_count.b64 %r1, %d1;
        cp.async.mbarrier.arrive.shared.b64 [barrier];
        cp.async.mbarrier.arrive.noinc.b64 [%d9];
        mbarrier.test_wait.shared.b64 %p2, [barrier], %d0;
        mbarrier.arrive.shared::cta.b64 _, [barrier];
        mbarrier.test_wait.b64 %p3, [%d9], %d0;

        mbarrier.complete_tx.shared.b64 [barrier], 70;
        mbarrier.expect_tx.relaxed.cta.shared.b64 [barrier], 30;
        mbarrier.arrive.shared.b64 %d2, [barrier], 1048571;
        mbarrier.pending_count.b64 %r6, %d2;
        mbarrier.arrive.expect_tx.release.cta.shared.b64 _, [barrier], 50;
        mbarrier.try_wait.parity.shared.b64 %p4, [barrier], 1, 1000;
        mbarrier.complete_tx.b64 [%d9], 10;
        mbarrier.try_wait.acquire.cta.shared.b64 %p5, [barrier], %d2;
        mbarrier.inval.shared.b64 [barrier];
        selp.u32 %r2, 1, 0, %p2;
        selp.u32 %r3, 1, 0, %p3;
        selp.u32 %r4, 1, 0, %p4;
        selp.u32 %r5, 1, 0, %p5;)",
                               7, "", {1, 1}),
                ElementsAre(Words{1048575, 5, 0, 1, 0, 1, 1048572}));
}

/// Odd lanes wait for the even ones, which arrive only afterwards in the program's text.
TEST_F(Mbarriers, LetLanesOfAWarpWaitForEachOther) {
    expectRegisters(R"(
        .shared .b64 barrier;
        .shared .b32 cells[48];
        setp.eq.u32 %p0, %thread, 0;
        @%p0 mbarrier.init.shared.b64 [barrier], 48;
        fence.mbarrier_init.release.cluster;
        fence.proxy.async.shared::cta;
        bar.sync 0;
        shr.u32 %r1, %thread, 1;
        mov.u32 %r2, cells;
        and.b32 %r0, %thread, 1;
        setp.eq.u32 %p0, %r0, 0;
        @%p0 bra produce;
    wait:
        mbarrier.test_wait.parity.shared.b64 %p1, [barrier], 0;
        @!%p1 bra wait;
        mad.lo.u32 %r3, %r1, -4, %r2;
        ld.shared.b32 %r0, [%r3+188];
        bra done;
    produce:
        mad.lo.u32 %r3, %r1, 4, %r2;
        mad.wide.u32 %d0, %thread, 4, %buffer;
        cp.async.ca.shared.global [%r3], [%d0], 4;
        cp.async.mbarrier.arrive.noinc.shared.b64 [barrier];
    done:)",
                    [](unsigned i) { return Words{i % 2 == 1 ? 1095 - i : 0}; });
}

/// A copy that takes nothing from its source gets a null pointer.
TEST_F(Copies, FillUpWithZeros) {
    expectRegisters(R"(
        .shared .align 16 .b8 cells[4608];
        mov.u32 %r20, cells;
        mad.lo.u32 %r20, %thread, 48, %r20;
        st.shared.v4.b32 [%r20], {-1, -1, -1, -1};
        st.shared.v4.b32 [%r20+16], {-1, -1, -1, -1};
        st.shared.v4.b32 [%r20+32], {-1, -1, -1, -1};
        rem.u32 %r21, %thread, 17;
        setp.eq.u32 %p0, %r21, 0;
        selp.u64 %d0, 0, %buffer, %p0;
        createpolicy.fractional.L2::evict_last.b64 %d1, 0.5;
        cp.async.cg.shared.global.L2::128B [%r20], [%d0+16], 16, %r21;
        cp.async.ca.shared::cta.global.L2::cache_hint [%r20+16], [%d0], 8, %p0, %d1;
        cp.async.commit_group;
        cp.async.ca.shared.global [%r20+24], [%buffer+12], 4, 1;
        cp.async.cg.shared.global.L2::cache_hint [%r20+32], [%buffer+32], 16, %d1;
        cp.async.wait_group 0;
        cp.async.wait_all;
        ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [%r20];
        ld.shared.v4.b32 {%r4, %r5, %r6, %r7}, [%r20+16];
        ld.shared.v4.b32 {%r8, %r9, %r10, %r11}, [%r20+32];)",
                    [](unsigned i) {
                        Words words{0, 0, 0, 0, 0, 0, 1003 % 256, ~0U, 1008, 1009, 1010, 1011};
                        std::memcpy(words.data(), sequence(4, 1004).data(), i % 17);
                        std::memcpy(&words[4], sequence(2, 1000).data(), i % 17 == 0 ? 0 : 8);
                        return words;
                    });
}

TEST_F(Copies, AreRefusedInOtherSizes) {
    EXPECT_EQ(tryCompiling("cp.async.cg.shared.global [%r0], [%d0], 8;"), CUDA_ERROR_INVALID_PTX);
}

/// Lanes of one warp point into five spaces at once. The first word in each is its number.
TEST_F(Memory, IsReachedAndToldApartByGenericAddresses) {
    expectRegisters(
        R"(
        .shared .b32 inShared;
        .local .b32 inLocal;
        st.shared.b32 [inShared], 1;
        st.local.b32 [inLocal], 2;
        bar.sync 0;
        rem.u32 %r9, %thread, 5;
        cvta.global.u64 %d0, inGlobal;
        setp.eq.u32 %p0, %r9, 1;
        @%p0 cvta.shared.u64 %d0, inShared;
        setp.eq.u32 %p0, %r9, 2;
        @%p0 cvta.local.u64 %d0, inLocal;
        setp.eq.u32 %p0, %r9, 3;
        @%p0 ld.global.u64 %d0, [toConstant];
        setp.eq.u32 %p0, %r9, 4;
        @%p0 cvta.param.u64 %d0, buffer;
        ld.b32 %r0, [%d0];
        cvt.u32.u64 %r8, %buffer;
        @%p0 sub.u32 %r0, %r0, %r8;
        @%p0 add.u32 %r0, %r0, 4;
        isspacep.global %p1, %d0;
        isspacep.shared %p2, %d0;
        isspacep.local %p3, %d0;
        isspacep.const %p4, %d0;
        isspacep.param %p5, %d0;
        selp.u32 %r1, 1, 0, %p1;
        selp.u32 %r2, 1, 0, %p2;
        selp.u32 %r3, 1, 0, %p3;
        selp.u32 %r4, 1, 0, %p4;
        selp.u32 %r5, 1, 0, %p5;
        @%p2 cvta.to.shared.u64 %d1, %d0;
        @%p2 ld.shared.b32 %r0, [%d1];
        @%p3 cvta.to.local.u64 %d1, %d0;
        @%p3 ld.local.b32 %r0, [%d1];)",
        [](unsigned i) {
            unsigned space = i % 5;
            return Words{space, space == 0 || space == 4, space == 1, space == 2, space == 3, space == 4};
        },
        ".global .b32 inGlobal;\n.const .b32 inConstant[2] = {9, 3};\n.global .u64 toConstant = "
        "generic(inConstant) + 4;");
}

TEST_F(Memory, HoldsManagedVariablesThatTheHostReaches) {
    CUfunction kernel = kernelWith(R"(
        ld.global.u64 %d0, [second];
        ld.b32 %r0, [%d0];
        ld.global.b32 %r1, [pair];
        add.u32 %r0, %r0, %r1;
        st.global.b32 [pair], %r0;)",
                                   0, R"(
        .global .attribute(.managed) .b32 pair[2] = {5};
        .global .u64 second = generic(pair) + 4;)");
    auto* pair =
        reinterpret_cast<uint32_t*>(get(cuModuleGetGlobal, nullptr, get(cuFuncGetModule, kernel), "pair"));
    pair[1] += 30;
    run(kernel, {}, Words(1));
    EXPECT_EQ(pair[0], 35);
}

TEST_F(Memory, MovesAlikeWhateverTheHints) {
    NEEDS(computeCapability() >= 90, "sm_90");
    expectRegisters(R"(
        .local .align 32 .b8 unused[32];
        createpolicy.range.global.L2::evict_last.L2::evict_first.b64 %d8, [%buffer], 128, 256;
        createpolicy.cvt.L2.b64 %d9, %d8;
        prefetch.global.L2::evict_last [%buffer];
        prefetch.local.L1 [unused];
        prefetchu.L1 [%buffer];
        applypriority.global.L2::evict_normal [%buffer], 128;
        discard.global.L2 [%buffer+896], 128;
        griddepcontrol.wait;
        griddepcontrol.launch_dependents;
        ld.global.nc.L1::no_allocate.L2::cache_hint.v2.b32 {%r0, %r1}, [%buffer+128], %d9;
        st.global.L1::evict_last.v2.b32 [%buffer+256], {%r1, %r0};
        membar.proxy.alias;
        fence.proxy.alias;
        bar.sync 0;
        ld.acquire.gpu.global.b32 %r2, [%buffer+256];
        ldu.global.v2.b32 {%r3, %r4}, [%buffer+8];)",
                    [](unsigned) { return Words{1032, 1033, 1033, 1002, 1003}; });
}

TEST_F(Memory, MovesInUpTo256Bits) {
    NEEDS(computeCapability() >= 100, "sm_100");
    expectRegisters(R"(
        createpolicy.fractional.L2::evict_last.b64 %d9;
        and.b32 %r20, %thread, 3;
        mad.wide.u32 %d0, %r20, 32, %buffer;
        ld.global.L2::evict_first.v8.f32 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [%d0];
        ld.global.nc.L1::no_allocate.L2::cache_hint.v4.u64 {%d1, %d2, _, %d4}, [%d0+128], %d9;
        st.global.v4.u64 [%d0+256], {%d4, _, %d2, %d1};
        st.global.L2::evict_last.v8.b32 [%d0+384], {%r7, %r6, %r5, %r4, %r3, %r2, %r1, %r0};
        bar.sync 0;
        ld.acquire.gpu.global.b32 %r8, [%d0+388];
        ld.global.relaxed.sys.v2.b32 {%r9, %r10}, [%d0+264];
        ld.global.v2.b32 {%r11, %r12}, [%d0+256];)",
                    [](unsigned i) {
                        uint32_t first = 1000 + i % 4 * 8;
                        Words words = sequence(8, first);
                        words.insert(words.end(),
                                     {first + 6, first + 66, first + 67, first + 38, first + 39});
                        return words;
                    });
}

/// Fills `count` new words of the stack, calls itself with one less, and adds them to what that gave.
constexpr const char* stackUser = R"(
.func (.reg .b32 sum) pile(.reg .b32 count) {
    .reg .pred %p;
    .reg .b32 %bytes, %start, %at, %word;
    mov.u32 sum, 0;
    setp.eq.u32 %p, count, 0;
    @%p ret;
    shl.b32 %bytes, count, 2;
    alloca.u32 %start, %bytes;
    add.u32 %at, %start, %bytes;
fill:
    sub.u32 %at, %at, 4;
    st.local.b32 [%at], count;
    setp.ne.u32 %p, %at, %start;
    @%p bra fill;
    sub.u32 %word, count, 1;
    call (sum), pile, (%word);
add:
    sub.u32 %bytes, %bytes, 4;
    add.u32 %at, %start, %bytes;
    ld.local.b32 %word, [%at];
    add.u32 sum, sum, %word;
    setp.ne.u32 %p, %bytes, 0;
    @%p bra add;
    ret;
})";

/// A hundred rounds fit only if each gives back what it took.
TEST_F(Memory, ComesFromTheStackAndGoesBack) {
    expectRegisters(
        R"(
        alloca.u64 %d0, 4, 64;
        st.local.b32 [%d0], %thread;
        stacksave.u64 %d1;
        mov.u32 %r9, 100;
    again:
        stacksave.u32 %r8;
        alloca.u64 %d2, 200;
        st.local.b32 [%d2+196], -1;
        stackrestore.u32 %r8;
        sub.u32 %r9, %r9, 1;
        setp.ne.u32 %p0, %r9, 0;
        @%p0 bra again;
        rem.u32 %r7, %thread, 6;
        call (%r0), pile, (%r7);
        stacksave.u64 %d2;
        set.eq.u32.u64 %r1, %d1, %d2;
        cvta.local.u64 %d0, %d0;
        ld.b32 %r2, [%d0];
        cvt.u32.u64 %r3, %d0;
        and.b32 %r3, %r3, 63;)",
        [](unsigned i) {
            unsigned count = i % 6;
            return Words{count * (count + 1) * (2 * count + 1) / 6, ~0U, i, 0};
        },
        stackUser);
}

TEST_F(Memory, RunsOutOnTheStackWithAnError) {
    ASSERT_OK(
        launch(kernelWith("alloca.u64 %d0, 0x100000010;\nst.local.b32 [%d0], 0;", 0), {}, CUdeviceptr{0}));
    EXPECT_NE(cuCtxSynchronize(), CUDA_SUCCESS);
}

TEST_F(SpecialRegisters, DescribeTheThread) {
    std::vector<Words> actual = registersAfter(R"(
        .shared .b8 cells[200];
        st.shared.b8 [cells], 0;
        mov.u32 %r0, %laneid;
        mov.u32 %r1, %lanemask_eq;
        mov.u32 %r2, %lanemask_lt;
        mov.u32 %r3, %lanemask_le;
        mov.u32 %r4, %lanemask_gt;
        mov.u32 %r5, %lanemask_ge;
        mov.u32 %r6, %warpid;
        mov.u32 %r7, %tid.w;
        mov.u32 %r8, %dynamic_smem_size;
        mov.u32 %r9, %total_smem_size;
        mov.u32 %r10, %aggr_smem_size;
        mov.u32 %r11, %cluster_ctarank;
        mov.u32 %r12, %cluster_nctarank;
        mov.u32 %r13, %cluster_ctaid.y;
        mov.u32 %r14, %cluster_nctaid.z;
        mov.pred %p0, %is_explicit_cluster;
        selp.u32 %r15, 1, 0, %p0;
        mov.u64 %d0, %current_graph_exec;
        cvt.u32.u64 %r16, %d0;
        mov.u32 %r17, %nwarpid;
        setp.gt.u32 %p0, %r17, %r6;
        mov.u64 %d0, %clock64;
        mov.u64 %d1, %globaltimer;
        pmevent.mask 5;
        mov.u32 %r20, %pm3;
        mov.u32 %r20, %envreg7;
    again:
        mov.u64 %d2, %clock64;
        mov.u64 %d3, %globaltimer;
        setp.eq.u64 %p1, %d2, %d0;
        setp.eq.or.u64 %p1, %d3, %d1, %p1;
        @%p1 bra again;
        setp.gt.and.u64 %p0, %d2, %d0, %p0;
        set.gt.and.u32.u64 %r17, %d3, %d1, %p0;)",
                                               18, "", {1, threads, 100});
    for (unsigned thread = 0; thread < threads; ++thread) {
        uint32_t own = 1U << thread % 32;
        ASSERT_THAT(actual[thread], ElementsAre(thread % 32, own, own - 1, 2 * own - 1, -2 * own, -own,
                                                thread / 32, 0, 100, 384, 384, 0, 1, 0, 1, 0, 0, ~0U));
    }
}

TEST_F(SpecialRegisters, MoveAsVectors) {
    std::vector<Words> actual = registersAfter("mov.v4.u32 {%r0, %r1, %r2, %r3}, %ntid;", 4);
    EXPECT_THAT(actual.front(), ElementsAre(threads, 1, 1, 0));
    for (const char* mismatch : {"mov.u32 %r0, %ntid;", "mov.v2.u32 {%r0, %r1}, %ntid;"})
        EXPECT_EQ(tryCompiling(mismatch), CUDA_ERROR_INVALID_PTX) << mismatch;
}

TEST_F(Memory, ArraysTakeAnIndexInElements) {
    std::vector<Words> actual = registersAfter(R"(
        .local .u32 own[4];
        and.b32 %r9, %thread, 3;
        ld.global.u32 %r0, table[2];
        ld.global.u32 %r1, table[%r9+1];
        st.local.u32 own[%r9], %thread;
        ld.local.u32 %r2, own[%r9];
        mov.u64 %d0, table[3];
        ld.global.u32 %r3, [%d0];)",
                                               4, ".global .u32 table[5] = {10, 11, 12, 13, 14};");
    for (unsigned thread = 0; thread < threads; ++thread)
        EXPECT_THAT(actual[thread], ElementsAre(12, 11 + thread % 4, thread, 13));
}

TEST_F(SpecialRegisters, DescribeTheGrid) {
    CUfunction kernel = kernelWith(R"(
        mov.u32 %r0, %ctaid.x;
        mad.wide.u32 %d0, %r0, 32, %buffer;
        mov.u32 %r0, %clusterid.x;
        mov.u32 %r1, %nclusterid.x;
        mov.u32 %r2, %smid;
        mov.u32 %r3, %nsmid;
        st.global.v4.b32 [%d0], {%r0, %r1, %r2, %r3};
        mov.u64 %d1, %gridid;
        st.global.b64 [%d0+16], %d1;)",
                                   0);
    unsigned multiprocessors = deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    unsigned blocks = 2 * multiprocessors + 1;
    Words first = run(kernel, {blocks}, Words(8 * blocks));
    Words second = run(kernel, {blocks}, Words(8 * blocks));
    for (unsigned block = 0; block < blocks; ++block)
        EXPECT_THAT((Words{&second[8 * block], &second[8 * block + 5]}),
                    ElementsAre(block, blocks, testing::Lt(multiprocessors), multiprocessors, first[4] + 1));
}

/// The second grid waits for the first as CUB's kernels do, in a launch that allows the two to overlap.
TEST_F(Memory, IsReadyForAGridThatMayStartEarly) {
    CUfunction kernel = kernelWith(R"(
        griddepcontrol.wait;
        griddepcontrol.launch_dependents;
        ld.global.u32 %r0, [%own];
        mul.lo.u32 %r0, %r0, %r0;
        st.global.u32 [%own], %r0;)",
                                   1);
    CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    attribute.value.programmaticStreamSerializationAllowed = 1;
    CUlaunchConfig configuration{1, 1, 1, 3, 1, 1, 0, nullptr, &attribute, 1};
    CUdeviceptr buffer = upload({2, 3, 4});
    void* arguments[] = {&buffer};
    ASSERT_OK(cuLaunchKernelEx(&configuration, kernel, arguments, nullptr));
    ASSERT_OK(cuLaunchKernelEx(&configuration, kernel, arguments, nullptr));
    EXPECT_THAT(download(buffer, 3), ElementsAre(16, 81, 256));
}

} // namespace
