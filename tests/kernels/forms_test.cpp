// Every scalar and atomic form in the instruction table, against its model. A form without one fails.
#include "tests/conformance/fixture.h"
#include "tests/kernels/trial.h"

#include <map>

namespace heddle::model {
namespace {

using ptx::Family;

void expectNone(const Faults& faults) {
    for (const std::string& fault : faults)
        ADD_FAILURE() << fault;
}

void tryFamily(Family family) {
    std::vector<Case> cases = casesOf(family, isFullRun() ? Coverage::All : Coverage::Pairs);
    ASSERT_FALSE(cases.empty());
    expectNone(trySamples(cases));
}

using Scalar = InContext;

TEST_F(Scalar, Integer) {
    tryFamily(Family::Integer);
}

TEST_F(Scalar, Bits) {
    tryFamily(Family::Bits);
}

TEST_F(Scalar, Float) {
    tryFamily(Family::Float);
}

TEST_F(Scalar, Compare) {
    tryFamily(Family::Compare);
}

TEST_F(Scalar, Convert) {
    tryFamily(Family::Convert);
}

TEST_F(Scalar, Video) {
    tryFamily(Family::Video);
}

TEST_F(Scalar, ConstantOperands) {
    std::vector<Case> cases;
    size_t seen = 0;
    for (Family family : scalarFamilies)
        for (const Case& c : casesOf(family, Coverage::Pairs))
            if (isFullRun() || seen++ % 7 == 0)
                cases.push_back(c);
    expectNone(trySamples(withConstants(cases)));
}

using Atomic = InContext;

TEST_F(Atomic, EachFormAloneAndContended) {
    std::vector<Case> cases = atomicCases(isFullRun() ? Coverage::All : Coverage::Pairs);
    ASSERT_FALSE(cases.empty());
    expectNone(tryAtomics(cases));
}

using Sweep = InContext;

/// The short run takes only a sample of the forms, since the tests above have tried them all.
TEST_F(Sweep, EveryInputOfUpTo16Bits) {
    std::map<unsigned, std::vector<Case>> byWidth;
    size_t seen = 0;
    for (Family family : scalarFamilies)
        for (const Case& c : casesOf(family, Coverage::All))
            if (c.sources.size() == 1 && c.sources[0].format.bits <= 16 && (isFullRun() || seen++ % 61 == 0))
                byWidth[c.sources[0].format.totalBits()].push_back(c);
    ASSERT_FALSE(byWidth.empty());
    for (const auto& [width, cases] : byWidth)
        expectNone(trySweep(cases, width > 16 ? 65537 : 1));
}

/// Only the full run takes every input, and not on the simulator.
TEST_F(Sweep, MainFormsOf32Bits) {
    Random random = seeded();
    std::vector<Case> cases;
    for (const char* spelling :
         {"rcp.rn.f32",      "sqrt.rn.f32",     "rcp.approx.f32",   "sqrt.approx.f32", "rsqrt.approx.f32",
          "sin.approx.f32",  "cos.approx.f32",  "lg2.approx.f32",   "ex2.approx.f32",  "tanh.approx.f32",
          "cvt.rn.f16.f32",  "cvt.rn.bf16.f32", "cvt.rna.tf32.f32", "cvt.rzi.s32.f32", "cvt.rzi.u32.f32",
          "cvt.rni.f32.f32", "cvt.rn.f32.s32",  "cvt.rn.f32.u32",   "popc.b32",        "clz.b32",
          "brev.b32",        "bfind.s32"})
        cases.push_back(caseOf(spelling, random));
    uint64_t sample = isSimulated() ? 1048573 : 32749;
    expectNone(trySweep(cases, isFullRun() && !isSimulated() ? 1 : sample));
}

} // namespace
} // namespace heddle::model
