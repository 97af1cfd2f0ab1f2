// The library that `heddle run` names in LD_AUDIT; see rtld-audit(7). The dynamic loader asks it about every
// library before searching, so it wins over an RPATH and over a dlopen by absolute path.
//
// It enters every descendant of the program, so it uses the C library alone.

#include "cli/audit/audit.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace heddle::audit {
namespace {

std::string_view root; // ends in a slash
std::string_view kept;

bool isKept(std::string_view library) {
    for (std::string_view rest = kept; !rest.empty();) {
        std::string_view item = before(":", rest);
        if (item == library)
            return true;
        rest.remove_prefix(std::min(rest.size(), item.size() + 1));
    }
    return false;
}

char* replacementFor(std::string_view request) {
    // The loader's lock is held from here until it has copied the answer.
    static char path[PATH_MAX];

    std::string_view fileName = request;
    fileName.remove_prefix(request.rfind('/') + 1);
    if (!fileName.starts_with("lib") || isKept(stem(fileName)))
        return nullptr;
    do {
        std::snprintf(path, sizeof path, "%.*s%s/%.*s", static_cast<int>(root.size()), root.data(),
                      replacementsFolder, static_cast<int>(fileName.size()), fileName.data());
        if (access(path, F_OK) == 0)
            return path;
    } while (dropMinorVersion(fileName));
    return nullptr;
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
    char* replacement = step == LA_SER_ORIG ? heddle::audit::replacementFor(name) : nullptr;
    return replacement ? replacement : const_cast<char*>(name);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
