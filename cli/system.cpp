// Makes Heddle the system's driver, by naming a folder to ldconfig(8).

#include "cli/commands.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/process.h"
#include "support/text.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

/// Links to the driver's own libraries. The others in lib/heddle would hide a toolkit's from every program.
constexpr const char* driverFolder = "lib/heddle-driver";

/// It sorts after the distribution's files, so that a driver installed later in their folders comes first.
constexpr const char* entryFile = "/etc/ld.so.conf.d/zz-heddle.conf";

/// The loader's configuration in a tree of files. Paths are given as programs inside the tree see them.
class System {
public:
    explicit System(const fs::path& root) : root_(fs::canonical(root)) {}

    /// This installation's folder of driver libraries.
    fs::path ownFolder() const {
        fs::path inside = (installationRoot() / driverFolder).lexically_relative(root_);
        if (*inside.begin() == "..")
            throw std::runtime_error(
                format("this Heddle, in {}, is not inside {}", installationRoot().string(), root_.string()));
        return "/" / inside;
    }

    /// The folder that our entry names, whichever installation made it. Empty if there is no entry.
    fs::path entry() const {
        std::string line;
        std::getline(std::ifstream(outside(entryFile)), line);
        return line;
    }

    /// Changes or removes the entry, and brings the loader's cache into line. A failure changes neither.
    void setEntry(const fs::path& folder) const {
        fs::path before = entry();
        writeEntry(folder);
        try {
            if (!folder.empty() && std::ranges::count(searchedFolders(), folder) == 0)
                throw std::runtime_error(
                    format("ldconfig does not take {} from {}. Does /etc/ld.so.conf include that file?",
                           folder.string(), entryFile));
            ldconfig({});
        } catch (const std::exception&) {
            writeEntry(before);
            throw;
        }
    }

    /// A file that shows another driver to be installed, or else an empty path.
    fs::path otherDriver() const {
        std::vector<fs::path> signs;
        for (const fs::path& folder : searchedFolders())
            if (folder != entry())
                signs.insert(signs.end(), {folder / "libcuda.so.1", folder / "libnvidia-ml.so.1"});
        signs.emplace_back("/proc/driver/nvidia/version");
        // An absolute link would lead out of the tree, so none is followed.
        auto found = std::ranges::find_if(
            signs, [&](const fs::path& sign) { return fs::exists(fs::symlink_status(outside(sign))); });
        return found == signs.end() ? fs::path() : *found;
    }

private:
    fs::path outside(const fs::path& path) const { return root_ / path.relative_path(); }

    void writeEntry(const fs::path& folder) const {
        if (folder.empty())
            fs::remove(outside(entryFile));
        else
            replaceFile(outside(entryFile), folder.string() + '\n');
    }

    /// It leaves other libraries' links as they are.
    std::string ldconfig(std::vector<std::string> words) const {
        words.insert(words.begin(), {"/sbin/ldconfig", "-r", root_, "-X"});
        FinishedProcess process = runProcess(std::move(words), {});
        if (process.status != 0)
            throw std::runtime_error("ldconfig failed: " + process.lastError());
        return process.output;
    }

    /// Asked of the configuration, because the cache may be older than a driver.
    std::vector<fs::path> searchedFolders() const {
        std::istringstream lines(ldconfig({"-N", "--verbose"}));
        std::vector<fs::path> folders;
        for (std::string line; std::getline(lines, line);)
            if (line.starts_with('/'))
                folders.emplace_back(line.substr(0, line.find(':')));
        return folders;
    }

    fs::path root_;
};

void say(const std::string& sentence) {
    std::puts(printable(sentence).c_str());
}

void sayEnabled(const fs::path& folder) {
    say(format("Heddle is the system's CUDA driver: {} names {}.", entryFile, folder.string()));
}

void sayDisabled() {
    say("Heddle is not the system's CUDA driver.");
}

} // namespace

int enableSystemWide(const fs::path& root) {
    System system(root);
    fs::path folder = system.ownFolder();
    if (folder.native().find_first_of("#=:\n") != std::string::npos)
        throw std::runtime_error(
            format("ld.so.conf cannot name {}: move Heddle to a path without #, =, : or a new line",
                   folder.string()));
    if (fs::path sign = system.otherDriver(); !sign.empty())
        throw std::runtime_error(
            format("NVIDIA's driver, or another, is installed ({}), so nothing was changed. "
                   "`heddle run` works beside it",
                   sign.string()));
    umask(022); // every user may ask for the status
    system.setEntry(folder);
    sayEnabled(folder);
    return EXIT_SUCCESS;
}

int disableSystemWide(const fs::path& root) {
    System system(root);
    if (!system.entry().empty())
        system.setEntry({});
    sayDisabled();
    return EXIT_SUCCESS;
}

int showSystemWide(const fs::path& root) {
    System system(root);
    fs::path entry = system.entry();
    if (entry.empty()) {
        sayDisabled();
        return EXIT_FAILURE;
    }
    if (entry != system.ownFolder()) {
        say(format("{} names another Heddle: {}.", entryFile, entry.string()));
        return EXIT_FAILURE;
    }
    sayEnabled(entry);
    if (fs::path sign = system.otherDriver(); !sign.empty())
        say(format("Another driver has been installed since ({}). Run `heddle system disable`.",
                   sign.string()));
    return EXIT_SUCCESS;
}

} // namespace heddle::cli
