#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace heddle::ptx {

/// Runs LLVM's own passes, named as for `opt -passes`.
void runPasses(llvm::Module& module, llvm::StringRef pipeline, llvm::TargetMachine& machine);

/// Tidies per-thread IR. PTX comes optimised, so this is little more than building SSA form, and it brings in
/// no kind of instruction that the front end does not make.
void simplify(llvm::Function& function);

/// Folds constants and removes repeats and dead code, but joins no blocks.
void tidy(llvm::Function& function);

/// Prints the IR if HEDDLE_DUMP_IR names the stage, for people who run the worker by hand.
void dumpStage(const llvm::Module& module, llvm::StringRef stage);

} // namespace heddle::ptx
