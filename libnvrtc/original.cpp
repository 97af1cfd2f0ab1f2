#include "libnvrtc/original.h"

#include "libnvrtc/protocol.h"
#include "support/loader_cache.h"
#include "support/log.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <vector>

namespace heddle::shim {
namespace {

namespace fs = std::filesystem;

/// The program comes first, with an empty name.
std::vector<std::string> loadedObjects() {
    std::vector<std::string> names;
    dl_iterate_phdr(
        [](dl_phdr_info* object, size_t, void* list) {
            static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
            return 0;
        },
        &names);
    return names;
}

/// Where the loader searches on behalf of an object: RPATH, LD_LIBRARY_PATH, RUNPATH and the system's
/// folders.
std::vector<fs::path> searchPathOf(const std::string& name) {
    void* object = dlopen(name.empty() ? nullptr : name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!object)
        return {};
    Dl_serinfo sizes{};
    dlinfo(object, RTLD_DI_SERINFOSIZE, &sizes);
    std::vector<Dl_serinfo> room((sizes.dls_size / sizeof sizes) + 1, sizes);
    dlinfo(object, RTLD_DI_SERINFO, room.data());
    dlclose(object);

    std::vector<fs::path> folders;
    for (const Dl_serpath& folder : std::span(&room.front().dls_serpath[0], sizes.dls_cnt))
        folders.emplace_back(folder.dls_name);
    return folders;
}

/// Every file that a search for the name might have found, had the shim not come first.
std::vector<fs::path> candidatesFor(const std::string& soname) {
    std::vector<fs::path> candidates;
    for (const std::string& object : loadedObjects())
        for (const fs::path& folder : searchPathOf(object))
            candidates.push_back(folder / soname);
    std::ranges::copy(listedByLdconfig(soname), std::back_inserter(candidates));
    return candidates;
}

void* load(const std::string& soname) {
    if (void* library = dlopen(format("{}{}", originalPrefix, soname).c_str(), RTLD_LAZY))
        return library;

    // The program found the shim by itself, without `heddle run`.
    std::string problem = "it is nowhere on the library path";
    for (const fs::path& candidate : candidatesFor(soname)) {
        std::error_code absent;
        std::string path = fs::canonical(candidate, absent);
        if (absent || isHeddles(path))
            continue;
        if (void* library = dlopen(format("{}{}", bypassPrefix, path).c_str(), RTLD_LAZY))
            return library;
        problem = dlerror();
    }
    log::report("Heddle's {} needs NVIDIA's library of that name, but {}", soname, problem);
    return nullptr;
}

} // namespace

Original::Original(std::string soname) : soname_(std::move(soname)), library_(load(soname_)) {}

void* Original::find(const char* name) const {
    if (!library_)
        return nullptr;
    void* function = dlsym(library_, name);
    if (!function)
        log::once(format("this version of NVIDIA's {} has no {}", soname_, name));
    return function;
}

} // namespace heddle::shim
