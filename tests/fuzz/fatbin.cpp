#include "ptx/container/fatbin.h"

#include "ptx/container/binary.h"
#include "tests/fuzz/target.h"

using namespace heddle;

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    std::string_view bytes(data, size);
    fuzz::accepts([&] {
        for (const ptx::FatbinEntry& entry : ptx::readFatbin(ptx::fatbinAtStart(bytes)))
            entry.contents();
    });
    fuzz::accepts([&] { ptx::extractPtx(bytes, 86); });
    fuzz::accepts([&] { ptx::kernelsInMachineCode(bytes); });
    return 0;
}
