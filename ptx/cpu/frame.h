#pragma once

#include "ptx/cpu/warp_form.h"

namespace heddle::ptx::cpu {

/// Hands out the slots of a warp's frame, and keeps its size up to date in the resources.
class FrameLayout {
public:
    /// The first `reserved` bytes are left to the caller.
    FrameLayout(llvm::Function& warp, abi::KernelResources& resources, uint64_t reserved = 0)
        : ir_(warp.getContext()), layout_(warp.getDataLayout()), resources_(resources) {
        take(reserved, 1);
    }

    llvm::Value* newLaneArray(llvm::Type* type) {
        return laneArray(ir_, take(abi::warpSize * layout_.getTypeAllocSize(type), alignof(abi::WarpState)));
    }

    llvm::Value* newScalar(llvm::Type* type) {
        uint64_t bytes = layout_.getTypeAllocSize(type);
        return warpField(ir_, take(bytes, bytes));
    }

private:
    uint64_t take(uint64_t bytes, uint64_t alignment) {
        uint64_t offset = llvm::alignTo(end_, alignment);
        end_ = offset + bytes;
        resources_.frameBytes = llvm::alignTo(end_, alignof(abi::WarpState)) - sizeof(abi::WarpState);
        return offset;
    }

    llvm::IRBuilder<> ir_;
    const llvm::DataLayout& layout_;
    abi::KernelResources& resources_;
    uint64_t end_ = sizeof(abi::WarpState);
};

} // namespace heddle::ptx::cpu
