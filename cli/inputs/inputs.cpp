#include "cli/inputs/inputs.h"

#include "cli/audit/audit.h"
#include "cli/inputs/libraries.h"
#include "ptx/container/binary.h"
#include "ptx/container/fatbin.h"

#include <ar.h>

#include <algorithm>
#include <map>
#include <set>

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

bool isDeviceCode(const fs::path& path, std::string_view start) {
    if (start.starts_with(ELFMAG))
        return start.size() >= sizeof(Elf64_Ehdr) && ptx::recordAt<Elf64_Ehdr>(start, 0).e_machine == EM_CUDA;
    return start.starts_with(ptx::fatbinSignature) || path.extension() == ".ptx";
}

bool mayBePtx(std::string_view bytes) {
    std::string_view start = bytes.substr(0, 1 << 16);
    return start.find(".target", start.find(".version")) < start.find('\0');
}

void read(Input& input) try {
    if (fs::is_other(input.path))
        throw std::runtime_error("this is not a regular file");
    std::string_view bytes = input.contents.emplace(File::open(input.path)).bytes();
    if (isHostBinary(bytes)) {
        ptx::Elf binary(bytes);
        if (binary.sections().empty())
            throw std::runtime_error("its table of sections was stripped, so its parts cannot be found");
        input.dynamic = Dynamic(binary);
        input.images = ptx::imagesOf(binary);
        input.hasStaticRuntime =
            binary.find(ptx::wrapperSection) &&
            std::ranges::count(input.dynamic.imports, "__cudaRegisterFatBinary", &Dynamic::Import::name) == 0;
    } else if (isDeviceCode(input.path, bytes) || mayBePtx(bytes)) {
        input.images.emplace_back(bytes);
    } else if (bytes.starts_with(ELFMAG) || bytes.starts_with(ARMAG)) {
        throw std::runtime_error("this is not a linked program or shared library for x86-64");
    } else {
        throw std::runtime_error("this is not a program, a shared library, PTX, a fatbin or a cubin");
    }
} catch (const std::runtime_error& error) {
    input.error = error.what();
}

class Gatherer {
public:
    std::deque<Input> gather(const std::vector<fs::path>& paths) && {
        // Files come before folders and libraries, so that one that is named counts as such.
        std::vector<fs::path> folders;
        for (const fs::path& path : paths) {
            if (std::error_code error; fs::is_directory(path, error))
                folders.push_back(path);
            else
                add({.path = path, .isNamed = true});
        }
        for (const fs::path& folder : folders)
            addBelow(folder);
        // A library may rely on the search path of a program that loads it.
        for (size_t roots = inputs_.size(); bool programs : {true, false})
            for (size_t root = 0; root < roots; ++root)
                if (inputs_[root].dynamic.isProgram == programs)
                    addLibraries(inputs_[root]);
        return std::move(inputs_);
    }

private:
    /// Gives the earlier one if the file has come before.
    Input& add(Input fresh) {
        std::error_code error;
        fs::path real = fs::canonical(fresh.path, error);
        Input*& seen = seen_[error ? fresh.path : real];
        if (seen)
            return *seen;
        Input& input = *(seen = &inputs_.emplace_back(std::move(fresh)));
        input.wantsKernels = input.isNamed || !isNvidias(input.path.filename().native());
        read(input);
        return input;
    }

    void addBelow(const fs::path& folder) try {
        std::set<fs::directory_entry> entries(fs::directory_iterator(folder), {});
        for (const fs::directory_entry& entry : entries) {
            if (std::error_code error; entry.is_directory(error) && !entry.is_symlink())
                addBelow(entry);
            else if (entry.is_regular_file(error) && matters(entry))
                add({.path = entry});
        }
    } catch (const fs::filesystem_error& error) {
        inputs_.push_back({.path = folder, .error = "cannot list this folder: " + error.code().message()});
    }

    static bool matters(const fs::path& file) try {
        std::string start = File::open(file).read(sizeof(Elf64_Ehdr));
        return isHostBinary(start) ? replacementFor(file.filename().native()).empty()
                                   : isDeviceCode(file, start);
    } catch (const std::system_error&) {
        return true; // reading it will say what is wrong
    }

    /// Breadth first, as the loader goes, which gives each name the file that it found for it first.
    void addLibraries(Input& root) {
        std::map<std::string_view, fs::path> loaded;
        for (std::deque<std::pair<Input*, SearchPath>> pending{{&root, {}}}; !pending.empty();
             pending.pop_front()) {
            auto& [user, outer] = pending.front();
            const Dynamic& dynamic = user->dynamic;
            if (dynamic.needed.empty() || !user->libraries.empty())
                continue;
            user->isLoadedByProgram = root.dynamic.isProgram;
            // The kernel resolves links to a program, and the loader none to a library.
            SearchPath search(outer, dynamic.isProgram ? fs::canonical(user->path) : user->path,
                              dynamic.rpath, dynamic.runpath);
            for (std::string_view name : dynamic.needed) {
                std::string fileName = fs::path(name).filename();
                bool lacksOriginal = audit::isShim(fileName) && search.find(name).empty();
                if (fs::path ours = replacementFor(fileName); !ours.empty() && !lacksOriginal) {
                    user->libraries.push_back({fileName, NeededLibrary::Kind::Replaced, ours});
                    continue;
                }
                fs::path& path = loaded[name];
                if (path.empty())
                    path = search.find(name);
                auto kind = isNvidias(fileName) ? NeededLibrary::Kind::Nvidias : NeededLibrary::Kind::Other;
                user->libraries.push_back({fileName, kind, path});
                if (!path.empty())
                    pending.emplace_back(&add({.path = path, .neededBy = user->path}), search);
            }
        }
    }

    std::deque<Input> inputs_;
    std::map<fs::path, Input*> seen_;
};

} // namespace

std::deque<Input> gatherInputs(const std::vector<fs::path>& paths) {
    return Gatherer().gather(paths);
}

} // namespace heddle::cli
