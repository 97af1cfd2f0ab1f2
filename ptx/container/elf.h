#pragma once

#include "ptx/container/bytes.h"

#include <elf.h>

#include <functional>
#include <span>
#include <vector>

namespace heddle::ptx {

/// Where nvcc puts the fatbins of ordinary objects and device links, and of objects built with `-rdc=true`.
inline constexpr std::string_view ordinarySection = ".nv_fatbin", separateSection = "__nv_relfatbin";

/// A 64-bit ELF file, read by its sections. Everything throws Error, and results point into the file's bytes.
class Elf {
public:
    struct Section : Elf64_Shdr {
        std::string_view name;
    };
    struct Symbol : Elf64_Sym {
        std::string_view name;
    };

    explicit Elf(std::string_view bytes);

    const Elf64_Ehdr& header() const { return header_; }
    std::span<const Section> sections() const { return sections_; }
    /// Those with contents that are wanted. They must not overlap, or a small file could hold any amount.
    std::vector<Section> contents(const std::function<bool(const Section&)>& isWanted) const;
    /// The first such section, or null.
    const Section* find(std::string_view name) const;
    const Section* find(uint32_t type) const;

    std::string_view bytesOf(const Elf64_Shdr& section) const {
        return slice(bytes_, section.sh_offset, section.sh_size);
    }
    /// The elements of a table, which may be null.
    template <class Record>
    std::vector<Record> recordsOf(const Section* table) const {
        std::string_view bytes = table ? bytesOf(*table) : "";
        std::vector<Record> records;
        for (size_t offset = 0; offset < bytes.size(); offset += sizeof(Record))
            records.push_back(recordAt<Record>(bytes, offset));
        return records;
    }
    /// From the table of strings that a section is linked to.
    std::string_view stringFor(const Section& user, uint64_t offset) const;
    /// Those of SHT_SYMTAB or SHT_DYNSYM.
    std::vector<Symbol> symbols(uint32_t type) const;

private:
    std::string_view stringIn(uint64_t table, uint64_t offset) const;

    std::string_view bytes_;
    Elf64_Ehdr header_{};
    std::vector<Section> sections_;
    mutable uint64_t nameBytesRead_ = 0; ///< any number of names may share one long string
};

} // namespace heddle::ptx
