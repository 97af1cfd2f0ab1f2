#include "cli/commands.h"
#include "cli/inputs/inputs.h"
#include "cli/target.h"
#include "cli/wording.h"
#include "device/discovery.h"
#include "ptx/compile.h"
#include "support/log.h"
#include "support/parallel.h"
#include "support/progress.h"
#include "support/settings.h"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

/// By default, those of the devices that a program would see.
std::vector<abi::Target> chooseTargets(const std::vector<std::string>& names) {
    std::vector<abi::Target> targets;
    auto add = [&](const abi::Target& target) {
        if (std::ranges::count(targets, target.processor, &abi::Target::processor) == 0)
            targets.push_back(target);
    };
    for (const std::string& name : names)
        add(targetNamed(name));
    if (names.empty())
        for (const auto& device : device::openDevices())
            add(device->properties().target);
    return targets;
}

/// A framework's PTX runs to gigabytes, so a module is in memory only while its kernels are being compiled.
class Source {
public:
    Source(const Input& input, const ptx::Image& image) : input_(input), image_(image) {}

    std::string describe(const ptx::Error& error) const { return error.in(input_.path.native()); }
    ptx::Module read() const { return ptx::Module(ptx::extractPtx(image_, settings().computeCapability)); }

    void expectUses(size_t uses) { usesLeft_ = uses; }
    std::shared_ptr<const ptx::Module> use() {
        std::scoped_lock lock(mutex_);
        if (!module_)
            module_ = std::make_shared<ptx::Module>(read());
        return --usesLeft_ == 0 ? std::move(module_) : module_;
    }

private:
    const Input& input_;
    const ptx::Image& image_;
    std::mutex mutex_;
    std::shared_ptr<const ptx::Module> module_;
    size_t usesLeft_ = 0;
};

struct Job {
    Source& source;
    size_t kernel;
    const abi::Target& target;
    std::vector<ptx::Precompiled> results;
    std::string failure;
};

/// Returns whether all of the files could be read.
bool listSources(const std::deque<Input>& inputs, std::deque<Source>& sources) {
    bool complete = true;
    for (const Input& input : inputs) {
        if (!input.error.empty()) {
            log::report("{}: {}", input.path.string(), input.error);
            complete = false;
        }
        for (const NeededLibrary& library : input.libraries)
            if (library.path.empty() && library.kind == NeededLibrary::Kind::Other && input.isNamed)
                log::report("{}: {} is not found, so it is left out", input.path.string(), library.name);
        if (input.wantsKernels)
            for (const ptx::Image& image : input.images)
                sources.emplace_back(input, image);
        else if (!input.images.empty())
            log::report("{} is NVIDIA's, and is left out unless it is named", input.path.string());
    }
    return complete;
}

/// Returns whether all of the modules could be read.
bool listJobs(std::deque<Source>& sources, const std::vector<abi::Target>& targets, unsigned threads,
              std::vector<Job>& jobs) {
    struct Summary {
        std::array<uint64_t, 2> hash{};
        size_t kernels = 0;
        std::string failure;
    };
    std::vector<Summary> summaries(sources.size());
    {
        Progress progress("reading modules", sources.size(), std::chrono::seconds(1));
        auto summarise = [&](size_t index) {
            try {
                ptx::Module module = sources[index].read();
                summaries[index] = {module.hash(), module.kernels().size()};
            } catch (const ptx::Error& error) {
                summaries[index].failure = sources[index].describe(error);
            }
            progress.advance();
        };
        forEachInParallel(sources.size(), summarise, threads);
    }

    bool complete = true;
    std::set<std::array<uint64_t, 2>> seen;
    for (size_t index = 0; index < sources.size(); ++index) {
        const auto& [hash, kernels, failure] = summaries[index];
        if (!failure.empty()) {
            log::once(failure);
            complete = false;
        } else if (seen.insert(hash).second) {
            sources[index].expectUses(kernels * targets.size());
            for (size_t kernel = 0; kernel < kernels; ++kernel)
                for (const abi::Target& target : targets)
                    jobs.push_back({sources[index], kernel, target});
        }
    }
    return complete;
}

void runJobs(std::vector<Job>& jobs, unsigned threads) {
    Progress progress("compiling kernels", jobs.size(), {});
    auto runOne = [&](size_t index) {
        Job& job = jobs[index];
        std::shared_ptr<const ptx::Module> module = job.source.use();
        const ptx::Kernel& kernel = module->kernels()[job.kernel];
        try {
            job.results = ptx::precompileKernel(*module, kernel, job.target);
        } catch (const ptx::Error& error) {
            job.failure = format("{} (in kernel {}, for {})", job.source.describe(error),
                                 demangle(kernel.name), job.target.processor);
        }
        progress.advance();
    };
    forEachInParallel(jobs.size(), runOne, threads);
}

/// Returns whether all of the target's kernels are now in the cache.
bool report(const std::vector<Job>& jobs, const abi::Target& target) {
    size_t kernels = 0, compiled = 0, failed = 0, lost = 0; // NOLINT(readability-isolate-declaration)
    for (const Job& job : jobs) {
        if (&job.target != &target)
            continue;
        if (!job.failure.empty())
            log::write(job.failure);
        ++kernels;
        failed += !job.failure.empty();
        compiled += std::ranges::any_of(job.results, &ptx::Precompiled::isNew);
        lost +=
            !std::ranges::all_of(job.results, [](const auto& result) { return fs::exists(result.entry); });
    }
    std::puts(format("{} for {}: {} compiled, {} already in the cache, {} failed", counted(kernels, "kernel"),
                     target.processor, compiled, kernels - compiled - failed, failed)
                  .c_str());
    if (lost != 0)
        log::report("{} did not stay in {}: it cannot be written, or HEDDLE_CACHE_SIZE ({}) is too small",
                    counted(lost, "kernel"), settings().cacheDirectory.string(),
                    describeBytes(settings().cacheBytes));
    return failed == 0 && lost == 0;
}

} // namespace

int precompile(const PrecompileOptions& options) {
    std::vector<abi::Target> targets = chooseTargets(options.targets);
    if (!ptx::keepsKernels())
        throw std::runtime_error("there is no cache to fill; see HEDDLE_CACHE_DIR and HEDDLE_CACHE_SIZE");
    unsigned threads = options.jobs.value_or(usableCores());

    std::deque<Input> inputs = gatherInputs(options.paths);
    std::deque<Source> sources;
    std::vector<Job> jobs;
    bool complete = listSources(inputs, sources);
    complete &= listJobs(sources, targets, threads, jobs);
    runJobs(jobs, threads);
    for (const abi::Target& target : targets)
        complete &= report(jobs, target);
    return complete ? EXIT_SUCCESS : EXIT_FAILURE;
}

} // namespace heddle::cli
