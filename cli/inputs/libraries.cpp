#include "cli/inputs/libraries.h"

#include "cli/audit/audit.h"
#include "ptx/container/bytes.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/loader_cache.h"
#include "support/split.h"

#include <elf.h>

#include <algorithm>

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;
using ptx::recordAt;

void appendFolders(std::vector<fs::path>& folders, std::string_view list, const fs::path& origin) {
    for (std::string_view item : split(list, ":")) {
        std::string folder(item);
        for (std::string_view token : {"$ORIGIN", "${ORIGIN}"})
            if (folder.starts_with(token))
                folder.replace(0, token.size(), origin.native());
        folders.emplace_back(folder);
    }
}

bool isLoadable(const fs::path& file) try {
    return fs::is_regular_file(file) && isHostBinary(File::open(file).read(sizeof(Elf64_Ehdr)));
} catch (const std::system_error&) {
    return false;
}

} // namespace

bool isNvidias(std::string_view fileName) {
    static constexpr std::string_view families[] = {
        "libcublas", "libcuda.",   "libcudart",   "libcudnn",      "libcudss",    "libcufft",  "libcufile",
        "libcupti",  "libcurand",  "libcusolver", "libcusparse",   "libcutensor", "libnccl",   "libnpp",
        "libnvblas", "libnvcuvid", "libnvfatbin", "libnvidia-",    "libnvinfer",  "libnvjpeg", "libnvJitLink",
        "libnvrtc",  "libnvshmem", "libnvtx3",    "libnvToolsExt", "libnvvm"};
    return std::ranges::any_of(families, [&](auto family) { return fileName.starts_with(family); });
}

fs::path replacementFor(std::string_view fileName) {
    if (!fileName.starts_with("lib"))
        return {};
    do {
        fs::path path = installationRoot() / audit::replacementsFolder / fileName;
        if (std::error_code error; fs::exists(path, error))
            return path;
    } while (audit::dropMinorVersion(fileName));
    return {};
}

bool isHostBinary(std::string_view start) {
    if (!start.starts_with(ELFMAG) || start.size() < sizeof(Elf64_Ehdr))
        return false;
    auto header = recordAt<Elf64_Ehdr>(start, 0);
    return header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_X86_64 &&
           (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

SearchPath::SearchPath(const SearchPath& outer, const fs::path& file, std::optional<std::string_view> rpath,
                       std::optional<std::string_view> runpath) {
    fs::path origin = fs::absolute(file).parent_path();
    if (!runpath)
        appendFolders(inherited_, rpath.value_or(""), origin);
    inherited_.insert(inherited_.end(), outer.inherited_.begin(), outer.inherited_.end());
    if (!runpath)
        folders_ = inherited_;
    if (const char* list = std::getenv("LD_LIBRARY_PATH"))
        appendFolders(folders_, list, origin);
    appendFolders(folders_, runpath.value_or(""), origin);
}

fs::path SearchPath::find(std::string_view name) const {
    if (name.find('/') != std::string_view::npos)
        return isLoadable(name) ? name : "";

    std::vector<fs::path> candidates;
    candidates.reserve(folders_.size());
    for (const fs::path& folder : folders_)
        candidates.push_back(folder / name);
    std::ranges::copy(listedByLdconfig(name), std::back_inserter(candidates));
    for (fs::path folder :
         {"/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib"})
        candidates.push_back(folder / name);
    auto found = std::ranges::find_if(candidates, isLoadable);
    return found == candidates.end() ? "" : *found;
}

} // namespace heddle::cli
