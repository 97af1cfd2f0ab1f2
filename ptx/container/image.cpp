#include "ptx/container/image.h"

#include "ptx/container/elf.h"
#include "ptx/container/fatbin.h"
#include "ptx/container/object.h"
#include "ptx/limits.h"
#include "ptx/syntax/units.h"
#include "support/file.h"
#include "support/text.h"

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

void checkImageSize(uint64_t bytes) {
    if (bytes > limits::imageBytes)
        pastLimit("the device code image", limits::imageBytes, "bytes");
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
    Elf file(cubin);
    auto isPtx = [](const Elf::Section& section) { return section.name.starts_with(".nv_debug_ptx_txt"); };
    std::vector<std::string> units;
    for (const Elf::Section& section : file.contents(isPtx))
        std::ranges::replace(units.emplace_back(file.bytesOf(section)), '\0', '\n');
    return joinUnits(std::move(units));
}

std::string withoutPadding(std::string text) {
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
}

/// The entries to look for PTX in, best first: one that is PTX, or else all the cubins.
std::vector<FatbinEntry> candidatesIn(std::string_view fatbin, unsigned computeCapability) {
    std::vector<FatbinEntry> entries = readFatbin(fatbin);
    std::ranges::sort(entries, {}, [&](const FatbinEntry& entry) {
        auto above = static_cast<int64_t>(entry.architecture) - computeCapability;
        return std::tuple(entry.kind, entry.architectureSpecific, above > 0, std::abs(above),
                          entry.stored.begin());
    });
    if (auto ptx = std::ranges::find(entries, FatbinEntry::Kind::Ptx, &FatbinEntry::kind);
        ptx != entries.end())
        return {*ptx};
    std::erase_if(entries, [](const FatbinEntry& entry) { return entry.kind != FatbinEntry::Kind::Cubin; });
    return entries;
}

std::string ptxOfFatbin(std::string_view fatbin, unsigned computeCapability) {
    for (const FatbinEntry& entry : candidatesIn(fatbin, computeCapability)) {
        if (entry.kind == FatbinEntry::Kind::Ptx)
            return withoutPadding(entry.contents());
        if (std::string cubin = entry.contents(); cubin.starts_with(elfSignature))
            if (std::string text = ptxInCubin(cubin); !text.empty())
                return text;
    }
    noPtx(describe(readFatbin(fatbin)));
}

/// Goes by the headers, so that too much is refused before any of it is decompressed.
void checkSizes(std::span<const Image> images, unsigned computeCapability) {
    uint64_t left = limits::textBytes;
    auto take = [&](uint64_t bytes) {
        if (bytes > left)
            pastLimit("the decompressed device code", limits::textBytes, "bytes");
        left -= bytes;
    };
    for (const Image& image : images) {
        for (std::string_view part : image.parts) {
            checkImageSize(part.size());
            if (part.starts_with(fatbinSignature))
                for (const FatbinEntry& entry : candidatesIn(part, computeCapability))
                    take(entry.plainBytes);
            else
                take(part.size());
        }
    }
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
    checkImageSize(header.entryBytes);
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

Image imageOfObject(std::string_view object) {
    checkImageSize(object.size());
    Elf file(object);
    auto holdsFatbins = [](const Elf::Section& section) {
        return section.name == separateSection || section.name == ordinarySection;
    };
    Image image;
    for (const Elf::Section& section : file.contents(holdsFatbins)) {
        // A partial link puts several in one section, with zeros to align them.
        std::string_view bytes = file.bytesOf(section);
        for (size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != std::string_view::npos;)
            at += image.parts.emplace_back(fatbinAtStart(bytes.substr(at))).size();
    }
    return image;
}

} // namespace

std::string readImageFile(const std::filesystem::path& path) {
    File file = File::open(path);
    checkImageSize(file.size());
    std::string bytes = file.read(limits::imageBytes);
    checkImageSize(bytes.size() + file.read(1).size()); // a pipe has no size
    return bytes;
}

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
    checkSizes({&image, 1}, computeCapability);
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
    return extractPtx(imageOfObject(object), computeCapability);
}

std::vector<std::string> ptxOfArchive(std::string_view archive, unsigned computeCapability) {
    checkImageSize(archive.size());
    std::vector<Image> images;
    for (std::string_view object : objectsOf(archive))
        images.push_back(imageOfObject(object));
    checkSizes(images, computeCapability);

    std::vector<std::string> texts;
    std::exception_ptr lack;
    for (const Image& image : images) {
        try {
            if (std::string text = extractPtx(image, computeCapability); !text.empty())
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
