// The subcommands of `heddle`. Each returns the exit status, or throws an error to show to the user.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace heddle::cli {

struct RunOptions {
    std::vector<std::string> keep;
    std::optional<std::string> trace;
    bool checksMemory = false;
};

/// Unless it traces or checks, this becomes the program. `command` ends in a null pointer.
int run(const RunOptions& options, char* const* command);

int info(bool selfTest);

int compile(const std::filesystem::path& input, const std::string& target,
            const std::filesystem::path& output);

/// `root` is the tree whose loader is configured: `/`, or an image of a system.
int enableSystemWide(const std::filesystem::path& root);
int disableSystemWide(const std::filesystem::path& root);
int showSystemWide(const std::filesystem::path& root);

int check(const std::vector<std::filesystem::path>& paths, bool asJson);

struct PrecompileOptions {
    std::vector<std::filesystem::path> paths;
    std::vector<std::string> targets;
    std::optional<unsigned> jobs;
};

int precompile(const PrecompileOptions& options);

int showCache();
int clearCache();

} // namespace heddle::cli
