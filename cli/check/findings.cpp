#include "cli/check/findings.h"

#include "cli/check/calls.h"
#include "ptx/compile.h"
#include "ptx/container/binary.h"
#include "support/progress.h"
#include "support/settings.h"
#include "support/text.h"

#include <algorithm>

namespace heddle::cli {
namespace {

using Kind = Problem::Kind;

/// All subjects with the same trouble make one problem.
std::vector<Problem::Subject>& problem(Findings& findings, Kind kind, const std::string& message) {
    auto same = std::ranges::find(findings.problems, message, &Problem::message);
    return (same != findings.problems.end() ? *same : findings.problems.emplace_back(Problem{kind, message}))
        .subjects;
}

bool usesCuda(const Input& input) {
    return !input.images.empty() || std::ranges::any_of(input.libraries, [](const NeededLibrary& library) {
        return library.kind != NeededLibrary::Kind::Other;
    });
}

void checkLibraries(Findings& findings) {
    for (const NeededLibrary& library : findings.input.libraries) {
        if (!library.path.empty())
            continue;
        if (library.kind == NeededLibrary::Kind::Nvidias)
            problem(findings, Kind::MissingLibrary,
                    "CUDA libraries that Heddle does not replace are not found")
                .push_back({library.name});
        else if (findings.input.isLoadedByProgram)
            problem(findings, Kind::MissingLibrary, "libraries are not found").push_back({library.name});
        else // a plug-in may count on its host to have loaded it
            findings.notes.push_back(library.name + " is not found, so it was not checked");
    }
}

void checkKernels(Findings& findings, const ptx::Module& module) {
    findings.kernels += module.kernels().size();
    std::vector<std::optional<ptx::Error>> refusals = ptx::checkKernels(module);
    for (size_t index = 0; index < refusals.size(); ++index)
        if (const std::optional<ptx::Error>& refusal = refusals[index])
            problem(findings, Kind::Refused, refusal->reason())
                .push_back({module.kernels()[index].name, refusal->position()});
}

void checkImage(Findings& findings, const ptx::Image& image) try {
    try {
        std::string text = ptx::extractPtx(image, settings().computeCapability);
        if (findings.input.wantsKernels)
            checkKernels(findings, ptx::Module(std::move(text)));
    } catch (const ptx::Error& error) {
        if (error.kind() != ptx::Error::Kind::NoPtx)
            throw;
        std::vector<std::string> kernels = ptx::kernelsInMachineCode(image);
        findings.kernels += kernels.size();
        // The error's own advice is to build the code anew, which a user of NVIDIA's libraries cannot do.
        std::vector<Problem::Subject>& subjects =
            problem(findings, Kind::NoPtx,
                    findings.input.wantsKernels
                        ? error.reason()
                        : "some of its kernels have no PTX, and a call that picks one will fail");
        for (std::string& kernel : kernels)
            subjects.push_back({std::move(kernel)});
    }
} catch (const ptx::Error& error) {
    if (error.kind() == ptx::Error::Kind::CompilerFailed)
        throw std::runtime_error(format("cannot check {}: {}", findings.input.path.string(), error.what()));
    problem(findings, Kind::InvalidCode, error.inWords());
}

void noteWhatIsUnseen(Findings& findings) {
    const Input& input = findings.input;
    auto needs = [&](std::string_view stem) {
        return std::ranges::any_of(input.libraries,
                                   [&](const auto& library) { return library.name.starts_with(stem); });
    };
    if (!input.wantsKernels && !input.images.empty())
        findings.notes.emplace_back(
            "its kernels were only checked for having PTX; name the file to check them fully");
    else if (input.hasStaticRuntime)
        findings.notes.emplace_back("the CUDA runtime is linked statically, so calls to it were not checked");
    if (needs("libnvrtc.") || needs("libnvJitLink.") || needs("libnvvm."))
        findings.notes.emplace_back("kernels that it compiles while it runs were not checked");
    if (input.isNamed && input.error.empty() && !usesCuda(input))
        findings.notes.emplace_back("it holds no kernels and is not linked to CUDA itself; what it loads "
                                    "while it runs was not checked");
}

} // namespace

std::vector<Findings> examine(const std::deque<Input>& inputs) {
    size_t images = 0;
    for (const Input& input : inputs)
        images += input.images.size();
    Progress progress("checking modules", images, std::chrono::seconds(2));
    CallCheck calls(inputs);

    std::vector<Findings> all;
    for (const Input& input : inputs) {
        Findings findings{input};
        if (!input.error.empty())
            problem(findings, Kind::Unreadable, input.error);
        checkLibraries(findings);
        bool failsItsUser = !input.neededBy.empty() && !findings.problems.empty();
        if (!input.isNamed && !usesCuda(input) && input.error.empty() && !failsItsUser)
            continue;
        for (auto [library, call] : calls.lackingFor(input))
            problem(findings, Kind::MissingCall, format("it imports calls that Heddle's {} lacks", library))
                .push_back({std::string(call)});
        for (const ptx::Image& image : input.images) {
            checkImage(findings, image);
            progress.advance();
        }
        noteWhatIsUnseen(findings);
        all.push_back(std::move(findings));
    }
    return all;
}

} // namespace heddle::cli
