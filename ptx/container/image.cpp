#include "ptx/container/image.h"

#include "ptx/container/bytes.h"
#include "ptx/container/fatbin.h"
#include "ptx/container/object.h"
#include "ptx/syntax/units.h"
#include "support/text.h"

#include <elf.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace heddle::ptx {
namespace {

constexpr std::string_view elfSignature = ELFMAG;

/// Reads no further than the first byte that differs, since text may be shorter than a signature.
bool startsWith(const char* image, std::string_view signature) {
    return std::strncmp(image, signature.begin(), signature.size()) == 0;
}

[[noreturn]] void noPtx(const std::string& contents) {
    throw Error(
        Error::Kind::NoPtx,
        format("this device code holds {} and no PTX, which Heddle needs. Build it with an nvcc option that "
               "adds PTX, such as -arch=sm_86 or -gencode arch=compute_86,code=compute_86 "
               "(-arch=native leaves the PTX out)",
               contents));
}

std::string describe(const std::vector<FatbinEntry>& entries) {
    std::set<std::pair<FatbinEntry::Kind, unsigned>> distinct;
    for (const FatbinEntry& entry : entries)
        distinct.emplace(entry.kind, entry.architecture);
    std::string list;
    for (auto [kind, architecture] : distinct)
        list += format("{}{}_{}", list.empty() ? "" : ", ", kind == FatbinEntry::Kind::LtoIr ? "lto" : "sm",
                       architecture);
    return list.empty() ? "no machine code" : "machine code for " + list;
}

/// With `-lineinfo` or `-G`, ptxas keeps its input for debuggers, with a NUL for each line's end. The result
/// is empty without that.
std::string ptxInCubin(std::string_view cubin) {
    std::vector<std::string> units;
    for (const Section& section : sectionsOf(cubin))
        if (section.name.starts_with(".nv_debug_ptx_txt"))
            std::ranges::replace(units.emplace_back(section.bytes), '\0', '\n');
    return joinUnits(std::move(units));
}

std::string withoutPadding(std::string text) {
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
}

std::string ptxOfFatbin(std::string_view fatbin, unsigned computeCapability) {
    std::vector<FatbinEntry> entries = readFatbin(fatbin);
    std::ranges::sort(entries, {}, [&](const FatbinEntry& entry) {
        auto above = static_cast<int64_t>(entry.architecture) - computeCapability;
        return std::tuple(entry.kind, entry.architectureSpecific, above > 0, std::abs(above),
                          entry.stored.begin());
    });
    for (const FatbinEntry& entry : entries) {
        if (entry.kind == FatbinEntry::Kind::Ptx)
            return withoutPadding(entry.contents());
        if (entry.kind == FatbinEntry::Kind::Cubin)
            if (std::string cubin = entry.contents(); cubin.starts_with(elfSignature))
                if (std::string text = ptxInCubin(cubin); !text.empty())
                    return text;
    }
    noPtx(describe(entries));
}

std::string ptxOfElf(std::string_view image) {
    auto header = recordAt<Elf64_Ehdr>(image, 0);
    if (header.e_machine != EM_CUDA)
        throw Error(Error::Kind::InvalidImage, "this ELF file is not CUDA device code");
    if (std::string text = ptxInCubin(image); !text.empty())
        return text;
    // The architecture moved up a byte with version 8 of NVIDIA's ELF ABI.
    unsigned shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
    noPtx(format("machine code for sm_{}", (header.e_flags >> shift) & 0xff));
}

std::string_view fatbinAt(const void* address) {
    const auto* fatbin = static_cast<const char*>(address);
    if (!fatbin || !startsWith(fatbin, fatbinSignature))
        damaged("its wrapper does not point to a fatbin");
    auto header = recordAt<FatbinHeader>(fatbin);
    return {fatbin, header.headerBytes + header.entryBytes};
}

/// A device link leaves only machine code in its own fatbin, but the PTX survives in those of its objects.
Image imageOf(const Wrapper& wrapper) {
    Image image;
    if (wrapper.version == Wrapper::linked && wrapper.objects)
        for (const void* const* object = wrapper.objects; *object; ++object)
            image.parts.push_back(fatbinAt(*object));
    return image.parts.empty() ? fatbinAt(wrapper.fatbin) : image;
}

} // namespace

Image imageAt(const void* address) {
    const auto* image = static_cast<const char*>(address);
    if (startsWith(image, wrapperSignature))
        return imageOf(recordAt<Wrapper>(image));
    if (startsWith(image, fatbinSignature))
        return fatbinAt(image);
    if (startsWith(image, elfSignature)) {
        auto header = recordAt<Elf64_Ehdr>(image);
        return std::string_view(
            image, std::max({header.e_phoff + size_t{header.e_phnum} * header.e_phentsize,
                             header.e_shoff + size_t{header.e_shnum} * header.e_shentsize, sizeof header}));
    }
    return std::string_view(image);
}

std::string extractPtx(const Image& image, unsigned computeCapability) {
    std::vector<std::string> units;
    for (std::string_view part : image.parts) {
        if (part.starts_with(elfSignature))
            units.push_back(ptxOfElf(part));
        else if (part.starts_with(fatbinSignature))
            units.push_back(ptxOfFatbin(part, computeCapability));
        else
            units.push_back(withoutPadding(std::string(part)));
    }
    return joinUnits(std::move(units));
}

std::string ptxOfObject(std::string_view object, unsigned computeCapability) {
    Image image;
    for (auto [name, bytes] : sectionsOf(object)) {
        if (name != "__nv_relfatbin" && name != ".nv_fatbin")
            continue;
        // A partial link puts several in one section, with zeros to align them.
        for (size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != std::string_view::npos;) {
            at += image.parts.emplace_back(fatbinAtStart(bytes.substr(at))).size();
        }
    }
    return extractPtx(image, computeCapability);
}

std::vector<std::string> ptxOfArchive(std::string_view archive, unsigned computeCapability) {
    std::vector<std::string> texts;
    std::exception_ptr lack;
    for (std::string_view object : objectsOf(archive)) {
        try {
            if (std::string text = ptxOfObject(object, computeCapability); !text.empty())
                texts.push_back(std::move(text));
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::NoPtx)
                throw;
            lack = std::current_exception(); // the link may not need this one
        }
    }
    if (texts.empty() && lack)
        std::rethrow_exception(lack);
    return texts;
}

} // namespace heddle::ptx
