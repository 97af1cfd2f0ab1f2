#include "ptx/cache/disk_cache.h"

#include "ptx/cache/entries.h"
#include "ptx/cache/hash.h"
#include "support/bits.h"
#include "support/file.h"
#include "support/log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace heddle::ptx {
namespace {

namespace fs = std::filesystem;

std::string digestOf(std::string_view bytes) {
    Hash hash = hashOf(bytes);
    return format("{:016x}{:016x}", hash[0], hash[1]);
}

/// It covers the key, so that a sound entry under the wrong name is damaged too.
std::string checksumOf(std::string_view key, std::string_view value) {
    return digestOf(digestOf(key) + digestOf(value));
}

bool isPrivate(const struct stat& status) {
    return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/// Empty if the folder is fit for use.
std::string prepare(const fs::path& folder) {
    // It is private from the start, whatever the umask, since another process may look at any moment.
    std::error_code error;
    fs::create_directories(fs::absolute(folder / "").parent_path().parent_path(), error);
    if (error)
        return error.message();
    struct stat status{};
    if ((mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) || stat(folder.c_str(), &status) != 0)
        return std::generic_category().message(errno);
    if (!S_ISDIR(status.st_mode))
        return "it is not a folder";
    return isPrivate(status) ? "" : "other users can write to it";
}

void sayUnusable(const fs::path& folder, const std::string& problem) {
    log::once(format("compiled kernels will not be kept in {}: {}", folder.string(), problem));
}

} // namespace

DiskCache::DiskCache(const fs::path& folder, uint64_t limitBytes) : limitBytes_(limitBytes) {
    if (folder.empty() || limitBytes == 0)
        return;
    if (std::string problem = prepare(folder); problem.empty())
        folder_ = fs::absolute(folder);
    else
        sayUnusable(folder, problem);
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
    if (folder_.empty())
        return std::nullopt;
    try {
        File file = File::open(pathOf(key));
        // The folder may have been open to others earlier, or be swapped by one who can write its parent.
        if (struct stat status{}; fstat(file.descriptor(), &status) != 0 || !isPrivate(status)) {
            log::detail("compile", "other users can write to {}", file.name());
            return std::nullopt;
        }
        std::string checksum = file.read(digestLength);
        std::string value = file.read();
        if (checksum == checksumOf(key, value)) {
            futimens(file.descriptor(), nullptr); // it was last used now
            return value;
        }
        log::detail("compile", "{} is damaged", pathOf(key).string());
    } catch (const std::system_error& error) {
        log::detail("compile", "{}", error.what());
    }
    return std::nullopt;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
    auto bytes = alignUp<uint64_t>(digestLength + value.size(), blockBytes);
    if (folder_.empty() || bytes > limitBytes_)
        return;
    try {
        replaceFile(pathOf(key), checksumOf(key, value).append(value), 0600);
    } catch (const std::system_error& error) {
        sayUnusable(folder_, error.code().message());
        return;
    }
    try {
        account(bytes);
    } catch (const std::system_error& error) {
        log::detail("compile", "{}", error.what());
    }
}

/// A large folder is too slow to list for each entry. So a file grows by one byte for each block that is
/// stored, which takes no lock, and the folder is listed only when that file is new or says that it may be
/// full.
void DiskCache::account(uint64_t bytes) const {
    fs::path path = folder_ / tallyName;
    File tally(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600), path);
    bool isNew = tally.size() == 0;
    tally.write(std::string(bytes / blockBytes, '\0'));
    if (isNew || tally.size() * blockBytes > limitBytes_) {
        uint64_t room =
            std::max(limitBytes_ - limitBytes_ / 10, bytes); // so that the next listing is far off
        fs::resize_file(path, trimCache(folder_, room).bytes / blockBytes);
    }
}

fs::path DiskCache::pathOf(std::string_view key) const {
    return folder_ / digestOf(key);
}

} // namespace heddle::ptx
