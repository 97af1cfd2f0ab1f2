#include "cli/check/findings.h"
#include "cli/commands.h"
#include "cli/wording.h"

#include <nlohmann/json.hpp>

#include <cstdio>

namespace heddle::cli {
namespace {

using Json = nlohmann::ordered_json;

void line(int indent, const std::string& text) {
    std::printf("%*s%s\n", indent, "", printable(text).c_str());
}

void show(const Problem& problem) {
    constexpr size_t mostShown = 10;
    line(2, "problem: " + problem.message);
    for (const auto& [name, position] :
         std::span(problem.subjects).first(std::min(mostShown, problem.subjects.size())))
        line(4, position.line == 0 ? demangle(name)
                                   : format("{}, at PTX line {}, column {}", demangle(name), position.line,
                                            position.column));
    if (problem.subjects.size() > mostShown)
        line(4, format("and {} more, which --json lists", problem.subjects.size() - mostShown));
}

void show(const Findings& findings) {
    const Input& input = findings.input;
    line(0, input.path.string() + (input.neededBy.empty() ? "" : ", needed by " + input.neededBy.string()));
    for (const auto& [name, kind, path] : input.libraries) {
        if (kind == NeededLibrary::Kind::Replaced)
            line(2, name + ": replaced by Heddle's");
        else if (kind == NeededLibrary::Kind::Nvidias)
            line(2, format("{}: not replaced; {}", name,
                           path.empty() ? "not found" : "NVIDIA's is " + path.string()));
    }
    if (!input.images.empty() && input.wantsKernels)
        line(2,
             format("{} in {}", counted(findings.kernels, "kernel"), counted(input.images.size(), "module")));
    for (const std::string& note : findings.notes)
        line(2, "note: " + note);
    for (const Problem& problem : findings.problems)
        show(problem);
}

const char* nameOf(Problem::Kind kind) {
    switch (kind) {
    case Problem::Kind::Unreadable:
        return "unreadable";
    case Problem::Kind::MissingLibrary:
        return "missing_library";
    case Problem::Kind::MissingCall:
        return "missing_call";
    case Problem::Kind::NoPtx:
        return "no_ptx";
    case Problem::Kind::InvalidCode:
        return "invalid_code";
    case Problem::Kind::Refused:
        break;
    }
    return "refused";
}

Json jsonOf(const std::filesystem::path& path) {
    return path.empty() ? Json() : Json(path.string());
}

Json jsonOf(const Problem& problem) {
    Json subjects = Json::array();
    for (const auto& [name, position] : problem.subjects) {
        Json& subject = subjects.emplace_back(Json{{"name", demangle(name)}, {"symbol", name}});
        if (position.line != 0)
            subject.update({{"line", position.line}, {"column", position.column}});
    }
    return {{"kind", nameOf(problem.kind)}, {"message", problem.message}, {"subjects", subjects}};
}

Json jsonOf(const Findings& findings) {
    const Input& input = findings.input;
    Json libraries = Json::array();
    for (const auto& [name, kind, path] : input.libraries)
        if (kind != NeededLibrary::Kind::Other)
            libraries.push_back({{"name", name},
                                 {"replaced", kind == NeededLibrary::Kind::Replaced},
                                 {"path", jsonOf(path)}});
    Json problems = Json::array();
    for (const Problem& problem : findings.problems)
        problems.push_back(jsonOf(problem));
    return {{"path", input.path.string()},
            {"needed_by", jsonOf(input.neededBy)},
            {"libraries", libraries},
            {"modules", input.images.size()},
            {"kernels", input.wantsKernels ? Json(findings.kernels) : Json()},
            {"notes", findings.notes},
            {"problems", problems}};
}

} // namespace

int check(const std::vector<std::filesystem::path>& paths, bool asJson) {
    std::deque<Input> inputs = gatherInputs(paths);
    std::vector<Findings> all = examine(inputs);
    size_t problems = 0;
    for (const Findings& findings : all)
        problems += findings.problems.size();

    if (asJson) {
        Json report{{"ok", problems == 0}, {"files", Json::array()}};
        for (const Findings& findings : all)
            report["files"].push_back(jsonOf(findings));
        std::puts(report.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
    } else {
        for (const Findings& findings : all)
            show(findings);
        line(0, all.empty()
                    ? "Found nothing that uses CUDA."
                    : format("Found {}.", problems == 0 ? "no problems" : counted(problems, "problem")));
    }
    return problems == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

} // namespace heddle::cli
