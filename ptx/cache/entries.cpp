#include "ptx/cache/entries.h"

#include "support/bits.h"
#include "support/file.h"

#include <algorithm>
#include <vector>

namespace heddle::ptx {
namespace {

namespace fs = std::filesystem;

struct Entry {
    fs::path path;
    uint64_t bytes;
    fs::file_time_type used;
    bool isDraft;
};

bool isDigest(std::string_view text) {
    return text.size() == digestLength &&
           text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::vector<Entry> entriesOf(const fs::path& folder) {
    std::vector<Entry> entries;
    if (!fs::exists(folder))
        return entries;
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
        std::string name = file.path().filename();
        bool isDraft = name.starts_with(draftPrefix);
        try {
            if ((isDraft || isDigest(name)) && file.is_regular_file() &&
                isDigest(File::open(file).read(digestLength)))
                entries.push_back(
                    {file, alignUp(file.file_size(), blockBytes), file.last_write_time(), isDraft});
        } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): another process has removed it
        }
    }
    return entries;
}

CacheUsage usageOf(const std::vector<Entry>& entries) {
    CacheUsage usage;
    for (const Entry& entry : entries)
        if (!entry.isDraft)
            usage = {usage.entries + 1, usage.bytes + entry.bytes};
    return usage;
}

} // namespace

CacheUsage measureCache(const fs::path& folder) {
    return usageOf(entriesOf(folder));
}

CacheUsage trimCache(const fs::path& folder, uint64_t bytes) {
    std::vector<Entry> entries = entriesOf(folder);
    std::ranges::sort(entries, {}, &Entry::used);
    CacheUsage usage = usageOf(entries);
    auto abandoned = fs::file_time_type::clock::now() - std::chrono::hours(1);
    for (const Entry& entry : entries) {
        if (entry.isDraft ? entry.used > abandoned : usage.bytes <= bytes)
            continue;
        fs::remove(entry.path);
        if (!entry.isDraft)
            usage = {usage.entries - 1, usage.bytes - entry.bytes};
    }
    return usage;
}

} // namespace heddle::ptx
