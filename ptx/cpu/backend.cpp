// The CPU target: a warp becomes vectors under a mask.
#include "ptx/worker/backend.h"

#include "ptx/cpu/checks.h"
#include "ptx/cpu/meetings.h"
#include "ptx/cpu/native.h"
#include "ptx/cpu/regions.h"
#include "ptx/cpu/widen.h"
#include "ptx/error.h"
#include "ptx/ir/library.h"
#include "ptx/passes/pipeline.h"
#include "ptx/passes/waits.h"
#include "ptx/worker/object.h"
#include "support/text.h"

#include <llvm/IR/Module.h>

namespace heddle::ptx {
namespace cpu {
namespace {

Level levelOf(const std::string& processor) {
    if (processor == "x86-64-v2")
        return Level::V2;
    if (processor == "x86-64-v3")
        return Level::V3;
    if (processor == "x86-64-v4")
        return Level::V4;
    throw Error(Error::Kind::Unsupported, format("'{}' is not x86-64-v2, x86-64-v3 or x86-64-v4", processor));
}

class CpuBackend final : public Backend {
public:
    explicit CpuBackend(const abi::Target& target)
        : level_(levelOf(target.processor)), form_(target.form), checksMemory_(target.checksMemory),
          machine_(makeTargetMachine("x86_64-unknown-linux-gnu", target.processor)) {}

    llvm::TargetMachine& machine() override { return *machine_; }

    void provideLibrary(llvm::Module& module) override {
        useNativeFunctions(module, level_);
        linkLibrary(module);
    }

    void lower(llvm::Function& kernel, const Kernel& description, abi::KernelResources& resources) override {
        llvm::Module& module = *kernel.getParent();
        Circumstances circumstances{level_, form_, isOneDimensional(kernel)};
        llvm::Function& warp = makeWarpForm(kernel, resources);
        llvm::SmallVector<Region> regions = settleWaits(warp, resources);
        resources.inRegions = !regions.empty();
        llvm::SmallVector<llvm::Function*> callees = adoptWarpFunctions(module, resources);
        for (llvm::Function& form : module) {
            if (!form.isDeclaration()) {
                lowerChecks(form, resources);
                lowerScalarOperations(form, resources, checksMemory_);
                turnPointersIntoIntegers(form);
                tidy(form);
            }
        }
        dumpStage(module, "warp");

        // Nothing of the thread's data layout is left, and the widened code needs the host's allocas. Callers
        // are widened while their callees are still warp functions.
        retarget(module, *machine_);
        for (Region& region : regions) {
            bool isFull = region.hasAllLanes && hasFullWarps(form_);
            region.body =
                &replaceWithWidened(*region.body, circumstances, isFull ? Start::AllLanes : Start::Given);
        }
        llvm::Function& entry = resources.inRegions
                                    ? loopOverWarps(regions, resources)
                                    : replaceWithWidened(warp, circumstances, Start::GivenOrResumed);
        for (llvm::Function* callee : callees)
            replaceWithWidened(*callee, circumstances, Start::Given);
        connectChecks(module, resources);
        entry.setName(description.name);
        entry.setLinkage(llvm::Function::ExternalLinkage);
        // Wide vectors make every pass slow, and the scalar code is optimised already.
        runPasses(module, "function(early-cse,instsimplify,adce,simplifycfg)", *machine_);
        if (isFast())
            runPasses(module, "function(loop-mssa(licm),early-cse)", *machine_);
    }

private:
    bool isFast() const { return form_ != abi::CpuForm::General; }

    llvm::Function& makeWarpForm(llvm::Function& kernel, abi::KernelResources& resources) const {
        if (level_ != Level::V2)
            fuseMultiplyAdds(kernel);
        useNativeEstimates(kernel, level_);
        assumeRows(kernel, form_);
        llvm::Function& warp = adoptWarpParameters(kernel);
        Placement usual = isFast() ? Placement::InterleavedIfPossible : Placement::ByThread;
        placeVariables(warp, resources, checksMemory_ ? Placement::WithRedZones : usual);
        if (!isFast())
            return warp;
        turnPointersIntoIntegers(warp);
        tidy(warp);
        // The first round shows that more is uniform than it seemed, such as what `thread / 32` selects.
        for (int round = 0; round < 2; ++round) {
            separateLanes(warp);
            tidy(warp);
        }
        return warp;
    }

    /// Cuts the warp form into regions if it can. Otherwise there are none, and it suspends at its waits.
    llvm::SmallVector<Region> settleWaits(llvm::Function& warp, abi::KernelResources& resources) const {
        llvm::SmallVector<BackEdge> pollingEdges = findPollingEdges(warp);
        resources.polls = !pollingEdges.empty();
        Meetings meetings = isFast() ? findMeetings(warp) : Meetings{false, warpOperationsOf(warp)};
        if (!resources.polls && meetings.barriersAgree && meetings.separated.empty())
            if (llvm::SmallVector<Region> regions = cutIntoRegions(warp, resources); !regions.empty())
                return regions;
        insertWaits(warp, pollingEdges, meetings.separated);
        suspendAtWaits(warp, resources);
        return {};
    }

    static llvm::Function& replaceWithWidened(llvm::Function& form, const Circumstances& circumstances,
                                              Start start) {
        llvm::Function& widened = widen(form, start, circumstances);
        widened.takeName(&form);
        widened.addFnAttr("prefer-vector-width", "512");
        widened.addFnAttr("min-legal-vector-width", "512");
        widened.addFnAttr("probe-stack", "inline-asm");
        widened.addFnAttr("target-features", "+fast-gather");
        form.replaceAllUsesWith(&widened);
        form.eraseFromParent();
        return widened;
    }

    Level level_;
    abi::CpuForm form_;
    bool checksMemory_;
    std::unique_ptr<llvm::TargetMachine> machine_;
};

} // namespace
} // namespace cpu

std::unique_ptr<Backend> makeCpuBackend(const abi::Target& target) {
    return std::make_unique<cpu::CpuBackend>(target);
}

} // namespace heddle::ptx
