#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace heddle::ptx {

/// A folder of checksummed entries that many processes may share. It never fails: whatever is wrong with an
/// entry or with the folder makes a miss.
class DiskCache {
public:
    /// Makes the folder if it is missing. Entries hold code that we run, so a folder that another user could
    /// write is not used.
    DiskCache(const std::filesystem::path& folder, uint64_t limitBytes);

    bool isUsable() const { return !folder_.empty(); }
    /// Where the entry would be.
    std::filesystem::path pathOf(std::string_view key) const;

    std::optional<std::string> find(std::string_view key) const;
    /// Past the limit, this removes the entries that have gone unused for longest.
    void store(std::string_view key, std::string_view value) const;

private:
    void account(uint64_t bytes) const;

    std::filesystem::path folder_; ///< empty if there is no cache
    uint64_t limitBytes_;
};

} // namespace heddle::ptx
