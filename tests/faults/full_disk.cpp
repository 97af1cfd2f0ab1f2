// For LD_PRELOAD: the disk under HEDDLE_CACHE_DIR fills up after the first bytes of any file.

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] ssize_t write(int descriptor, const void* bytes, size_t count) {
    constexpr size_t room = 100;
    std::error_code ignored;
    auto file = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
    const char* folder = std::getenv("HEDDLE_CACHE_DIR");
    if (folder && file.parent_path() == folder) {
        if (lseek(descriptor, 0, SEEK_CUR) != 0) {
            errno = ENOSPC;
            return -1;
        }
        count = std::min(count, room);
    }
    return syscall(SYS_write, descriptor, bytes, count);
}
