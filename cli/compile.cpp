#include "ptx/compile.h"

#include "cli/commands.h"
#include "cli/target.h"
#include "ptx/container/image.h"
#include "ptx/error.h"
#include "support/file.h"
#include "support/settings.h"
#include "support/text.h"

#include <cstdio>

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

void writeOutput(const fs::path& output, std::string_view object) {
    if (fs::is_other(output) || (fs::is_symlink(output) && !fs::exists(output))) // nothing to lose there
        File::create(output).write(object);
    else
        replaceFile(fs::weakly_canonical(output), object);
}

} // namespace

int compile(const fs::path& input, const std::string& target, const fs::path& output) {
    abi::Target chosen = targetNamed(target);
    try {
        std::string image = ptx::readImageFile(input);
        if (fs::is_regular_file(output) && fs::equivalent(input, output))
            throw std::runtime_error(format("the output {} would overwrite the input", output.string()));
        ptx::Module module(ptx::extractPtx(image, settings().computeCapability));
        writeOutput(output, ptx::compileModule(module, chosen));
        return EXIT_SUCCESS;
    } catch (const ptx::Error& error) {
        std::fprintf(stderr, "%s\n", printable(error.in(input.native())).c_str());
        return EXIT_FAILURE;
    }
}

} // namespace heddle::cli
