// Meanings of PTX that are easy to get wrong, with results worked out from the manual. docs/numbers.md lists
// them.
#include "support/text.h"
#include "tests/conformance/fixture.h"

#include <bit>

namespace {

using heddle::format;
using testing::Each;

/// Two waves of 64 lanes.
constexpr unsigned threads = 128;

/// Each thread's word, at `own`, starts as zero and ends as what the statements leave in `d`.
CUmodule moduleWith(const std::string& statements, const std::string& variables = "") {
    std::string text = ".version 7.0\n.target sm_80\n.address_size 64\n" + variables + R"(
.visible .entry run(.param .u64 words) {
    .reg .pred p, q;
    .reg .b32 a, b, c, d, e, thread, lane;
    .reg .b64 own, wide;
    mov.u32 thread, %tid.x;
    and.b32 lane, thread, 31;
    ld.param.u64 own, [words];
    mad.wide.u32 own, thread, 4, own;
    )" + statements + R"(
    st.global.u32 [own], d;
})";
    return get(cuModuleLoadData, text.c_str());
}

Words run(CUmodule module) {
    CUdeviceptr words = upload(Words(threads));
    must(launch(functionOf(module, "run"), {.threads = threads}, words));
    return download(words, threads);
}

template <class Model>
void expectByThread(const std::string& statements, Model model) {
    Words expected = sequence(threads);
    std::ranges::transform(expected, expected.begin(), model);
    EXPECT_EQ(run(moduleWith(statements)), expected) << statements;
}

/// Odd threads get `a`, `b` and `c` as constants, and even ones as values that the compiler cannot know.
void expectResult(const std::string& statements, std::array<uint32_t, 3> in, uint32_t result) {
    std::string operands =
        format("xor.b32 a, e, {}; xor.b32 b, e, {}; xor.b32 c, e, {};", in[0], in[1], in[2]);
    std::string both = format("and.b32 e, thread, 1; setp.eq.u32 p, e, 0; @p bra hidden;\n"
                              "mov.b32 e, 0; {0} {1} bra done;\n"
                              "hidden: ld.global.u32 e, [own]; {0} {1}\ndone:",
                              operands, statements);
    EXPECT_THAT(run(moduleWith(both)), Each(result)) << statements;
}

constexpr uint32_t bits(float value) {
    return std::bit_cast<uint32_t>(value);
}

using Pitfall = InContext;

TEST_F(Pitfall, ShufflesUseFiveBitsOfTheLaneOperand) {
    auto shuffle = [](const char* mode, unsigned limit) {
        return format("mad.lo.u32 b, thread, 32, 35; shfl.sync.{}.b32 d, thread, b, {}, -1;", mode, limit);
    };
    expectByThread(shuffle("up", 0), [](unsigned t) { return t % 32 >= 3 ? t - 3 : t; });
    expectByThread(shuffle("down", 31), [](unsigned t) { return t % 32 < 29 ? t + 3 : t; });
    expectByThread(shuffle("bfly", 31), [](unsigned t) { return t ^ 3; });
    expectByThread(shuffle("idx", 31), [](unsigned t) { return t / 32 * 32 + 3; });
}

TEST_F(Pitfall, ARotationByWholeTurnsChangesNothing) {
    constexpr uint32_t word = 0x12345678;
    expectByThread("shf.l.wrap.b32 d, 0x12345678, 0x12345678, thread;",
                   [](unsigned t) { return std::rotl(word, static_cast<int>(t)); });
    expectByThread("shf.r.wrap.b32 d, 0x12345678, 0x12345678, thread;",
                   [](unsigned t) { return std::rotr(word, static_cast<int>(t)); });
}

TEST_F(Pitfall, VotesSeeOnlyTheirMembers) {
    // All of the lower half says yes, and none of the upper.
    std::string halves = "setp.lt.u32 p, lane, 16; selp.b32 c, 0xffff, 0xffff0000, p;";
    expectByThread(halves + "vote.sync.ballot.b32 d, p, c;",
                   [](unsigned t) { return t % 32 < 16 ? 0xffff : 0; });
    expectByThread(halves + "vote.sync.all.pred q, p, c; selp.b32 a, 1, 0, q;"
                            "vote.sync.any.pred q, p, c; selp.b32 b, 2, 0, q; or.b32 a, a, b;"
                            "vote.sync.uni.pred q, p, c; selp.b32 b, 4, 0, q; or.b32 d, a, b;",
                   [](unsigned t) { return t % 32 < 16 ? 7 : 4; });
}

TEST_F(Pitfall, TheHalvesOfAWaveNeverMix) {
    expectByThread("mov.u32 a, %laneid; mad.lo.u32 d, a, 100, WARP_SZ;",
                   [](unsigned t) { return t % 32 * 100 + 32; });
    expectByThread("shr.u32 a, thread, 5; setp.eq.u32 p, a, lane; vote.sync.ballot.b32 d, p, -1;",
                   [](unsigned t) { return 1U << (t / 32); });
    expectByThread("shfl.sync.down.b32 d, thread, 16, 31, -1;", [](unsigned t) { return t | 16; });
    expectByThread("mov.b32 d, 0; setp.lt.u32 p, thread, 40; @!p bra done; activemask.b32 d; done:",
                   [](unsigned t) { return t < 32 ? ~0U : 0xffU * (t < 40); });
}

TEST_F(Pitfall, CountsOf64BitsHave32) {
    expectResult("mov.b64 wide, {a, b}; popc.b64 d, wide;", {~0U, 0x7fffffff}, 63);
    expectResult("mov.b64 wide, {a, b}; clz.b64 d, wide;", {1, 0}, 63);
    expectResult("mov.b64 wide, {a, b}; clz.b64 a, wide; clz.b32 c, c; mad.lo.u32 d, a, 100, c;", {}, 6432);
}

