// The compile worker. See protocol.h for how it is run.
#include "ptx/ir/builtins.h"
#include "ptx/layout.h"
#include "ptx/lower/kernel.h"
#include "ptx/passes/flatten.h"
#include "ptx/passes/pipeline.h"
#include "ptx/syntax/parser.h"
#include "ptx/worker/backend.h"
#include "ptx/worker/object.h"
#include "ptx/worker/protocol.h"
#include "support/file.h"
#include "support/parallel.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace heddle::ptx {
namespace {

/// The compiler's stages, in order.
std::string compileToObject(const Outline& outline, const Function& source, Backend& backend,
                            const Request& request, abi::KernelResources& resources) {
    llvm::LLVMContext context;
    llvm::Module module(source.name, context);
    module.setDataLayout(threadDataLayout);

    llvm::Function& kernel = lowerKernel(outline, source, module, resources, request.target.checksMemory);
    backend.provideLibrary(module);
    resources.usesStack |= flatten(kernel, request.stackBytes);
    dumpStage(module, "thread");
    backend.lower(kernel, describeKernel(source), resources);
    dumpStage(module, "target");
    return emitObject(module, backend.machine());
}

std::unique_ptr<Backend> backendFor(const abi::Target& target) {
    return target.kind == abi::Target::Kind::Cpu ? makeCpuBackend(target)
                                                 : makeAmdgpuBackend(target.processor);
}

std::vector<const Function*> kernelsOf(const Outline& outline, const std::optional<std::string>& name = {}) {
    std::vector<const Function*> kernels;
    for (const Function& function : outline.functions)
        if (function.isKernel && !function.body.empty() && (!name || name == function.name))
            kernels.push_back(&function);
    return kernels;
}

void markProgress() {
    fwrite(progressMark.data(), 1, progressMark.size(), stderr);
}

std::vector<std::string> compileAll(const Outline& outline, std::span<const Function* const> kernels,
                                    const Request& request) {
    // Each thread needs a backend of its own, and making one changes LLVM's global tables.
    std::vector<std::unique_ptr<Backend>> backends(std::min<size_t>(usableCores(), kernels.size()));
    std::ranges::generate(backends, [&] { return backendFor(request.target); });
    std::atomic<size_t> taken = 0;

    std::vector<std::string> objects(kernels.size());
    auto compileOne = [&](size_t index) {
        thread_local Backend& backend = *backends[taken++];
        const Function& kernel = *kernels[index];
        try {
            abi::KernelResources resources;
            objects[index] = compileToObject(outline, kernel, backend, request, resources);
        } catch (const Error& error) {
            throw Error(error.kind(), format("{} (in kernel {})", error.reason(), demangle(kernel.name)),
                        error.position().line != 0 ? error.position() : kernel.position);
        }
        markProgress();
    };
    forEachInParallel(kernels.size(), compileOne, backends.size());
    return objects;
}

abi::CompiledKernel compile(const Outline& outline, const Request& request) {
    std::vector<const Function*> kernels = kernelsOf(outline, request.kernel);
    if (kernels.empty())
        throw Error(Error::Kind::Unsupported, "there is no kernel to compile");
    if (!request.kernel)
        return {.object = linkSharedObject(compileAll(outline, kernels, request))};

    abi::CompiledKernel result{.symbol = *request.kernel};
    result.object = linkSharedObject(
        compileToObject(outline, *kernels.front(), *backendFor(request.target), request, result.resources));
    return result;
}

/// Lowering is the stage that refuses what no target has.
std::string check(const Outline& outline) {
    std::vector<const Function*> kernels = kernelsOf(outline);
    std::vector<std::string> replies(kernels.size());
    forEachInParallel(kernels.size(), [&](size_t index) {
        llvm::LLVMContext context;
        context.setDiscardValueNames(true);
        llvm::Module module(kernels[index]->name, context);
        module.setDataLayout(threadDataLayout);
        try {
            abi::CompiledKernel result;
            checkInlinedSize(lowerKernel(outline, *kernels[index], module, result.resources));
            replies[index] = encodeReply(result);
        } catch (const Error& error) {
            replies[index] = encodeReply(error);
        }
        markProgress();
    });
    return llvm::join(replies, "");
}

std::string answer(std::span<char* const> words) try {
    std::optional<Request> request;
    if (words.size() != 1 || words[0] != checkWord)
        request = decodeRequest(words);
    std::string text = File(dup(STDIN_FILENO), "the PTX").read();
    Outline outline = parseOutline(text);
    return request ? encodeReply(compile(outline, *request)) : check(outline);
} catch (const Error& error) {
    return encodeReply(error);
}

} // namespace
} // namespace heddle::ptx

int main(int count, char** words) try {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // nobody else would stop one that hangs
    // LLVM frees and allocates megabytes for each pass, which would otherwise go back to the kernel every
    // time.
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
    std::string reply = heddle::ptx::answer({words + 1, words + count});
    heddle::File(STDOUT_FILENO, "the reply").write(reply);
    std::_Exit(EXIT_SUCCESS); // LLVM's destructors only take time
} catch (const std::exception& error) {
    llvm::errs() << error.what() << '\n';
    return EXIT_FAILURE;
}
