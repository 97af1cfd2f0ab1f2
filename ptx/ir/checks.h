// What the front end leaves in the IR for a target that checks memory accesses.
#pragma once

#include "ptx/abi/check.h"

#include <llvm/IR/IRBuilder.h>

namespace heddle::ptx {

/// Calls Builtin::Check. The address is a pointer or an i64, and `bytes` an i32.
void emitCheck(llvm::IRBuilderBase& ir, abi::Site site, llvm::Value* address, llvm::Value* bytes);
abi::Site siteOf(const llvm::CallInst& check);

struct NotedVariable {
    llvm::StringRef name;
    abi::Segment space;
    uint64_t offset, bytes;
};

void noteVariable(llvm::Module& module, const NotedVariable& variable);
llvm::SmallVector<NotedVariable> notedVariables(const llvm::Module& module);

} // namespace heddle::ptx
