#include "ptx/amdgpu/barriers.h"

#include "ptx/ir/builtins.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace heddle::ptx::amdgpu {

using namespace llvm;

void emitHardwareBarrier(IRBuilderBase& ir) {
    SyncScope::ID block = ir.getContext().getOrInsertSyncScopeID("workgroup");
    ir.CreateFence(AtomicOrdering::Release, block);
    ir.CreateIntrinsic(Intrinsic::amdgcn_s_barrier, {});
    ir.CreateFence(AtomicOrdering::Acquire, block);
}

Value* reserveShared(IRBuilderBase& ir, uint32_t bytes, abi::KernelResources& resources) {
    constexpr uint32_t alignment = 8;
    resources.reservedSharedBytes = std::max(resources.reservedSharedBytes, bytes + alignment);
    Value* arguments = ir.GetInsertBlock()->getParent()->getArg(0);
    Value* dynamic =
        loadInvariant(ir, ir.getInt32Ty(), arguments, offsetof(abi::LaunchHeader, dynamicSharedBytes));
    Value* end = ir.CreateAdd(dynamic, ir.getInt32(resources.staticSharedBytes + alignment - 1));
    return ir.CreateIntToPtr(ir.CreateAnd(end, ~(alignment - 1)), ir.getPtrTy(space::shared), "reserved");
}

void lowerBarriers(Function& kernel, abi::KernelResources& resources) {
    lowerBuiltin(kernel, Builtin::Barrier, [&](IRBuilderBase& ir, CallInst& call) -> Value* {
        if (call.use_empty()) {
            emitHardwareBarrier(ir);
            return nullptr;
        }
        // Any thread may have exited, so all of them clear the count.
        Value* count = reserveShared(ir, sizeof(uint32_t), resources);
        ir.CreateStore(ir.getInt32(0), count);
        emitHardwareBarrier(ir);
        ir.CreateAtomicRMW(AtomicRMWInst::Add, count, ir.CreateZExt(call.getArgOperand(2), ir.getInt32Ty()),
                           {}, AtomicOrdering::Monotonic,
                           ir.getContext().getOrInsertSyncScopeID("workgroup"));
        emitHardwareBarrier(ir);
        Value* total = ir.CreateLoad(ir.getInt32Ty(), count);
        emitHardwareBarrier(ir);
        return total;
    });
}

} // namespace heddle::ptx::amdgpu
