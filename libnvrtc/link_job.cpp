#include "libnvrtc/link_job.h"

#include "ptx/container/fatbin.h"
#include "ptx/container/image.h"
#include "ptx/error.h"
#include "support/settings.h"
#include "support/text.h"

#include <elf.h>

#include <algorithm>
#include <system_error>

namespace heddle::shim {
namespace {

/// What an input really is. A "cubin" from a shim is PTX.
std::optional<LinkInput> formOf(std::string_view bytes) {
    if (bytes.starts_with(ELFMAG)) {
        constexpr size_t machine = offsetof(Elf64_Ehdr, e_machine);
        bool cubin = bytes.size() > machine && static_cast<unsigned char>(bytes[machine]) == EM_CUDA;
        return cubin ? LinkInput::Cubin : LinkInput::Object;
    }
    if (bytes.starts_with(ptx::fatbinSignature))
        return LinkInput::Fatbin;
    if (bytes.starts_with("!<arch>") || bytes.starts_with("!<thin>"))
        return LinkInput::Library;
    if (bytes.starts_with("\xed\x43\x4e\x7f") || bytes.starts_with("BC\xc0\xde"))
        return LinkInput::LtoIr;
    if (bytes.find(".version") != std::string_view::npos)
        return LinkInput::Ptx;
    return std::nullopt;
}

bool holdsLtoIr(std::string_view fatbin) {
    return std::ranges::any_of(ptx::readFatbin(fatbin), [](const ptx::FatbinEntry& entry) {
        return entry.kind == ptx::FatbinEntry::Kind::LtoIr;
    });
}

} // namespace

std::string OriginalLinker::symbol(std::string_view name) const {
    return format("__nvJitLink{}_{}_0", name, major_);
}

LinkJob::~LinkJob() {
    if (handle_)
        original_.call("Destroy", &handle_);
}

LinkResult LinkJob::start(std::span<const char* const> options) {
    std::vector<const char*> all(options.begin(), options.end());
    all.reserve(all.size() + 1); // the original refuses a null list, even an empty one
    optimising_ = std::ranges::find(all, std::string_view("-lto")) != all.end();
    if (optimising_ && std::ranges::find(all, std::string_view("-ptx")) == all.end())
        all.push_back("-ptx");
    return original_.call("Create", &handle_, static_cast<uint32_t>(all.size()), all.data());
}

LinkResult LinkJob::add(LinkInput type, std::string_view bytes, const char* name) {
    std::string_view label = name ? name : "an input";
    if (type != LinkInput::Any && (type < LinkInput::Cubin || type > LinkInput::Library))
        return fail(LinkResult::IncorrectInputType,
                    format("{}: Heddle cannot link this type of input", label));
    bool plain = type == LinkInput::Ptx || type == LinkInput::LtoIr;
    std::optional<LinkInput> form = plain ? formOf(bytes).value_or(type) : formOf(bytes);
    if (!form)
        return fail(type == LinkInput::Any ? LinkResult::UnrecognizedInput : LinkResult::IncorrectInputType,
                    format("{}: this is not device code", label));

    try {
        if (form == LinkInput::LtoIr || (optimising_ && form == LinkInput::Fatbin && holdsLtoIr(bytes)))
            return passOn(*form, bytes, name);
        addPtxOf(*form, bytes);
        return LinkResult::Success;
    } catch (const ptx::Error& error) {
        using enum ptx::Error::Kind;
        if (error.kind() == NoPtx && optimising_ && form != LinkInput::Cubin)
            return passOn(*form, bytes, name);
        return fail(error.kind() == NoPtx || error.kind() == InvalidImage ? LinkResult::InvalidInput
                                                                          : LinkResult::PtxCompile,
                    error.in(label));
    }
}

LinkResult LinkJob::addFile(LinkInput type, const char* path) {
    try {
        return add(type, ptx::readImageFile(path), path);
    } catch (const std::runtime_error& error) {
        return fail(LinkResult::InvalidInput, error.what());
    }
}

LinkResult LinkJob::complete() {
    if (linked_)
        return LinkResult::Success;
    if (passedOn_)
        if (LinkResult result = original_.call("Complete", handle_); result != LinkResult::Success)
            return result;
    try {
        if (passedOn_)
            linker_.add(originalText("GetLinkedPtx"));
        linked_ = linker_.link();
        return LinkResult::Success;
    } catch (const ptx::Error& error) {
        return fail(
            LinkResult::Internal,
            format("{}{}", error.reason(),
                   passedOn_ ? " (under Heddle, PTX cannot call a function that only LTO IR defines)" : ""));
    }
}

void LinkJob::addPtxOf(LinkInput form, std::string_view bytes) {
    unsigned capability = settings().computeCapability;
    if (form == LinkInput::Library)
        linker_.addLibrary(ptx::ptxOfArchive(bytes, capability));
    else if (form != LinkInput::Object)
        linker_.add(ptx::extractPtx(bytes, capability));
    else if (std::string text = ptx::ptxOfObject(bytes, capability); !text.empty())
        linker_.add(std::move(text));
}

LinkResult LinkJob::passOn(LinkInput form, std::string_view bytes, const char* name) {
    LinkResult result = original_.call("AddData", handle_, form, bytes.data(), bytes.size(), name);
    passedOn_ |= result == LinkResult::Success;
    return result;
}

std::string LinkJob::originalText(const std::string& getter) const {
    size_t size = 0;
    if (!handle_ || original_.call(getter + "Size", handle_, &size) != LinkResult::Success || size == 0)
        return {};
    std::string text(size, '\0');
    original_.call(getter, handle_, text.data());
    return text.substr(0, text.find('\0'));
}

LinkResult LinkJob::fail(LinkResult result, std::string_view message) {
    errors_ += format("error: {}\n", message);
    return result;
}

} // namespace heddle::shim
