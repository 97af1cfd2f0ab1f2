#include "ptx/container/object.h"

#include "ptx/container/elf.h"
#include "support/bits.h"

#include <ar.h>

#include <charconv>

namespace heddle::ptx {

std::vector<std::string_view> objectsOf(std::string_view archive) {
    if (!archive.starts_with(ARMAG))
        throw Error(Error::Kind::InvalidImage, "this is not an archive that holds its objects");
    std::vector<std::string_view> objects;
    for (uint64_t offset = SARMAG; offset < archive.size();) {
        auto header = recordAt<ar_hdr>(archive, offset);
        uint64_t size = 0;
        if (std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), size).ec != std::errc())
            damaged("a member of the archive has no size");
        if (std::string_view member = slice(archive, offset + sizeof header, size);
            member.starts_with(ELFMAG))
            objects.push_back(member);
        offset += sizeof header + alignUp<uint64_t>(size, 2);
    }
    return objects;
}

} // namespace heddle::ptx
