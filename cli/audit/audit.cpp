// The library that `heddle run` names in LD_AUDIT; see rtld-audit(7). The dynamic loader asks it about every
// library before searching, so it wins over an RPATH and over a dlopen by absolute path. It asks again about
// each file that a search tries.
//
// It enters every descendant of the program, so it uses the C library alone.

#include "cli/audit/audit.h"

#include "libnvrtc/protocol.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace heddle::audit {
namespace {

std::string_view root; // ends in a slash
std::string_view kept;

struct Shim {
    std::string_view name;
    char* original = nullptr;
};

Shim shims[] = {{"libnvrtc.so.12"}, {"libnvrtc.so.13"}, {"libnvJitLink.so.12"}, {"libnvJitLink.so.13"}};

Shim* shimNamed(std::string_view name) {
    Shim* found = std::ranges::find(shims, name, &Shim::name);
    return found == std::end(shims) ? nullptr : found;
}

bool isKept(std::string_view library) {
    for (std::string_view rest = kept; !rest.empty();) {
        std::string_view item = before(":", rest);
        if (item == library)
            return true;
        rest.remove_prefix(std::min(rest.size(), item.size() + 1));
    }
    return false;
}

std::string_view fileNameOf(std::string_view path) {
    path.remove_prefix(path.rfind('/') + 1);
    return path;
}

char* replacementFor(std::string_view fileName) {
    // The loader's lock is held from here until it has copied the answer.
    static char path[PATH_MAX];

    do {
        std::snprintf(path, sizeof path, "%.*s%s/%.*s", static_cast<int>(root.size()), root.data(),
                      replacementsFolder, static_cast<int>(fileName.size()), fileName.data());
        if (access(path, F_OK) == 0)
            return path;
    } while (dropMinorVersion(fileName));
    return nullptr;
}

/// A shim is of no use without its original, so it steps in only where the loader is about to open that.
char* shimFor(const char* candidate) {
    char original[PATH_MAX];
    if (!std::strchr(candidate, '/') || std::string_view(candidate).starts_with(shim::bypassPrefix) ||
        !realpath(candidate, original) || shim::isHeddles(original))
        return nullptr;
    char* path = replacementFor(fileNameOf(candidate));
    if (!path) // a name without a version is a link to one with it
        path = replacementFor(fileNameOf(original));
    Shim* shim = path ? shimNamed(fileNameOf(path)) : nullptr;
    if (!shim)
        return nullptr;
    std::free(std::exchange(shim->original, nullptr));
    return asprintf(&shim->original, "%s%s", shim::bypassPrefix, original) < 0 ? nullptr : path;
}

char* redirect(const char* request, unsigned step) {
    if (std::string_view name = request; name.starts_with(shim::originalPrefix)) {
        name.remove_prefix(shim::originalPrefix.size());
        Shim* shim = shimNamed(name);
        return shim ? shim->original : nullptr;
    }
    std::string_view fileName = fileNameOf(request);
    if (!fileName.starts_with("lib") || isKept(stem(fileName)))
        return nullptr;
    if (isShim(fileName))
        return shimFor(request);
    return step == LA_SER_ORIG ? replacementFor(fileName) : nullptr;
}

bool start() {
    Dl_info self;
    dladdr(&root, &self);
    root = self.dli_fname;
    if (!root.ends_with(libraryPath))
        return false;
    root.remove_suffix(libraryPath.size());
    // A copy, because programs that set their process title overwrite the environment.
    if (const char* list = std::getenv(keepVariable))
        kept = strdup(list);
    return true;
}

} // namespace
} // namespace heddle::audit

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones
extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) {
    return heddle::audit::start() ? std::min<unsigned>(version, LAV_CURRENT) : 0;
}

extern "C" [[gnu::visibility("default")]] char* la_objsearch(const char* name, uintptr_t*, unsigned step) {
    char* replacement = heddle::audit::redirect(name, step);
    return replacement ? replacement : const_cast<char*>(name);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
