#include "cli/inputs/dynamic.h"

#include <map>

namespace heddle::cli {
namespace {

using ptx::Elf;
using ptx::recordAt;

/// By a version's number, the library that must have it.
std::map<Elf64_Versym, std::string_view> librariesOfVersions(const Elf& binary) {
    std::map<Elf64_Versym, std::string_view> libraries;
    const Elf::Section* section = binary.find(SHT_GNU_verneed);
    if (!section)
        return libraries;
    std::string_view bytes = binary.bytesOf(*section);
    uint64_t room = bytes.size() / sizeof(Elf64_Vernaux);
    for (uint64_t at = 0, step = 1; step != 0; at += step) {
        auto need = recordAt<Elf64_Verneed>(bytes, at);
        for (uint64_t item = at + need.vn_aux, left = need.vn_cnt; left != 0; --left) {
            if (room-- == 0)
                ptx::damaged("its table of versions overlaps itself");
            auto version = recordAt<Elf64_Vernaux>(bytes, item);
            libraries[version.vna_other] = binary.stringFor(*section, need.vn_file);
            item += version.vna_next;
        }
        step = need.vn_next;
    }
    return libraries;
}

} // namespace

Dynamic::Dynamic(const Elf& binary) {
    isProgram = binary.header().e_type == ET_EXEC || binary.find(".interp");
    const Elf::Section* section = binary.find(SHT_DYNAMIC);
    for (const Elf64_Dyn& entry : binary.recordsOf<Elf64_Dyn>(section)) {
        if (entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == DT_NEEDED)
            needed.push_back(binary.stringFor(*section, entry.d_un.d_val));
        else if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH)
            (entry.d_tag == DT_RPATH ? rpath : runpath) = binary.stringFor(*section, entry.d_un.d_val);
    }

    auto libraries = librariesOfVersions(binary);
    std::vector<Elf::Symbol> symbols = binary.symbols(SHT_DYNSYM);
    auto versions = binary.recordsOf<Elf64_Versym>(binary.find(SHT_GNU_versym));
    versions.resize(symbols.size());
    for (size_t index = 1; index < symbols.size(); ++index) {
        const Elf::Symbol& symbol = symbols[index];
        if (symbol.st_shndx != SHN_UNDEF)
            exports.push_back(symbol.name);
        else
            imports.push_back(
                {symbol.name, libraries[versions[index]], ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
    }
}

} // namespace heddle::cli
