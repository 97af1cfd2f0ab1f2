#include "cli/check/calls.h"

#include "cli/audit/audit.h"
#include "support/split.h"

#include <algorithm>

namespace heddle::cli {
namespace {

/// Where our libraries list their unsupported calls. See list_lacking in support/generator/command.py.
constexpr std::string_view lackingSection = ".heddle.lacking";

/// The driver's libraries give their symbols no version, so only the form of a name tells that it is theirs.
std::string_view libraryByName(std::string_view symbol) {
    static constexpr std::pair<std::string_view, std::string_view> owners[] = {{"cu", "libcuda"},
                                                                               {"nvml", "libnvidia-ml"}};
    for (auto [prefix, library] : owners)
        if (symbol.starts_with(prefix) && symbol.size() > prefix.size() &&
            std::isupper(static_cast<unsigned char>(symbol[prefix.size()])))
            return library;
    return {};
}

} // namespace

CallCheck::Offer::Offer(const std::filesystem::path& library) : file(File::open(library)) {
    ptx::Elf binary(file.bytes());
    std::ranges::copy(Dynamic(binary).exports, std::inserter(exported, exported.end()));
    if (const ptx::Elf::Section* section = binary.find(lackingSection))
        std::ranges::copy(split(binary.bytesOf(*section), {"\0", 1}), std::inserter(lacking, lacking.end()));
}

CallCheck::CallCheck(const std::deque<Input>& inputs) {
    for (const Input& input : inputs)
        for (std::string_view name : input.dynamic.exports)
            if (!libraryByName(name).empty())
                definedByInputs_.insert(name);
}

std::vector<CallCheck::Call> CallCheck::lackingFor(const Input& input) {
    std::vector<Call> calls;
    for (const NeededLibrary& library : input.libraries) {
        if (library.kind != NeededLibrary::Kind::Replaced)
            continue;
        const Offer& offer = offers_.try_emplace(library.path, library.path).first->second;
        for (const Dynamic::Import& import : input.dynamic.imports) {
            bool isOwed = !import.library.empty() ? import.library == library.name
                                                  : libraryByName(import.name) == audit::stem(library.name) &&
                                                        !definedByInputs_.contains(import.name);
            if (offer.lacking.contains(import.name) ||
                (isOwed && !import.isWeak && !offer.exported.contains(import.name)))
                calls.push_back({library.name, import.name});
        }
    }
    std::ranges::sort(calls, {}, &Call::name);
    return calls;
}

} // namespace heddle::cli
