#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace heddle {

/// An open file descriptor. Failures throw std::system_error, with the file's name in the message.
class File {
public:
    static File open(const std::filesystem::path& path);
    static File create(const std::filesystem::path& path);
    /// An existing file, each write to which goes to its end.
    static File append(const std::filesystem::path& path);
    /// An anonymous file in memory.
    static File inMemory(const char* label);

    /// Takes over an open descriptor.
    File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
    File(File&& other) noexcept
        : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
    File& operator=(File&&) = delete;
    ~File();

    int descriptor() const { return descriptor_; }
    const std::string& name() const { return name_; }
    size_t size() const;
    /// Reads on to the end of the file, or `limit` bytes if they come first.
    std::string read(size_t limit = std::string::npos) const;
    void write(std::string_view bytes) const;
    void rewind() const;

private:
    int descriptor_;
    std::string name_;
};

/// A file's contents, for reading. Only the pages that are touched are read.
class MappedFile {
public:
    explicit MappedFile(const File& file);
    MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
    MappedFile& operator=(MappedFile&&) = delete;
    ~MappedFile();

    std::string_view bytes() const { return bytes_; }

private:
    std::string_view bytes_;
};

/// How the name of the file that replaceFile() is writing begins.
inline constexpr std::string_view draftPrefix = ".draft-";

/// Gives a file new contents in one step: readers see the old or the new, and a failure leaves the old. The
/// umask applies to `permissions`.
void replaceFile(const std::filesystem::path& path, std::string_view bytes, unsigned permissions = 0666);

} // namespace heddle
