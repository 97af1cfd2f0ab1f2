// How the compile worker is asked and how it answers:
//
//     heddle-compiler amdgpu|CPU_FORM[+checks] PROCESSOR STACK_BYTES [KERNEL] < PTX > REPLY
//     heddle-compiler check < PTX > REPLIES
//
// Without a kernel it compiles them all. `check` only lowers them, and gives a reply for each. Both use all
// cores, and write a progressMark to stderr as each kernel is done.
//
// The exit status means nothing, since a host program that reaps its own children may take it; a worker that
// crashed is known by its missing reply.
#pragma once

#include "ptx/abi/compiled_kernel.h"
#include "ptx/error.h"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace heddle::ptx {

inline constexpr std::string_view checkWord = "check";
inline constexpr std::string_view progressMark = ".";

struct Request {
    abi::Target target;
    uint32_t stackBytes = 0; ///< for each thread's recursive calls
    std::optional<std::string> kernel;
};

std::vector<std::string> encodeRequest(const Request& request);
/// Throws std::logic_error if the words are not a request.
Request decodeRequest(std::span<char* const> words);

std::string encodeReply(const abi::CompiledKernel& kernel);
std::string encodeReply(const Error& error);

/// Throws the Error that the reply holds. None if the reply is incomplete.
std::optional<abi::CompiledKernel> decodeReply(std::string_view reply);
/// Those that are complete, of several in a row.
std::vector<std::string_view> splitReplies(std::string_view replies);

} // namespace heddle::ptx
