#pragma once

#include <llvm/IR/IRBuilder.h>

namespace heddle::ptx {

struct LocalLayout {
    uint64_t bytes = 0; ///< a multiple of the alignment
    llvm::Align alignment;
    llvm::SmallVector<std::pair<uint64_t, uint64_t>> places; ///< the offset and size of each variable
};

/// Replaces each alloca with an offset from `base`, computed at the builder's place. The first `reserved`
/// bytes are left to the caller, and `gap` bytes after each variable stay unused.
LocalLayout placeAllocas(llvm::ArrayRef<llvm::AllocaInst*> allocas, llvm::IRBuilderBase& ir,
                         llvm::Value* base, uint64_t reserved = 0, uint64_t gap = 0);

llvm::SmallVector<llvm::AllocaInst*> allocasOf(llvm::Function& function);

} // namespace heddle::ptx
