#include "support/loader_cache.h"

#include "support/file.h"

namespace heddle {

std::vector<std::filesystem::path> listedByLdconfig(std::string_view name) try {
    // The header and the entries have fields of four bytes. The strings' offsets count from the header.
    constexpr size_t headerBytes = 48;
    constexpr size_t countAt = 20;
    constexpr size_t entryBytes = 24;
    constexpr size_t nameAt = 4;
    constexpr size_t pathAt = 8;
    constexpr uint32_t hostLibrary = 0x303;

    std::string file = File::open("/etc/ld.so.cache").read();
    std::string_view cache = std::string_view(file).substr(file.find("glibc-ld.so.cache1.1"));
    auto wordAt = [&](size_t offset) {
        uint32_t word = 0;
        cache.copy(reinterpret_cast<char*>(&word), sizeof word, offset);
        return word;
    };
    auto textAt = [&](size_t offset) { return cache.substr(offset, cache.find('\0', offset) - offset); };

    std::vector<std::filesystem::path> paths;
    for (size_t entry = headerBytes; entry < headerBytes + wordAt(countAt) * entryBytes; entry += entryBytes)
        if (wordAt(entry) == hostLibrary && textAt(wordAt(entry + nameAt)) == name)
            paths.emplace_back(textAt(wordAt(entry + pathAt)));
    return paths;
} catch (const std::exception&) {
    return {}; // the loader does without it too
}

} // namespace heddle
