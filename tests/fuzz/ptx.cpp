// All that reads PTX in the user's process: loading a module, and linking.
#include "ptx/linker.h"
#include "ptx/module.h"
#include "tests/fuzz/target.h"

#include <cassert>

using namespace heddle;

namespace {

/// What a loader relies on when it fills the variables.
void checkVariables(const ptx::Module& module) {
    for (const ptx::Variable& variable : module.variables()) {
        assert(variable.initialBytes.size() <= variable.size);
        for (const ptx::Variable::Relocation& relocation : variable.relocations) {
            assert(relocation.variable < module.variables().size());
            assert(relocation.offset + (relocation.byte ? 1 : 8) <= variable.initialBytes.size());
        }
    }
}

} // namespace

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    std::string text(data, size);
    fuzz::accepts([&] {
        checkVariables(ptx::Module(text));
        ptx::Linker linker;
        linker.add(text);
        linker.link();
    });
    return 0;
}