TEST_F(Pitfall, AdditionsAndSubtractionsShareOneFlag) {
    expectResult("sub.cc.u32 a, a, b; addc.u32 d, c, 0;", {5, 3, 10}, 11);
    expectResult("sub.cc.u32 a, a, b; addc.u32 d, c, 0;", {3, 5, 10}, 10);
    expectResult("add.cc.u32 a, a, b; subc.u32 d, c, 0;", {~0U, 1, 10}, 10);
    expectResult("add.cc.u32 a, a, b; subc.u32 d, c, 0;", {1, 1, 10}, 9);
}

TEST_F(Pitfall, FlushingIsPerInstructionAndKeepsTheSign) {
    expectResult("mul.ftz.f32 c, a, b; mul.f32 d, a, b; or.b32 d, d, c;", {bits(0x1p-126F), bits(0.5F)},
                 0x400000);
    expectResult("mul.ftz.f32 d, a, b;", {bits(-0x1p-126F), bits(0.5F)}, bits(-0.0F));
    expectResult("mul.ftz.f32 d, a, b;", {bits(-0x1p-127F), bits(0x1p100F)}, bits(-0.0F));
}

TEST_F(Pitfall, EachInstructionRoundsAsWritten) {
    expectResult("div.rz.f32 d, a, b;", {bits(1), bits(3)}, 0x3eaaaaaa);
    expectResult("sqrt.rp.f32 d, a;", {bits(2)}, 0x3fb504f4);
    // Neither may stand in for the other.
    expectResult("add.rp.f32 c, a, b; add.rm.f32 d, a, b; sub.u32 d, c, d;", {bits(1), bits(0x1p-60F)}, 1);
    // Fusing these would leave the product's last bit.
    expectResult("mul.rn.f32 a, a, a; sub.rn.f32 d, a, b;", {bits(1 + 0x1p-23F), bits(1 + 0x1p-22F)}, 0);
}

TEST_F(Pitfall, MinAndMaxPassOverNanUnlessAsked) {
    constexpr uint32_t quiet = 0x7fc00000;
    constexpr uint32_t signalling = 0xff800001;
    expectResult("min.f32 d, a, b; max.f32 d, d, c;", {quiet, bits(3), signalling}, bits(3));
    expectResult("max.f32 d, a, b; max.f32 d, d, c;", {bits(-3), signalling, signalling}, bits(-3));
    expectResult("min.NaN.f32 d, a, b;", {bits(3), quiet}, 0x7fffffff);
}

TEST_F(Pitfall, PermuteTakesAnySelectorAndReplicatesSigns) {
    expectResult("prmt.b32 d, a, b, c;", {0x33221180, 0x77665544, 0xffff'7f85}, 0x7700ff55);
}

TEST_F(Pitfall, VariablesStartAsZeroAndTheHostCanOverwriteThem) {
    CUmodule module =
        moduleWith("ld.global.u32 a, [plain+396]; ld.const.u32 b, [fixed+396]; add.u32 d, a, b;",
                   ".global .u32 plain[100]; .const .u32 fixed[100];");
    EXPECT_THAT(run(module), Each(0));
    for (const char* name : {"plain", "fixed"}) {
        CUdeviceptr address = get(cuModuleGetGlobal, nullptr, module, name);
        EXPECT_THAT(download(address, 100), Each(0));
        ASSERT_OK(cuMemsetD32(address, 21, 100));
    }
    EXPECT_THAT(run(module), Each(42));
}

/// The compiler cuts such a run into blocks. A predicate and a local array live across the cuts.
TEST_F(Pitfall, ALongRunWithoutBranchesKeepsItsValues) {
    constexpr unsigned steps = 400;
    std::string statements = ".local .b32 kept[32]; mov.u32 c, kept; mad.lo.u32 c, lane, 4, c;"
                             "st.local.u32 [c], thread; setp.lt.u32 p, lane, 7; mov.u32 d, thread;";
    for (unsigned step = 0; step < steps; ++step)
        statements += format("shr.u32 a, d, 3; selp.u32 b, {}, a, p; mad.lo.u32 d, d, 5, b;"
                             "st.volatile.global.u32 [own], d;",
                             step);
    expectByThread(statements + "ld.local.u32 a, [c]; add.u32 d, d, a;", [](unsigned t) {
        unsigned d = t;
        for (unsigned step = 0; step < steps; ++step)
            d = 5 * d + (t % 32 < 7 ? step : d >> 3);
        return d + t;
    });
}

TEST_F(Pitfall, ARegisterMayBeReadAboveTheOnlyPlaceThatWritesIt) {
    expectByThread("mov.u32 c, 0; mov.u32 d, 0;"
                   "again: setp.ne.u32 p, c, 0; @p add.u32 d, d, a; mad.lo.u32 a, c, 1000, thread;"
                   "add.u32 c, c, 1; setp.lt.u32 q, c, 3; @q bra again;",
                   [](unsigned t) { return t + (1000 + t); });
}

TEST_F(Pitfall, ModifiersComeInAnyOrder) {
    expectResult("ex2.approx.f32.ftz a, a; add.f32.rz d, a, b;", {bits(0), bits(2)}, bits(3));
}

TEST_F(Pitfall, OneLoadFillsAPairOfRegisters) {
    HEDDLES_OWN("PTX that ptxas refuses");
    expectByThread(".local .b64 pair; mov.b64 wide, {thread, lane}; st.local.b64 [pair], wide;"
                   "ld.local.b64 {a, b}, [pair]; mad.lo.u32 d, a, 100, b;",
                   [](unsigned t) { return 100 * t + t % 32; });
}

} // namespace
