// The device library: instructions that are long to express, written in C++ in ptx/library/ and compiled to
// bitcode during the build.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace heddle::ptx {

/// Calls `heddle_NAME`, which linkLibrary will define.
llvm::Value* callLibrary(llvm::IRBuilderBase& ir, llvm::StringRef name, llvm::Type* result,
                         llvm::ArrayRef<llvm::Value*> operands);

bool isLibraryCall(const llvm::Value& value, llvm::StringRef name);

/// Replaces calls to `heddle_NAME` with a target's own instructions. It must come before linkLibrary.
void replaceLibraryCalls(
    llvm::Module& module, llvm::StringRef name,
    llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&, llvm::ArrayRef<llvm::Value*>)> emit);

/// Converts between f16 and f32 with LLVM's own instructions, for targets that have them.
void useNativeHalfConversions(llvm::Module& module);

/// Defines the library functions that the module calls, with internal linkage.
void linkLibrary(llvm::Module& module);

} // namespace heddle::ptx
