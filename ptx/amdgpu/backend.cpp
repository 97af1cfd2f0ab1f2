// The AMDGPU target: code objects of version 5, for HIP 6 and later.
#include "ptx/worker/backend.h"

#include "ptx/amdgpu/barriers.h"
#include "ptx/amdgpu/builtins.h"
#include "ptx/amdgpu/convergence.h"
#include "ptx/amdgpu/fair_form.h"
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

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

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

void useNativeApproximations(llvm::Module& module) {
    static constexpr std::pair<StringLiteral, Intrinsic::ID> natives[] = {
        {"ex2", Intrinsic::exp2}, {"lg2", Intrinsic::log2}, {"sin", Intrinsic::sin}, {"cos", Intrinsic::cos}};
    for (const auto& native : natives)
        replaceLibraryCalls(module, native.first, [&](IRBuilderBase& ir, ArrayRef<Value*> operands) {
            return ir.CreateUnaryIntrinsic(native.second, operands[0]);
        });
}

void useNativeHalfFma(llvm::Module& module) {
    replaceLibraryCalls(module, "fma_f16", [](IRBuilderBase& ir, ArrayRef<Value*> operands) {
        auto half = [&](size_t index) { return ir.CreateFPTrunc(operands[index], ir.getHalfTy()); };
        return ir.CreateFPExt(ir.CreateFMA(half(0), half(1), half(2)), ir.getFloatTy());
    });
}

/// LLVM 22 joins two of these into `v_min3` or `v_max3`, and then forgets to quiet signalling NaNs.
void quietOperandsOfExtrema(Function& kernel) {
    for (Instruction& instruction : instructions(kernel)) {
        auto* call = dyn_cast<IntrinsicInst>(&instruction);
        if (call && is_contained({Intrinsic::minimumnum, Intrinsic::maximumnum}, call->getIntrinsicID()))
            for (Use& operand : call->args())
                operand.set(IRBuilder<>(call).CreateUnaryIntrinsic(Intrinsic::canonicalize, operand));
    }
}

/// HIP copies each argument on its own, so the kernel has just one: the launch's whole block of bytes.
void makeEntryPoint(Function& kernel, const Kernel& description, const abi::KernelResources& resources) {
    LLVMContext& context = kernel.getContext();
    kernel.setName(description.name);
    kernel.setCallingConv(CallingConv::AMDGPU_KERNEL);
    kernel.setVisibility(GlobalValue::ProtectedVisibility);
    kernel.addParamAttr(0, Attribute::getWithByRefType(
                               context, ArrayType::get(Type::getInt8Ty(context), resources.argumentBytes)));
    kernel.addParamAttr(0, Attribute::getWithAlignment(context, Align(16)));
    kernel.addFnAttr("amdgpu-flat-work-group-size",
                     heddle::format("1,{}", description.maxThreads.value_or(abi::maxThreadsPerBlock)));
    kernel.addFnAttr("amdgpu-lds-size", std::to_string(resources.fixedSharedBytes()));
    kernel.addFnAttr("uniform-work-group-size", "true");
    kernel.getParent()->addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", 500);
}

class AmdgpuBackend final : public Backend {
public:
    explicit AmdgpuBackend(const std::string& processor)
        : gpu_(gpuNamed(processor)), machine_(makeTargetMachine("amdgcn-amd-amdhsa", processor)) {}

    TargetMachine& machine() override { return *machine_; }

    void provideLibrary(llvm::Module& module) override {
        useNativeHalfConversions(module);
        useNativeHalfFma(module);
        useNativeApproximations(module);
        linkLibrary(module);
        for (Function& function : module)
            if (!function.hasFnAttribute(Attribute::Cold) && !isWarpFunction(function))
                function.removeFnAttr(Attribute::NoInline);
    }

    void lower(Function& kernel, const Kernel& description, abi::KernelResources& resources) override {
        llvm::Module& module = *kernel.getParent();
        for (const AllocaInst* variable : allocasOf(kernel))
            resources.localBytes += module.getDataLayout().getTypeAllocSize(variable->getAllocatedType());

        SmallVector<BackEdge> pollingEdges = findPollingEdges(kernel);
        resources.polls = !pollingEdges.empty();
        LockStep lockStep = testLockStep(kernel);
        if (resources.polls || !lockStep.suitsBarriers || !lockStep.suitsWarpOperations) {
            insertWaits(kernel, pollingEdges,
                        lockStep.suitsWarpOperations ? SmallVector<CallInst*>() : warpOperationsOf(kernel));
            makeFair(kernel, resources);
            linkLibrary(module);
            flatten(kernel, 0);
        } else {
            lowerBarriers(kernel, resources);
        }
        lowerBuiltins(kernel, gpu_);
        quietOperandsOfExtrema(kernel);
        for (Function* function : warpFunctionsOf(module))
            lowerBuiltins(*function, gpu_);

        checkFits("shared memory for a block", resources.fixedSharedBytes(), gpu_.sharedBytes);
        checkFits("local memory for a thread", resources.localBytes, gpu_.frameBytes);
        makeEntryPoint(kernel, description, resources);
        retarget(module, *machine_);
        runPasses(module, "default<O2>", *machine_);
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
