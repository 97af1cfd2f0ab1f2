// Cubins, host objects, archives, programs and shared libraries.
#include "cli/inputs/dynamic.h"
#include "ptx/container/binary.h"
#include "tests/fuzz/target.h"

using namespace heddle;

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    std::string_view bytes(data, size);
    if (fuzz::accepts([&] { ptx::ptxOfArchive(bytes, 86); }) || !fuzz::accepts([&] { ptx::Elf{bytes}; }))
        return 0;
    fuzz::accepts([&] { ptx::extractPtx(bytes, 86); });
    fuzz::accepts([&] { ptx::kernelsInMachineCode(bytes); });
    fuzz::accepts([&] { ptx::ptxOfObject(bytes, 86); });
    fuzz::accepts([&] { ptx::imagesOf(ptx::Elf(bytes)); });
    fuzz::accepts([&] { cli::Dynamic{ptx::Elf(bytes)}; });
    return 0;
}
