#include "support/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <system_error>

namespace heddle {
namespace {

template <class Result>
Result checked(Result result, const char* action, const std::string& name) {
    if (result < 0) {
        int cause = errno;
        throw std::system_error(cause, std::generic_category(), std::string("cannot ") + action + " " + name);
    }
    return result;
}

} // namespace

File File::open(const std::filesystem::path& path) {
    return {checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "open", path), path};
}

File File::create(const std::filesystem::path& path) {
    return {checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "create", path),
            path};
}

File File::append(const std::filesystem::path& path) {
    return {checked(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), "open", path), path};
}

File File::inMemory(const char* label) {
    return {checked(memfd_create(label, MFD_CLOEXEC), "create", label), label};
}

File::~File() {
    if (descriptor_ >= 0)
        close(descriptor_);
}

size_t File::size() const {
    struct stat status{};
    checked(fstat(descriptor_, &status), "examine", name_);
    return status.st_size;
}

std::string File::read(size_t limit) const {
    std::string bytes;
    bytes.reserve(std::min(limit, size()));
    std::array<char, 16384> chunk;
    while (bytes.size() < limit) {
        size_t wanted = std::min(chunk.size(), limit - bytes.size());
        auto count = checked(TEMP_FAILURE_RETRY(::read(descriptor_, chunk.data(), wanted)), "read", name_);
        if (count == 0)
            break;
        bytes.append(chunk.data(), count);
    }
    return bytes;
}

void File::write(std::string_view bytes) const {
    while (!bytes.empty())
        bytes.remove_prefix(
            checked(TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size())), "write", name_));
}

void File::rewind() const {
    checked(lseek(descriptor_, 0, SEEK_SET), "rewind", name_);
}

MappedFile::MappedFile(const File& file) {
    if (size_t size = file.size(); size != 0) {
        void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
        checked(start == MAP_FAILED ? -1 : 0, "map", file.name());
        bytes_ = {static_cast<const char*>(start), size};
    }
}

MappedFile::~MappedFile() {
    if (!bytes_.empty())
        munmap(const_cast<char*>(bytes_.begin()), bytes_.size());
}

void replaceFile(const std::filesystem::path& path, std::string_view bytes, unsigned permissions) {
    std::filesystem::path draft =
        path.parent_path() / (std::string(draftPrefix) + std::to_string(std::random_device()()));
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    File file(checked(::open(draft.c_str(), flags, permissions), "create", path), path);
    try {
        file.write(bytes);
        checked(rename(draft.c_str(), path.c_str()), "replace", path);
    } catch (const std::system_error&) {
        unlink(draft.c_str());
        throw;
    }
}

} // namespace heddle
