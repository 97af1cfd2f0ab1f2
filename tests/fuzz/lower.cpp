// Each kernel of a module that loads must either be refused or become valid LLVM IR.
#include "ptx/ir/builtins.h"
#include "ptx/isa/decoder.h"
#include "ptx/lower/kernel.h"
#include "ptx/syntax/parser.h"
#include "tests/fuzz/target.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include <cstdlib>

using namespace heddle;

namespace {

void lower(const ptx::Outline& outline, const ptx::Function& kernel) {
    llvm::LLVMContext context;
    llvm::Module module("fuzzed", context);
    module.setDataLayout(ptx::threadDataLayout);
    heddle::abi::KernelResources resources;
    ptx::lowerKernel(outline, kernel, module, resources);
    if (llvm::verifyModule(module, &llvm::errs()))
        std::abort();
}

} // namespace

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    bool loads = fuzz::accepts([&] {
        ptx::Outline outline = ptx::parseOutline({data, size});
        ptx::checkInstructions(outline);
        for (const ptx::Function& function : outline.functions)
            if (function.isKernel && !function.body.empty())
                fuzz::accepts([&] { lower(outline, function); });
    });
    return loads ? 0 : -1; // the rest is fuzz_ptx's, and stays out of the corpus
}
