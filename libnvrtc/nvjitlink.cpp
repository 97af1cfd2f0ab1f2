// nvJitLink, except that the linked "cubin" is PTX, which every call that loads code takes.

#include "libnvrtc/link_job.h"
#include "support/forever.h"
#include "support/log.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

namespace heddle::shim {
namespace {

using enum LinkResult;

const OriginalLinker& original() {
    static Forever<OriginalLinker> linker(HEDDLE_CUDA_MAJOR);
    return *linker;
}

/// Runs an export's body, unless one of the pointers that it needs is null.
LinkResult entry(std::initializer_list<const void*> needed, auto body) noexcept {
    try {
        LinkResult result = std::ranges::count(needed, nullptr) != 0 ? NullInput : body();
        bool newIn13 = result == NullInput || result == IncorrectInputType;
        return newIn13 && HEDDLE_CUDA_MAJOR == 12 ? InvalidInput : result;
    } catch (const std::exception& error) {
        log::report("nvJitLink: {}", error.what());
        return Internal;
    }
}

using Text = std::optional<std::string>;

Text errorLog(const LinkJob& job) {
    return job.errorLog();
}

Text infoLog(const LinkJob& job) {
    return job.infoLog();
}

/// A size counts the final NUL, but an empty text has not even that.
LinkResult getSize(auto text, const LinkJob* job, size_t* size) {
    return entry({job, size}, [&] {
        const Text& value = std::invoke(text, *job);
        if (!value)
            return Internal;
        *size = value->empty() ? 0 : value->size() + 1;
        return Success;
    });
}

LinkResult get(auto text, const LinkJob* job, void* destination) {
    return entry({job}, [&] {
        const Text& value = std::invoke(text, *job);
        if (!value)
            return Internal;
        if (value->empty())
            return Success;
        if (!destination)
            return NullInput;
        std::memcpy(destination, value->c_str(), value->size() + 1);
        return Success;
    });
}

} // namespace

HEDDLE_EXPORT LinkResult nvJitLinkCreate(LinkJob** job, uint32_t count, const char* const* options) {
    return entry({job}, [&] {
        if (count != 0 && (!options || std::ranges::count(options, options + count, nullptr) != 0))
            return NullInput;
        *job = new LinkJob(original());
        return (*job)->start({options, count});
    });
}

HEDDLE_EXPORT LinkResult nvJitLinkDestroy(LinkJob** job) {
    return entry({job, job ? *job : nullptr}, [&] {
        delete std::exchange(*job, nullptr);
        return Success;
    });
}

HEDDLE_EXPORT LinkResult nvJitLinkAddData(LinkJob* job, LinkInput type, const char* data, size_t size,
                                          const char* name) {
    return entry({job, data}, [&] { return size == 0 ? InvalidInput : job->add(type, {data, size}, name); });
}

HEDDLE_EXPORT LinkResult nvJitLinkAddFile(LinkJob* job, LinkInput type, const char* path) {
    return entry({job, path}, [&] { return job->addFile(type, path); });
}

HEDDLE_EXPORT LinkResult nvJitLinkComplete(LinkJob* job) {
    return entry({job}, [&] { return job->complete(); });
}

#define GETTERS(name, text)                                                                                  \
    HEDDLE_EXPORT LinkResult name##Size(LinkJob* job, size_t* size) {                                        \
        return getSize(text, job, size);                                                                     \
    }                                                                                                        \
    HEDDLE_EXPORT LinkResult name(LinkJob* job, void* destination) {                                         \
        return get(text, job, destination);                                                                  \
    }

GETTERS(nvJitLinkGetLinkedCubin, &LinkJob::linked)
GETTERS(nvJitLinkGetLinkedPtx, &LinkJob::linked)
GETTERS(nvJitLinkGetErrorLog, errorLog)
GETTERS(nvJitLinkGetInfoLog, infoLog)

HEDDLE_EXPORT LinkResult nvJitLinkGetLinkedLTOIRSize(LinkJob* job, size_t* size) {
    return entry({job}, [&] {
        return original().library().call("nvJitLinkGetLinkedLTOIRSize", Internal, job->originalHandle(),
                                         size);
    });
}

HEDDLE_EXPORT LinkResult nvJitLinkGetLinkedLTOIR(LinkJob* job, void* destination) {
    return entry({job}, [&] {
        return original().library().call("nvJitLinkGetLinkedLTOIR", Internal, job->originalHandle(),
                                         destination);
    });
}

HEDDLE_FORWARD(original().library(), Internal, nvJitLinkVersion)
// NOLINTNEXTLINE(bugprone-reserved-identifier): NVIDIA's name
HEDDLE_FORWARD(original().library(), Internal, __nvJitLinkAPI)

} // namespace heddle::shim
