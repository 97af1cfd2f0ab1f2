// usage: compile_sample LIBRARY TARGET COUNT
//
// Checks every PTX module of a library, and compiles a sample of its kernels, which is the same on each run.

#include "device/discovery.h"
#include "ptx/compile.h"
#include "ptx/container/image.h"
#include "ptx/syntax/units.h"
#include "support/file.h"
#include "support/text.h"

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <random>
#include <stdexcept>

namespace heddle {
namespace {

struct Choice {
    const ptx::Module* module;
    const ptx::Kernel* kernel;
};

std::deque<ptx::Module> modulesOf(const char* library) {
    std::string text = ptx::ptxOfObject(File::open(library).read(), 86);
    std::deque<ptx::Module> modules;
    for (std::string_view unit : ptx::unitsOf(text))
        modules.emplace_back(std::string(unit));
    return modules;
}

/// std::sample may choose differently in another standard library.
std::vector<Choice> sample(std::vector<Choice> all, size_t count) {
    if (all.size() < count)
        throw std::runtime_error("the library has too few kernels");
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the sample must not change
    for (size_t i = 0; i < count; ++i)
        std::swap(all[i], all[i + random() % (all.size() - i)]);
    all.resize(count);
    return all;
}

bool compiles(const Choice& choice, const abi::Target& target) {
    std::string name = demangle(choice.kernel->name);
    name = name.substr(0, name.rfind('('));
    try {
        size_t bytes = ptx::compileKernel(*choice.module, *choice.kernel, target).object.size();
        std::printf("%8zu bytes  %s\n", bytes, name.c_str());
        return bytes != 0;
    } catch (const std::exception& error) {
        std::printf("FAILED  %s: %s\n", name.c_str(), error.what());
        return false;
    }
}

bool run(const char* library, const std::string& processor, size_t count) {
    std::deque<ptx::Module> modules = modulesOf(library);
    std::vector<Choice> kernels;
    for (const ptx::Module& module : modules)
        for (const ptx::Kernel& kernel : module.kernels())
            kernels.push_back({&module, &kernel});
    std::printf("%zu modules with %zu kernels\n", modules.size(), kernels.size());

    abi::Target target =
        processor == "cpu" ? device::hostTarget() : abi::Target{abi::Target::Kind::Amdgpu, processor};
    size_t compiled = 0;
    for (const Choice& choice : sample(kernels, count))
        compiled += compiles(choice, target);
    std::printf("%zu of %zu kernels compile for %s\n", compiled, count, processor.c_str());
    return compiled == count;
}

} // namespace
} // namespace heddle

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        return argc == 4 && heddle::run(argv[1], argv[2], std::stoul(argv[3])) ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const std::exception& error) {
        std::puts(error.what());
        return EXIT_FAILURE;
    }
}
