// The AMDGPU target: code objects of version 5, for HIP 6 and later.
#include "ptx/worker/backend.h"

#include "ptx/amdgpu/addresses.h"
#include "ptx/amdgpu/arithmetic.h"
#include "ptx/amdgpu/barriers.h"
#include "ptx/amdgpu/builtins.h"
#include "ptx/amdgpu/convergence.h"
#include "ptx/amdgpu/fair_form.h"
#include "ptx/amdgpu/halves.h"
#include "ptx/amdgpu/subnormals.h"
#include "ptx/error.h"
#include "ptx/ir/builtins.h"
#include "ptx/ir/library.h"
#include "ptx/ir/warp_function.h"
#include "ptx/passes/flatten.h"
#include "ptx/passes/locals.h"
#include "ptx/passes/pipeline.h"
#include "ptx/passes/waits.h"
#include "ptx/worker/object.h"
#include "support/text.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace heddle::ptx {
namespace amdgpu {
namespace {

using namespace llvm;

const abi::Amdgpu& gpuNamed(const std::string& processor) {
    const abi::Amdgpu* gpu = abi::findAmdgpu(processor);
    if (!gpu)
        throw Error(Error::Kind::Unsupported,
                    heddle::format("'{}' is not an AMD GPU that Heddle supports", processor));
    return *gpu;
}

/// HIP copies each argument on its own, so the kernel has just one: the launch's whole block of bytes.
void makeEntryPoint(Function& kernel, const Twine& name, const Kernel& description,
                    const abi::KernelResources& resources) {
    LLVMContext& context = kernel.getContext();
    kernel.setName(name);
    kernel.setCallingConv(CallingConv::AMDGPU_KERNEL);
    kernel.setVisibility(GlobalValue::ProtectedVisibility);
    kernel.addParamAttr(0, Attribute::getWithByRefType(
                               context, ArrayType::get(Type::getInt8Ty(context), resources.argumentBytes)));
    kernel.addParamAttr(0, Attribute::getWithAlignment(context, Align(16)));
    kernel.addFnAttr("amdgpu-flat-work-group-size",
                     heddle::format("1,{}", description.maxThreads.value_or(abi::maxThreadsPerBlock)));
    kernel.addFnAttr("amdgpu-lds-size", std::to_string(resources.fixedSharedBytes()));
    kernel.addFnAttr("uniform-work-group-size", "true");
}

void giveFairForm(Function& kernel, const LockStep& lockStep, abi::KernelResources& resources) {
    insertWaits(kernel, findPollingEdges(kernel),
                lockStep.suitsWarpOperations ? SmallVector<CallInst*>() : warpOperationsOf(kernel));
    makeFair(kernel, resources);
    linkLibrary(*kernel.getParent());
    flatten(kernel, 0);
}

/// Makes the kernel plain if it can be. If it can only with aligned warps, returns a fair copy for other
/// blocks.
Function* chooseForms(Function& kernel, abi::KernelResources& resources) {
    resources.polls = !findPollingEdges(kernel).empty();
    LockStep lockStep = testLockStep(kernel);
    if (resources.polls || !lockStep.suitsBarriers || !lockStep.suitsAlignedWarps) {
        giveFairForm(kernel, lockStep, resources);
        return nullptr;
    }
    if (lockStep.suitsWarpOperations) {
        lowerBarriers(kernel, resources);
        return nullptr;
    }

    ValueToValueMapTy copies;
    Function* ragged = CloneFunction(&kernel, copies);
    lowerBarriers(kernel, resources);
    kernel.removeFromParent(); // or flatten would take it for a callee that is no longer needed
    giveFairForm(*ragged, lockStep, resources);
    ragged->getParent()->getFunctionList().push_front(&kernel);
    return ragged;
}

class AmdgpuBackend final : public Backend {
public:
    explicit AmdgpuBackend(const std::string& processor)
        : gpu_(gpuNamed(processor)), machine_(makeTargetMachine("amdgcn-amd-amdhsa", processor)) {}

    TargetMachine& machine() override { return *machine_; }

    void provideLibrary(llvm::Module& module) override {
        useNativeHalves(module);
        useNativeFunctions(module, gpu_);
        linkLibrary(module);
        chooseSubnormalMode(module);
        for (Function& function : module)
            if (!function.hasFnAttribute(Attribute::Cold) && !isWarpFunction(function))
                function.removeFnAttr(Attribute::NoInline);
    }

    void lower(Function& kernel, const Kernel& description, abi::KernelResources& resources) override {
        llvm::Module& module = *kernel.getParent();
        recoverAddresses(kernel);
        dropFlushesOfOperands(kernel);
        useNativeOperations(kernel);
        for (const AllocaInst* variable : allocasOf(kernel))
            resources.localBytes += module.getDataLayout().getTypeAllocSize(variable->getAllocatedType());

        Function* ragged = chooseForms(kernel, resources);
        for (Function& function : module)
            if (&function == &kernel || &function == ragged || isWarpFunction(function))
                lowerBuiltins(function, gpu_);

        checkFits("shared memory for a block", resources.fixedSharedBytes(), gpu_.sharedBytes);
        checkFits("local memory for a thread", resources.localBytes, gpu_.frameBytes);
        makeEntryPoint(kernel, description.name, description, resources);
        if (ragged)
            makeEntryPoint(*ragged, description.name + std::string(abi::raggedSuffix), description,
                           resources);
        module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", 500);
        for_each(module, keepWideAccessesWhole);
        retarget(module, *machine_);
        // The code generator joins neighbouring accesses too, but only after it has given each one that is
        // far from its `inttoptr` a copy of that, which makes them strangers.
        runPasses(module, "default<O2>,function(load-store-vectorizer)", *machine_);
    }

private:
    void checkFits(std::string_view what, uint32_t needed, uint32_t limit) const {
        if (needed > limit)
            throw Error(Error::Kind::Unsupported,
                        heddle::format("the kernel needs {} bytes of {}, and {} has {}", needed, what,
                                       gpu_.processor, limit));
    }

    const abi::Amdgpu& gpu_;
    std::unique_ptr<TargetMachine> machine_;
};

} // namespace
} // namespace amdgpu

std::unique_ptr<Backend> makeAmdgpuBackend(const std::string& processor) {
    return std::make_unique<amdgpu::AmdgpuBackend>(processor);
}

} // namespace heddle::ptx
