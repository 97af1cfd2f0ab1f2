#include "cli/commands.h"
#include "support/log.h"
#include "support/settings.h"

#include <CLI/CLI.hpp>

#include <span>

namespace heddle::cli {
namespace {

constexpr int usageError = 2;

/// Where PROGRAM stands in `heddle run [OPTION...] PROGRAM ARGS...`. The parser never sees the words after
/// it, so that none of them can be taken for ours or changed.
size_t programPosition(const CLI::App& run, std::span<char* const> words) {
    size_t position = 2;
    while (position < words.size() && words[position][0] == '-') {
        std::string word = words[position++];
        if (word == "--")
            break;
        const CLI::Option* option = run.get_option_no_throw(word);
        if (option && option->get_items_expected_min() > 0)
            ++position;
    }
    return position;
}

int dispatch(std::span<char* const> words) {
    CLI::App app("Runs unmodified CUDA programs on AMD GPUs, or on the CPU.", "heddle");
    app.set_version_flag("--version", "heddle " HEDDLE_VERSION);
    app.require_subcommand(0, 1);
    app.footer("HEDDLE_DEVICE=auto|hip|cpu chooses the kind of device.");

    RunOptions runOptions;
    CLI::App* runCommand = app.add_subcommand("run", "Run a program on Heddle's libraries");
    runCommand->add_option("--trace", runOptions.trace, "Write a timeline that Perfetto opens")
        ->type_name("FILE");
    runCommand->add_flag("--check-memory", runOptions.checksMemory,
                         "Run on the CPU device, and report kernels' bad accesses and deadlocks");
    runCommand->add_option("--keep", runOptions.keep, "Leave this library as NVIDIA's; may be repeated")
        ->type_name("LIBRARY")
        ->allow_extra_args(false);
    runCommand->add_option("PROGRAM", "The program; its exit status becomes ours")->required();
    runCommand->add_option("ARGS", "Its arguments, passed untouched")->expected(0, -1);

    bool selfTest = false;
    CLI::App* infoCommand = app.add_subcommand("info", "Show the devices and versions");
    infoCommand->add_flag("--self-test", selfTest, "Also run checked kernels, copies and events on each");

    std::string input;
    std::string target;
    std::string output;
    CLI::App* compileCommand = app.add_subcommand("compile", "Compile PTX or a fatbin to an ELF object");
    compileCommand->add_option("FILE", input, "PTX text or a fatbin")->required();
    compileCommand->add_option("--target", target, "This machine's CPU, or an AMD GPU such as gfx1100")
        ->type_name("cpu|gfxNNN")
        ->required();
    compileCommand->add_option("-o,--output", output, "The file to write")->type_name("OUT")->required();

    std::string root = "/";
    CLI::App* systemCommand =
        app.add_subcommand("system", "Make Heddle every program's CUDA driver, or undo that");
    systemCommand->require_subcommand(1);
    auto addSystemVerb = [&](const char* name, const char* description) {
        CLI::App* verb = systemCommand->add_subcommand(name, description);
        verb->add_option("--root", root, "Work on the system image in this folder")
            ->type_name("DIR")
            ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
        return verb;
    };
    CLI::App* enableCommand =
        addSystemVerb("enable", "Add it to ld.so.conf.d, unless NVIDIA's driver is there");
    CLI::App* disableCommand = addSystemVerb("disable", "Take it out again");
    CLI::App* statusCommand = addSystemVerb("status", "Tell whether it is enabled");

    constexpr const char* pathsHelp = "Programs, shared libraries, PTX, fatbins, or folders of them";
    std::vector<std::filesystem::path> checkPaths;
    bool json = false;
    CLI::App* checkCommand =
        app.add_subcommand("check", "Tell whether a program will work, without running it");
    checkCommand->add_option("PATH", checkPaths, pathsHelp)->type_name("")->required();
    checkCommand->add_flag("--json", json, "Write the findings as JSON");

    PrecompileOptions precompileOptions;
    CLI::App* precompileCommand =
        app.add_subcommand("precompile", "Compile a program's kernels into the cache");
    precompileCommand->add_option("PATH", precompileOptions.paths, pathsHelp)->type_name("")->required();
    precompileCommand
        ->add_option("--target", precompileOptions.targets,
                     "Instead of this machine's devices; may be repeated")
        ->type_name("cpu|gfxNNN")
        ->allow_extra_args(false);
    precompileCommand
        ->add_option("-j,--jobs", precompileOptions.jobs, "Kernels at a time; by default, one for each core")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));

    CLI::App* cacheCommand = app.add_subcommand("cache", "Show or clear the cache of compiled kernels");
    cacheCommand->add_subcommand("show", "Show its folder, size and limit (the default)");
    CLI::App* clearCommand = cacheCommand->add_subcommand("clear", "Remove all its entries");

    size_t ownWords = words.size();
    if (ownWords > 1 && words[1] == runCommand->get_name())
        ownWords = std::min(ownWords, programPosition(*runCommand, words) + 1);
    try {
        app.parse(static_cast<int>(ownWords), words.data());
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? EXIT_SUCCESS : usageError;
    }

    settings(); // a mistyped setting is refused here, rather than deep inside a program
    if (*runCommand)
        return run(runOptions, &words[ownWords - 1]);
    if (*infoCommand)
        return info(selfTest);
    if (*compileCommand)
        return compile(input, target, output);
    if (*enableCommand)
        return enableSystemWide(root);
    if (*disableCommand)
        return disableSystemWide(root);
    if (*statusCommand)
        return showSystemWide(root);
    if (*checkCommand)
        return check(checkPaths, json);
    if (*precompileCommand)
        return precompile(precompileOptions);
    if (*cacheCommand)
        return *clearCommand ? clearCache() : showCache();
    std::cerr << app.help();
    return usageError;
}

} // namespace
} // namespace heddle::cli

int main(int argc, char** argv) {
    try {
        int status = heddle::cli::dispatch({argv, static_cast<size_t>(argc)});
        if (std::fflush(stdout) != 0 || std::ferror(stdout))
            throw std::system_error(errno, std::generic_category(), "cannot write the output");
        return status;
    } catch (const std::exception& error) {
        heddle::log::write(error.what());
        return EXIT_FAILURE;
    }
}
