#include "ptx/container/binary.h"

#include "ptx/container/fatbin.h"
#include "support/split.h"

#include <algorithm>
#include <map>
#include <set>

namespace heddle::ptx {
namespace {

using namespace std::string_view_literals;

/// By address. Outside nvcc's sections, they are arrays that the program loads by itself.
std::map<uint64_t, std::string_view> fatbinsIn(const Elf& binary, const Elf::Section& section) {
    constexpr std::string_view start = "\x50\xed\x55\xba\x01\x00\x10\x00"sv; // with its version and size
    std::map<uint64_t, std::string_view> fatbins;
    std::string_view bytes = binary.bytesOf(section);
    for (size_t at = 0; (at = bytes.find(start, at)) != std::string_view::npos;) {
        try {
            std::string_view fatbin = fatbinAtStart(bytes.substr(at));
            readFatbin(fatbin);
            fatbins.emplace(section.sh_addr + at, fatbin);
            at += fatbin.size();
        } catch (const Error&) {
            if (section.name == ordinarySection || section.name == separateSection)
                throw;
            at += start.size(); // data that only begins like one
        }
    }
    return fatbins;
}

/// The addresses of the fatbins that hold what device links have made. The driver passes them over.
std::set<uint64_t> resultsOfLinks(const Elf& binary) {
    const Elf::Section* section = binary.find(wrapperSection);
    std::map<uint64_t, uint64_t> pointers; // from the place of each to its value
    for (uint64_t offset = 0; const Wrapper& wrapper : binary.recordsOf<Wrapper>(section)) {
        if (wrapper.version == Wrapper::linked)
            pointers[section->sh_addr + offset + offsetof(Wrapper, fatbin)] =
                reinterpret_cast<uint64_t>(wrapper.fatbin);
        offset += sizeof wrapper;
    }
    if (pointers.empty())
        return {};

    std::vector<Elf::Symbol> symbols = binary.symbols(SHT_DYNSYM);
    for (const Elf64_Rela& change : binary.recordsOf<Elf64_Rela>(binary.find(".rela.dyn")))
        if (pointers.contains(change.r_offset) && ELF64_R_SYM(change.r_info) < symbols.size())
            pointers[change.r_offset] = symbols[ELF64_R_SYM(change.r_info)].st_value + change.r_addend;
    std::set<uint64_t> addresses;
    for (auto [place, address] : pointers)
        addresses.insert(address);
    return addresses;
}

/// For each separately compiled object, in order, the number of its device link. In one section, each object
/// leaves its name, and each link a run of `def NAME` for its objects.
std::vector<size_t> linksOfObjects(const Elf& binary) {
    constexpr std::string_view definition = "def ";
    constexpr std::string_view ordinaryObject = "__NV_MODULE_ID";
    const Elf::Section* section = binary.find("__nv_module_id");
    std::vector<std::string_view> objects;
    std::map<std::string_view, size_t> linkByName;
    for (size_t run = 0; std::string_view name : split(section ? binary.bytesOf(*section) : "", "\0"sv)) {
        if (name.starts_with(definition)) {
            linkByName.emplace(name.substr(definition.size()), run);
            continue;
        }
        ++run;
        if (name != ordinaryObject)
            objects.push_back(name);
    }
    std::vector<size_t> links;
    links.reserve(objects.size());
    for (std::string_view name : objects)
        links.push_back(linkByName[name]);
    return links;
}

/// A link's objects register themselves as their constructors run, which is in the order of their fatbins.
std::map<size_t, Image> linkedImages(const Elf& binary, const Elf::Section& section,
                                     std::span<const size_t> links) {
    auto fatbins = fatbinsIn(binary, section);
    std::map<size_t, Image> images;
    for (size_t object = 0; auto [address, fatbin] : fatbins)
        images[links.size() == fatbins.size() ? links[object++] : 0].parts.push_back(fatbin);
    return images;
}

void addKernels(std::string_view cubin, std::set<std::string>& names) {
    constexpr unsigned char entryPoint = 0x10;
    if (cubin.starts_with(ELFMAG))
        for (const Elf::Symbol& symbol : Elf(cubin).symbols(SHT_SYMTAB))
            if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & entryPoint))
                names.emplace(symbol.name);
}

bool mayHoldKernels(std::string_view fatbin) {
    auto isCubin = [](const FatbinEntry& entry) { return entry.kind == FatbinEntry::Kind::Cubin; };
    return !std::ranges::all_of(readFatbin(fatbin), isCubin) || !kernelsInMachineCode(fatbin).empty();
}

} // namespace

std::vector<Image> imagesOf(const Elf& binary) {
    std::vector<Image> images;
    std::set<uint64_t> linked = resultsOfLinks(binary);
    auto isData = [](const Elf::Section& section) {
        return (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
    };
    std::vector<size_t> links = linksOfObjects(binary);
    for (const Elf::Section& section : binary.contents(isData)) {
        if (section.name == separateSection) {
            for (auto& [link, image] : linkedImages(binary, section, links))
                images.push_back(std::move(image));
        } else {
            for (auto [address, fatbin] : fatbinsIn(binary, section))
                if (!linked.contains(address) && mayHoldKernels(fatbin))
                    images.emplace_back(fatbin);
        }
    }
    return images;
}

std::vector<std::string> kernelsInMachineCode(const Image& image) {
    std::set<std::string> names;
    for (std::string_view part : image.parts) {
        if (!part.starts_with(fatbinSignature)) {
            addKernels(part, names);
            continue;
        }
        std::vector<FatbinEntry> entries = readFatbin(part);
        auto cubin = std::ranges::find(entries, FatbinEntry::Kind::Cubin, &FatbinEntry::kind);
        if (cubin != entries.end())
            addKernels(cubin->contents(), names);
    }
    return {names.begin(), names.end()};
}

} // namespace heddle::ptx
