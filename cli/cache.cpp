#include "cli/commands.h"
#include "cli/wording.h"
#include "ptx/cache/entries.h"
#include "support/settings.h"

#include <cstdio>

namespace heddle::cli {
namespace {

const std::filesystem::path& folder() {
    if (settings().cacheDirectory.empty())
        throw std::runtime_error(
            "there is no cache: none of HEDDLE_CACHE_DIR, XDG_CACHE_HOME and HOME is set");
    return settings().cacheDirectory;
}

} // namespace

int showCache() {
    ptx::CacheUsage usage = ptx::measureCache(folder());
    std::fputs(format("Folder   {}\nEntries  {}\nSize     {}\nLimit    {}\n", printable(folder().native()),
                      usage.entries, describeBytes(usage.bytes), describeBytes(settings().cacheBytes))
                   .c_str(),
               stdout);
    return EXIT_SUCCESS;
}

int clearCache() {
    ptx::CacheUsage usage = ptx::measureCache(folder());
    ptx::trimCache(folder(), 0);
    std::filesystem::remove(folder() / ptx::tallyName);
    std::puts(format("Removed {} {}, {}, from {}", usage.entries, usage.entries == 1 ? "entry" : "entries",
                     describeBytes(usage.bytes), printable(folder().native()))
                  .c_str());
    return EXIT_SUCCESS;
}

} // namespace heddle::cli
