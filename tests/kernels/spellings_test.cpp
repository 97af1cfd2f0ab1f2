// What compiles and what is refused. NVIDIA's ptxas is the judge of what is valid PTX.
#include "ptx/abi/amdgpu.h"
#include "ptx/compile.h"
#include "ptx/error.h"
#include "support/file.h"
#include "support/text.h"
#include "tests/kernels/trial.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <set>
#include <sstream>

namespace heddle::model {
namespace {

using Lines = std::vector<std::string>;
using testing::AnyOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;

/// The lines that start a module, for a target that has every instruction.
constexpr const char* newestTarget = ".version 9.0\n.target sm_100a\n.address_size 64\n";

Lines linesOf(const std::string& text) {
    Lines lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);)
        if (!line.starts_with("//"))
            lines.push_back(line);
    return lines;
}

Lines listed(const char* name) {
    return linesOf(File::open(std::filesystem::path(HEDDLE_KERNEL_TESTS) / name).read());
}

Lines ptxasErrors(const std::string& module) {
    std::string path = format("{}spellings{}.ptx", testing::TempDir(), getpid());
    File::create(path).write(module);
    std::string command = format("'{}' -cubin -arch={} -Xptxas -O0,-w '{}' -o /dev/null 2>&1", HEDDLE_NVCC,
                                 module.find("sm_90a") == std::string::npos ? "sm_100a" : "sm_90a", path);
    FILE* output = popen(command.c_str(), "r"); // NOLINT(bugprone-command-processor)
    Lines errors = linesOf(File(dup(fileno(output)), "ptxas").read());
    std::erase_if(errors, [](const std::string& line) { return line.starts_with("ptxas info"); });
    EXPECT_EQ(pclose(output) == 0, errors.empty());
    std::filesystem::remove(path);
    return errors;
}

/// The kernel `run` takes one of the statements. Their registers come from memory and go back to it, so that
/// the compiler can drop none.
std::string moduleWith(std::span<const std::string> statements, std::string_view header = newestTarget) {
    return format(R"({}.func nothing() {{}}
.func take32(.param .b32 value) {{}}
.func take64(.param .b64 value) {{}}
.visible .entry neighbour() {{ ret; }}
.visible .entry run(.param .align 16 .b8 parameter[16]) {{
.shared .b8 someShared[64];
.local .b8 someLocal[64];
.reg .pred p<3>; .reg .b16 h<4>; .reg .b32 r<8>; .reg .b64 x<4>, own; .reg .b128 q;
ld.param.u64 own, [parameter]; mov.u32 r0, %tid.x; mad.wide.u32 own, r0, 128, own;
ld.global.v4.b32 {{r0, r1, r2, r3}}, [own]; ld.global.v4.b32 {{r4, r5, r6, r7}}, [own+16];
ld.global.v2.b64 {{x0, x1}}, [own+32]; ld.global.v2.b64 {{x2, x3}}, [own+48];
ld.global.v4.b16 {{h0, h1, h2, h3}}, [own+64];
setp.eq.b32 p0, r4, 0; setp.eq.b32 p1, r5, 0; setp.eq.b32 p2, r6, 0;
{}st.global.v4.b32 [own], {{r0, r1, r2, r3}}; st.global.v4.b32 [own+16], {{r4, r5, r6, r7}};
st.global.v2.b64 [own+32], {{x0, x1}}; st.global.v2.b64 [own+48], {{x2, x3}};
@p0 st.global.v4.b16 [own+64], {{h0, h1, h2, h3}};
}}
)",
                  header, switchOver(statements));
}

std::vector<abi::Target> targets() {
    using enum abi::Target::Kind;
    if (!isFullRun())
        return {{Cpu, "x86-64-v3"}, {Amdgpu, "gfx1100"}};
    std::vector<abi::Target> all{{Cpu, "x86-64-v2"}, {Cpu, "x86-64-v3"}, {Cpu, "x86-64-v4"}};
    std::set<std::string_view> families;
    for (const abi::Amdgpu& gpu : abi::amdgpus)
        if (families.insert(gpu.family).second)
            all.push_back({Amdgpu, std::string(gpu.processor)});
    return all;
}

TEST(Spellings, ThoseInUseAreValidAndCompile) {
    Lines statements = listed("spellings_in_use.txt");
    ASSERT_GT(statements.size(), 900);
    EXPECT_THAT(ptxasErrors(moduleWith(statements)), IsEmpty());

    constexpr size_t inKernel = 32;
    for (size_t first = 0; first < statements.size(); first += inKernel) {
        ptx::Module module(
            moduleWith(std::span(statements).subspan(first, std::min(inKernel, statements.size() - first))));
        for (const abi::Target& target : targets())
            EXPECT_NO_THROW(ptx::compileKernel(module, module.kernels().back(), target))
                << "for " << target.processor << ", from " << statements[first];
    }
}

TEST(Spellings, RefusedOnesAreValidAndFailOnlyTheirKernelByName) {
    Lines statements = listed("spellings_refused.txt");
    ASSERT_FALSE(statements.empty());
    for (const std::string& statement : statements) {
        SCOPED_TRACE(statement);
        const char* hopper = ".version 9.0\n.target sm_90a\n.address_size 64\n";
        std::string text =
            moduleWith({&statement, 1}, statement.starts_with("wgmma") ? hopper : newestTarget);
        EXPECT_THAT(ptxasErrors(text), IsEmpty());

        ptx::Module module(text);
        abi::Target target = targets().front();
        EXPECT_THAT(ptx::compileKernel(module, module.kernels().front(), target).object,
                    testing::Not(IsEmpty()));
        std::string spelling = statement.substr(0, statement.find_first_of(" ;"));
        EXPECT_THAT([&] { ptx::compileKernel(module, module.kernels().back(), target); },
                    testing::Throws<ptx::Error>(
                        AllOf(testing::Property(&ptx::Error::kind, ptx::Error::Kind::Unsupported),
                              testing::Property(&ptx::Error::reason, HasSubstr(spelling)))));
    }
}

/// So the table, and the operands that the other tests give each form, are PTX's and not only ours.
TEST(Spellings, TheScalarAndAtomicFormsAreValid) {
    std::vector<Case> cases;
    for (ptx::Family family : scalarFamilies)
        std::ranges::copy(casesOf(family, Coverage::All), std::back_inserter(cases));
    // The table allows two things more: what only old versions of PTX do, and a `.sat` that has no effect.
    EXPECT_THAT(ptxasErrors(newestTarget + kernelFor(cases)),
                Each(AnyOf(HasSubstr("Rounding modifier required for instruction 'mad'"),
                           HasSubstr("Illegal modifier '.sat' for instruction 'cvt'"),
                           HasSubstr("Ptx assembly aborted due to errors"))));
    EXPECT_THAT(ptxasErrors(newestTarget + atomicKernelFor(atomicCases(Coverage::Pairs))), IsEmpty());
}

} // namespace
} // namespace heddle::model
