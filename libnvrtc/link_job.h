#pragma once

#include "libnvrtc/original.h"
#include "ptx/linker.h"

#include <optional>
#include <span>

namespace heddle::shim {

/// nvJitLinkResult
enum class LinkResult : int {
    Success = 0,
    InvalidInput = 3,
    PtxCompile = 4,
    Internal = 6,
    UnrecognizedInput = 8,
    NullInput = 10,
    IncorrectInputType = 12,
};

/// nvJitLinkInputType
enum class LinkInput : int { Cubin = 1, Ptx = 2, LtoIr = 3, Fatbin = 4, Object = 5, Library = 6, Any = 10 };

/// NVIDIA's nvJitLink.
class OriginalLinker {
public:
    explicit OriginalLinker(unsigned major)
        : major_(major), library_("libnvJitLink.so." + std::to_string(major)) {}

    const Original& library() const { return library_; }

    /// `Create` calls nvJitLinkCreate, by the one name that every minor version has for it.
    template <class... Arguments>
    LinkResult call(std::string_view name, Arguments... arguments) const {
        return library_.call(symbol(name).c_str(), LinkResult::Internal, arguments...);
    }

private:
    std::string symbol(std::string_view name) const;

    unsigned major_;
    Original library_;
};

/// What an nvJitLinkHandle points to. NVIDIA's linker makes PTX only out of LTO IR, so it gets just those
/// inputs, and its result is linked with the others as cuLinkComplete would.
class LinkJob {
public:
    explicit LinkJob(const OriginalLinker& original) : original_(original) {}
    LinkJob(const LinkJob&) = delete;
    LinkJob& operator=(const LinkJob&) = delete;
    ~LinkJob();

    /// The original checks the options. The logs can be read even after a failure.
    LinkResult start(std::span<const char* const> options);
    LinkResult add(LinkInput type, std::string_view bytes, const char* name);
    LinkResult addFile(LinkInput type, const char* path);
    LinkResult complete();

    /// The PTX, once the job is complete.
    const std::optional<std::string>& linked() const { return linked_; }
    std::string errorLog() const { return originalText("GetErrorLog") + errors_; }
    std::string infoLog() const { return originalText("GetInfoLog"); }
    void* originalHandle() const { return handle_; }

private:
    void addPtxOf(LinkInput form, std::string_view bytes);
    LinkResult passOn(LinkInput form, std::string_view bytes, const char* name);
    std::string originalText(const std::string& getter) const;
    LinkResult fail(LinkResult result, std::string_view message);

    const OriginalLinker& original_;
    void* handle_ = nullptr;
    bool optimising_ = false; ///< -lto
    bool passedOn_ = false;
    ptx::Linker linker_;
    std::optional<std::string> linked_;
    std::string errors_;
};

} // namespace heddle::shim
