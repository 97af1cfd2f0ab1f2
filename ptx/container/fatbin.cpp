#include "ptx/container/fatbin.h"

#include "ptx/container/bytes.h"
#include "ptx/limits.h"
#include "support/text.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>

namespace heddle::ptx {
namespace {

struct EntryHeader {
    FatbinEntry::Kind kind;
    uint16_t version;
    uint32_t headerBytes;
    uint64_t paddedBytes;
    uint32_t compressedBytes;
    uint32_t optionsOffset;
    uint16_t minorVersion, majorVersion;
    uint32_t architecture;
    uint32_t nameOffset, nameBytes;
    uint64_t flags;
    uint64_t reserved;
    uint64_t plainBytes;
};
static_assert(sizeof(EntryHeader) == 64);

constexpr uint64_t lz4Flag = 0x2000;
constexpr uint64_t zstdFlag = 0x8000;
constexpr uint64_t architectureSpecificFlags = 0x100000 | 0x200000;

} // namespace

std::string FatbinEntry::contents() const {
    if (plainBytes > limits::textBytes)
        pastLimit("the decompressed device code", limits::textBytes, "bytes");
    if (codec == Codec::None)
        return std::string(stored);

    // A size that the data cannot reach must not cost that much memory.
    uint64_t bestRatio = codec == Codec::Zstd ? 32768 : 255;
    std::string plain(std::min(plainBytes, stored.size() * bestRatio), '\0');
    size_t produced = codec == Codec::Zstd
                          ? ZSTD_decompress(plain.data(), plain.size(), stored.data(), stored.size())
                          : LZ4_decompress_safe(stored.data(), plain.data(), static_cast<int>(stored.size()),
                                                static_cast<int>(plain.size()));
    if (produced != plainBytes)
        damaged(format("its {} data does not decompress", codec == Codec::Zstd ? "zstd" : "LZ4"));
    return plain;
}

std::string_view fatbinAtStart(std::string_view bytes) {
    auto header = recordAt<FatbinHeader>(bytes, 0);
    if (!bytes.starts_with(fatbinSignature) || header.headerBytes < sizeof header)
        damaged("its device code is not a fatbin");
    return bytes.substr(0, header.headerBytes + slice(bytes, header.headerBytes, header.entryBytes).size());
}

std::vector<FatbinEntry> readFatbin(std::string_view fatbin) {
    auto header = recordAt<FatbinHeader>(fatbin, 0);
    std::vector<FatbinEntry> entries;
    for (std::string_view rest = slice(fatbin, header.headerBytes, header.entryBytes); !rest.empty();) {
        if (entries.size() == limits::fatbinEntries)
            pastLimit("the fatbin", limits::fatbinEntries, "entries");
        auto raw = recordAt<EntryHeader>(rest, 0);
        if (raw.headerBytes < sizeof raw)
            damaged("an entry's header is too short");
        std::string_view payload = slice(rest, raw.headerBytes, raw.paddedBytes);
        FatbinEntry entry{raw.kind,
                          raw.architecture,
                          (raw.flags & architectureSpecificFlags) != 0,
                          FatbinEntry::Codec::None,
                          payload,
                          payload.size()};
        if (raw.flags & (lz4Flag | zstdFlag)) {
            entry.codec = raw.flags & zstdFlag ? FatbinEntry::Codec::Zstd : FatbinEntry::Codec::Lz4;
            entry.stored = slice(payload, 0, raw.compressedBytes);
            entry.plainBytes = raw.plainBytes;
        }
        entries.push_back(entry);
        rest.remove_prefix(raw.headerBytes + raw.paddedBytes);
    }
    return entries;
}

} // namespace heddle::ptx
