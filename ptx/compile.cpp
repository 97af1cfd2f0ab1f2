#include "ptx/compile.h"

#include "ptx/cache/disk_cache.h"
#include "ptx/worker/client.h"
#include "ptx/worker/protocol.h"
#include "support/forever.h"
#include "support/log.h"
#include "support/progress.h"
#include "support/settings.h"
#include "support/trace/trace.h"

namespace heddle::ptx {
namespace {

/// Programs tune the limit to NVIDIA's frames. Ours are larger, since they hold every argument and result.
uint32_t stackFor(uint32_t limit) {
    constexpr uint64_t most = 120 << 10; // leaves room in the smallest frame of any target
    return static_cast<uint32_t>(std::min(8 * uint64_t{std::max(limit, defaultStackLimit)}, most));
}

constexpr std::chrono::seconds patience(2);

const DiskCache& cache() {
    static Forever<DiskCache> instance(settings().cacheDirectory, settings().cacheBytes);
    return *instance;
}

std::string keyOf(const Module& module, const Request& request) {
    std::string key = format("{:x} {:x} ", module.hash()[0], module.hash()[1]);
    for (const std::string& word : encodeRequest(request))
        key += word + ' ';
    return key + workerIdentity();
}

std::optional<abi::CompiledKernel> findCompiled(const Module& module, const Kernel& kernel,
                                                const Request& request) {
    auto cached = decodeReply(cache().find(keyOf(module, request)).value_or(""));
    if (cached)
        log::detail("compile", "{} for {} came from the cache", demangle(kernel.name),
                    request.target.processor);
    return cached;
}

abi::CompiledKernel compileAndKeep(const Module& module, const Kernel& kernel, const Request& request) {
    std::string name = demangle(kernel.name);
    Progress progress("compiling " + name, 0, patience);
    uint64_t start = trace::now();
    abi::CompiledKernel compiled = runWorker(module.text(), request, [&](size_t) { progress.show(0); });
    uint64_t end = trace::now();
    const std::string& processor = request.target.processor;
    log::detail("compile", "{} for {} compiled in {} ms", name, processor, (end - start) / 1'000'000);
    if (trace::enabled())
        trace::write({trace::Kind::Compile, "compile " + name, start, end, {{"target", processor}}});
    cache().store(keyOf(module, request), encodeReply(compiled));
    return compiled;
}

/// What launches of a kernel ask for, unless the program raises the stack limit and the kernel has a stack.
std::vector<Request> likelyRequests(const Module& module, const Kernel& kernel, abi::Target target) {
    std::vector<abi::Dim3> blocks{{32}, {1}};
    if (kernel.requiredBlock)
        blocks = {*kernel.requiredBlock};
    else if (module.text().find("%tid.y") != std::string_view::npos)
        blocks.insert(blocks.end(), {{16, 16}, {8, 8}, {3, 3}});

    std::vector<Request> requests;
    for (abi::Dim3 block : blocks) {
        target.form = target.formFor(block);
        if (requests.empty() || requests.back().target.form != target.form)
            requests.push_back({target, stackFor(defaultStackLimit), kernel.name});
    }
    return requests;
}

} // namespace

abi::CompiledKernel compileKernel(const Module& module, const Kernel& kernel, const abi::Target& target,
                                  uint32_t stackLimit) {
    Request request{target, stackFor(stackLimit), kernel.name};
    auto cached = findCompiled(module, kernel, request);
    return cached ? std::move(*cached) : compileAndKeep(module, kernel, request);
}

std::vector<Precompiled> precompileKernel(const Module& module, const Kernel& kernel,
                                          const abi::Target& target) {
    std::vector<Precompiled> outcomes;
    for (const Request& request : likelyRequests(module, kernel, target)) {
        bool isNew = !findCompiled(module, kernel, request);
        if (isNew)
            compileAndKeep(module, kernel, request);
        outcomes.push_back({cache().pathOf(keyOf(module, request)), isNew});
    }
    return outcomes;
}

bool keepsKernels() {
    return cache().isUsable();
}

std::vector<std::optional<Error>> checkKernels(const Module& module) {
    if (module.kernels().empty())
        return {};
    Progress progress("checking kernels", module.kernels().size(), patience);
    return checkInWorker(module.text(), module.kernels().size(), [&](size_t done) { progress.show(done); });
}

std::string compileModule(const Module& module, const abi::Target& target) {
    Progress progress("compiling kernels for " + target.processor, module.kernels().size(), patience);
    auto watcher = [&](size_t done) { progress.show(done); };
    return runWorker(module.text(), {target, stackFor(defaultStackLimit)}, watcher).object;
}

} // namespace heddle::ptx
