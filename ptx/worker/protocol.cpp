#include "ptx/worker/protocol.h"

#include "ptx/container/bytes.h"

#include <algorithm>

namespace heddle::ptx {
namespace {

/// Followed by the symbol or the error's reason, and then by the object. Both ends come from one build.
struct ReplyHeader {
    uint64_t textBytes = 0;
    uint64_t objectBytes = 0;
    abi::KernelResources resources;
    bool failed = false;
    Error::Kind errorKind{};
    Position position;
};

std::string encode(ReplyHeader header, std::string_view text, std::string_view object) {
    header.textBytes = text.size();
    header.objectBytes = object.size();
    return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(text).append(object);
}

constexpr std::string_view checkingSuffix = "+checks";

std::string_view kindWord(const abi::Target& target) {
    return target.kind == abi::Target::Kind::Cpu ? abi::cpuFormNames.at(static_cast<size_t>(target.form))
                                                 : "amdgpu";
}

abi::Target targetOf(std::string_view kind, const char* processor) {
    bool checksMemory = kind.ends_with(checkingSuffix);
    kind.remove_suffix(checksMemory ? checkingSuffix.size() : 0);
    const auto* form = std::ranges::find(abi::cpuFormNames, kind);
    if (form == abi::cpuFormNames.end())
        return {abi::Target::Kind::Amdgpu, processor};
    return {abi::Target::Kind::Cpu, processor, static_cast<abi::CpuForm>(form - abi::cpuFormNames.begin()),
            checksMemory};
}

} // namespace

std::vector<std::string> encodeRequest(const Request& request) {
    std::vector<std::string> words{
        std::string(kindWord(request.target)).append(request.target.checksMemory ? checkingSuffix : ""),
        request.target.processor, std::to_string(request.stackBytes)};
    if (request.kernel)
        words.push_back(*request.kernel);
    return words;
}

Request decodeRequest(std::span<char* const> words) {
    if (words.size() != 3 && words.size() != 4)
        throw std::invalid_argument(
            "this program works for Heddle's libraries; use `heddle compile` instead");
    Request request{targetOf(words[0], words[1]), static_cast<uint32_t>(std::stoul(words[2]))};
    if (words.size() == 4)
        request.kernel = words[3];
    return request;
}

std::string encodeReply(const abi::CompiledKernel& kernel) {
    return encode({.resources = kernel.resources}, kernel.symbol, kernel.object);
}

std::string encodeReply(const Error& error) {
    return encode({.failed = true, .errorKind = error.kind(), .position = error.position()}, error.reason(),
                  {});
}

std::optional<abi::CompiledKernel> decodeReply(std::string_view reply) {
    if (reply.size() < sizeof(ReplyHeader))
        return std::nullopt;
    auto header = recordAt<ReplyHeader>(reply, 0);
    reply.remove_prefix(sizeof header);
    if (header.textBytes > reply.size() || header.objectBytes != reply.size() - header.textBytes)
        return std::nullopt;
    std::string text(reply.substr(0, header.textBytes));
    if (header.failed)
        throw Error(header.errorKind, text, header.position);
    return abi::CompiledKernel{text, std::string(reply.substr(header.textBytes)), header.resources};
}

std::vector<std::string_view> splitReplies(std::string_view replies) {
    std::vector<std::string_view> complete;
    while (replies.size() >= sizeof(ReplyHeader)) {
        auto header = recordAt<ReplyHeader>(replies, 0);
        uint64_t bytes = sizeof header + header.textBytes + header.objectBytes;
        if (bytes < sizeof header || bytes > replies.size())
            break;
        complete.push_back(replies.substr(0, bytes));
        replies.remove_prefix(bytes);
    }
    return complete;
}

} // namespace heddle::ptx
