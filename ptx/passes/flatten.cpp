#include "ptx/passes/flatten.h"

#include "ptx/error.h"
#include "ptx/ir/builtins.h"
#include "ptx/limits.h"
#include "ptx/passes/pipeline.h"
#include "ptx/passes/recursion.h"
#include "ptx/passes/stack.h"
#include "support/text.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace heddle::ptx {

using namespace llvm;

namespace {

struct CallGroup {
    SmallVector<llvm::Function*> functions;
    bool isRecursive = false;
};

/// Callees before their callers, with functions that call each other in one group.
std::vector<CallGroup> groupsBottomUp(llvm::Function& kernel) {
    CallGraph graph(*kernel.getParent());
    std::vector<CallGroup> groups;
    for (auto component = scc_begin(graph[&kernel]); !component.isAtEnd(); ++component) {
        CallGroup group{.isRecursive = component.hasCycle()};
        for (CallGraphNode* node : *component)
            if (node->getFunction() && !node->getFunction()->isDeclaration())
                group.functions.push_back(node->getFunction());
        groups.push_back(std::move(group));
    }
    return groups;
}

[[noreturn]] void tooLarge() {
    throw Error(Error::Kind::Unsupported,
                heddle::format("with its calls inlined, the kernel is past the limit of {} instructions",
                               limits::inlinedInstructions));
}

llvm::Function* calleeToInline(const llvm::Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
    return callee && !callee->isDeclaration() && !callee->hasFnAttribute(Attribute::NoInline) ? callee
                                                                                              : nullptr;
}

void inlineCalls(llvm::Function& caller, ArrayRef<llvm::Function*> except) {
    SmallVector<CallInst*> calls;
    uint64_t size = caller.getInstructionCount();
    for (llvm::Instruction& instruction : instructions(caller)) {
        llvm::Function* callee = calleeToInline(instruction);
        if (!callee || is_contained(except, callee))
            continue;
        calls.push_back(cast<CallInst>(&instruction));
        size += callee->getInstructionCount();
        if (size > limits::inlinedInstructions)
            tooLarge();
    }
    // From the end, so that each split moves few instructions.
    for (CallInst* call : reverse(calls)) {
        InlineFunctionInfo info;
        InlineFunction(*call, info, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
    }
    simplify(caller);
}

void returnAtExits(llvm::Function& kernel) {
    SmallVector<CallInst*> exits = callsTo(kernel, Builtin::Exit);
    for (CallInst* exit : reverse(exits)) {
        BasicBlock* block = exit->getParent();
        changeToUnreachable(exit);
        block->getTerminator()->eraseFromParent();
        IRBuilder<>(block).CreateRetVoid();
    }
}

} // namespace

void checkInlinedSize(llvm::Function& kernel) {
    constexpr uint64_t mostShrinking = 64;
    DenseMap<const llvm::Function*, uint64_t> sizes;
    for (const CallGroup& group : groupsBottomUp(kernel)) {
        for (llvm::Function* function : group.functions) {
            uint64_t size = 0;
            for (const llvm::Instruction& instruction : instructions(*function))
                size += 1 + sizes.lookup(calleeToInline(instruction));
            if (size > mostShrinking * limits::inlinedInstructions)
                tooLarge();
            if (!group.isRecursive)
                sizes[function] = size;
        }
    }
}

bool flatten(llvm::Function& kernel, uint32_t stackBytes) {
    checkInlinedSize(kernel);
    SmallVector<llvm::Function*> recursive;
    restoreStackAtReturns(*kernel.getParent());
    for (const CallGroup& group : groupsBottomUp(kernel)) {
        if (group.isRecursive)
            append_range(recursive, group.functions);
        for (llvm::Function* function : group.functions)
            inlineCalls(*function, recursive);
    }
    bool recurses = !recursive.empty();
    if (recurses) {
        removeRecursion(kernel, recursive, stackBytes);
        inlineCalls(kernel, {});
    }
    bool allocates = provideStack(kernel, stackBytes);
    returnAtExits(kernel);
    simplify(kernel);

    for (llvm::Function& function : *kernel.getParent())
        if (&function != &kernel && !function.hasFnAttribute(Attribute::NoInline))
            function.deleteBody();
    for (llvm::Function& function : make_early_inc_range(*kernel.getParent()))
        if (&function != &kernel && function.use_empty())
            function.eraseFromParent();
    return recurses || allocates;
}

} // namespace heddle::ptx
