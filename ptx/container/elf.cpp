#include "ptx/container/elf.h"

#include "ptx/limits.h"

#include <algorithm>

namespace heddle::ptx {

Elf::Elf(std::string_view bytes) : bytes_(bytes) {
    if (!bytes.starts_with(ELFMAG) || recordAt<Elf64_Ehdr>(bytes, 0).e_ident[EI_CLASS] != ELFCLASS64)
        throw Error(Error::Kind::InvalidImage, "this is not a 64-bit ELF file");
    header_ = recordAt<Elf64_Ehdr>(bytes, 0);
    if (header_.e_shoff == 0)
        return;
    // Numbers that are too large for the file's header are in that of section 0.
    auto first = recordAt<Elf64_Shdr>(bytes, header_.e_shoff);
    uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
    uint64_t names = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;
    for (uint64_t index = 0; index < count; ++index)
        sections_.push_back({recordAt<Elf64_Shdr>(bytes, header_.e_shoff + index * sizeof first)});
    for (Section& section : sections_)
        section.name = stringIn(names, section.sh_name);
}

std::vector<Elf::Section> Elf::contents(const std::function<bool(const Section&)>& isWanted) const {
    std::vector<Section> wanted;
    uint64_t total = 0;
    for (const Section& section : sections_)
        if (section.sh_type == SHT_PROGBITS && isWanted(section))
            total += bytesOf(wanted.emplace_back(section)).size();
    if (total > bytes_.size())
        damaged("its sections overlap");
    return wanted;
}

const Elf::Section* Elf::find(std::string_view name) const {
    auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() ? nullptr : &*found;
}

const Elf::Section* Elf::find(uint32_t type) const {
    auto found = std::ranges::find(sections_, type, &Section::sh_type);
    return found == sections_.end() ? nullptr : &*found;
}

std::string_view Elf::stringFor(const Section& user, uint64_t offset) const {
    return stringIn(user.sh_link, offset);
}

std::vector<Elf::Symbol> Elf::symbols(uint32_t type) const {
    std::vector<Symbol> symbols;
    if (const Section* table = find(type))
        for (const Elf64_Sym& symbol : recordsOf<Elf64_Sym>(table))
            symbols.push_back({symbol, stringFor(*table, symbol.st_name)});
    return symbols;
}

std::string_view Elf::stringIn(uint64_t table, uint64_t offset) const {
    if (table >= sections_.size())
        damaged("a table of names is missing");
    std::string_view strings = bytesOf(sections_[table]);
    strings = slice(strings, offset, strings.size() - offset);
    std::string_view name = strings.substr(0, strings.find('\0'));
    nameBytesRead_ += name.size();
    if (nameBytesRead_ > limits::elfNameBytes)
        pastLimit("the length of the ELF file's names", limits::elfNameBytes, "bytes");
    return name;
}

} // namespace heddle::ptx
