#include "ptx/lower/system_calls.h"

#include "ptx/abi/heap.h"
#include "ptx/ir/builtins.h"
#include "ptx/ir/checks.h"
#include "ptx/ir/library.h"
#include "support/text.h"

namespace heddle::ptx {
namespace {

using abi::Service;
using llvm::Value;

/// The body of a system call, as the function that emits it sees it.
struct Call {
    llvm::IRBuilder<> ir;
    Value* arguments; ///< the launch's
    bool checksMemory;
    llvm::SmallVector<Value*> parameters;
    uint32_t services = 0;

    /// Calls a HEDDLE_SYSTEM_CALL of the device library.
    Value* serve(Service service, llvm::StringRef name, llvm::Type* result, llvm::ArrayRef<Value*> operands) {
        services |= abi::bitOf(service);
        Value* status = loadInvariant(ir, ir.getInt64Ty(), arguments, offsetof(abi::LaunchHeader, status));
        Value* state = loadInvariant(
            ir, ir.getInt64Ty(), ir.CreateIntToPtr(status, ir.getPtrTy(space::constant)),
            offsetof(abi::KernelStatus, services) + static_cast<size_t>(service) * sizeof(uint64_t));
        llvm::SmallVector<Value*> all{callBuiltin(ir, Builtin::Lane), state};
        llvm::append_range(all, operands);
        return callLibrary(ir, name, result, all);
    }

    /// Of a Dim3 in the LaunchHeader.
    Value* dimension(size_t field, unsigned index) {
        return loadInvariant(ir, ir.getInt32Ty(), arguments, field + index * sizeof(uint32_t));
    }

    void ifZero(Value* value, llvm::function_ref<void()> emit) {
        llvm::Function* function = ir.GetInsertBlock()->getParent();
        auto* then = llvm::BasicBlock::Create(ir.getContext(), "zero", function);
        auto* after = llvm::BasicBlock::Create(ir.getContext(), "after", function);
        ir.CreateCondBr(ir.CreateIsNull(value), then, after);
        ir.SetInsertPoint(then);
        emit();
        ir.CreateBr(after);
        ir.SetInsertPoint(after);
    }

    void faultIfZero(Value* value, abi::Fault fault) {
        ifZero(value, [&] { emitFault(ir, arguments, fault); });
    }
};

Value* print(Call& c) {
    return c.serve(Service::Printf, "printf", c.ir.getInt32Ty(), c.parameters);
}

/// The last parameter is the size of a character, which is always 1.
Value* failAssertion(Call& c) {
    c.parameters.pop_back();
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        Value* block = callBuiltin(c.ir, Builtin::BlockIndex, {c.ir.getInt32(dimension)});
        if (dimension == 0)
            block = c.ir.CreateAdd(block, c.dimension(offsetof(abi::LaunchHeader, firstBlock), 0));
        c.parameters.push_back(block);
    }
    for (unsigned dimension = 0; dimension < 3; ++dimension)
        c.parameters.push_back(callBuiltin(c.ir, Builtin::ThreadIndex, {c.ir.getInt32(dimension)}));
    c.serve(Service::Assert, "report_assertion", c.ir.getVoidTy(), c.parameters);
    emitFault(c.ir, c.arguments, abi::Fault::Assertion);
    return nullptr;
}

Value* allocate(Call& c) {
    if (c.parameters.size() == 1)
        c.parameters.push_back(c.ir.getInt64(abi::Heap::granuleBytes));
    Value* bytes = c.parameters[0];
    if (c.checksMemory)
        c.parameters[0] =
            c.ir.CreateBinaryIntrinsic(llvm::Intrinsic::uadd_sat, bytes, c.ir.getInt64(abi::redZoneBytes));
    Value* address = c.serve(Service::Heap, "malloc", c.ir.getInt64Ty(), c.parameters);
    if (c.checksMemory)
        emitCheck(c.ir, {0, 1, abi::Use::Malloc, abi::Segment::Global}, address,
                  c.ir.CreateTrunc(bytes, c.ir.getInt32Ty()));
    return address;
}

Value* release(Call& c) {
    if (c.checksMemory)
        emitCheck(c.ir, {0, 1, abi::Use::Free, abi::Segment::Global}, c.parameters[0], c.ir.getInt32(0));
    c.faultIfZero(c.serve(Service::Heap, "free", c.ir.getInt32Ty(), c.parameters), abi::Fault::InvalidFree);
    return nullptr;
}

/// Numba's grid groups use these two. A launch that is not cooperative has no workspace.
Value* gridHandle(Call& c) {
    return loadInvariant(c.ir, c.ir.getInt64Ty(), c.arguments, offsetof(abi::LaunchHeader, gridWorkspace));
}

Value* synchronizeGrid(Call& c) {
    llvm::IRBuilder<>& ir = c.ir;
    c.faultIfZero(c.parameters[0], abi::Fault::Trap);
    Value* thread = ir.getInt32(0);
    Value* blocks = ir.getInt32(1);
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        thread = ir.CreateOr(callBuiltin(ir, Builtin::ThreadIndex, {ir.getInt32(dimension)}), thread);
        blocks = ir.CreateMul(c.dimension(offsetof(abi::LaunchHeader, grid), dimension), blocks);
    }
    auto barrier = [&] {
        callBuiltin(ir, Builtin::Barrier, {ir.getInt32(0), ir.getInt32(0), ir.getFalse()});
    };
    barrier();
    c.ifZero(thread, [&] {
        Value* word = ir.CreateAdd(c.parameters[0], ir.getInt64(sizeof(uint32_t)));
        callLibrary(ir, "meet_grid", ir.getVoidTy(), {word, blocks});
    });
    barrier();
    return ir.getInt32(0);
}

/// A graph's conditional handle is the address of its value, which the host reads once the kernel has ended.
Value* setConditional(Call& c) {
    Value* word = c.ir.CreateIntToPtr(c.parameters[0], c.ir.getPtrTy(space::global));
    c.ir.CreateStore(c.parameters[1], word)->setAtomic(llvm::AtomicOrdering::Monotonic);
    return nullptr;
}

struct SystemCall {
    std::string_view name;
    std::string_view result, parameters; ///< a digit for the bytes of each; they come and go as integers
    Value* (*emit)(Call&);
};

// clang-format off
constexpr SystemCall table[] = {
    {"vprintf",                       "4", "88",    print},
    {"__assertfail",                  "",  "88488", failAssertion},
    {"malloc",                        "8", "8",     allocate},
    {"__cuda_syscall_aligned_malloc", "8", "88",    allocate},
    {"free",                          "",  "8",     release},
    {"cudaCGGetIntrinsicHandle",      "8", "4",     gridHandle},
    {"cudaCGSynchronize",             "4", "84",    synchronizeGrid},
    {"cudaGraphSetConditional",       "",  "84",    setConditional},
};
// clang-format on

bool haveSizes(const std::vector<Declaration>& declarations, std::string_view digits) {
    return std::ranges::equal(declarations, digits, {}, &Declaration::size,
                              [](char digit) { return static_cast<uint64_t>(digit - '0'); });
}

} // namespace

bool isSystemCall(const Function& function) {
    // NVIDIA's device runtime defines some of them, on top of private calls to its own driver.
    bool isOwn = !function.body.empty() && !function.name.starts_with("cuda");
    return !isOwn && std::ranges::count(table, function.name, &SystemCall::name) > 0;
}

uint32_t defineSystemCall(const Function& function, llvm::Function& lowered, bool checksMemory) {
    const SystemCall& entry = *std::ranges::find(table, function.name, &SystemCall::name);
    const auto& [results, parameters] = function.signature;
    if (!haveSizes(results, entry.result) || !haveSizes(parameters, entry.parameters))
        invalid(function.position, format("this is not the signature of the system call '{}'", entry.name));

    Call call{llvm::IRBuilder<>(llvm::BasicBlock::Create(lowered.getContext(), "entry", &lowered)),
              lowered.getArg(0), checksMemory};
    for (auto [index, parameter] : llvm::enumerate(parameters))
        call.parameters.push_back(call.ir.CreateAlignedLoad(call.ir.getIntNTy(8 * parameter.size),
                                                            lowered.getArg(1 + results.size() + index),
                                                            llvm::Align(parameter.alignment)));
    if (Value* result = entry.emit(call))
        call.ir.CreateAlignedStore(result, lowered.getArg(1), llvm::Align(results.front().alignment));
    call.ir.CreateRetVoid();
    return call.services;
}

bool isDynamicParallelism(const Function& function) {
    static constexpr std::string_view prefixes[] = {"__cudaCDP", "cudaLaunchDevice",
                                                    "cudaGetParameterBuffer"};
    return function.linkage != Linkage::Internal &&
           std::ranges::any_of(prefixes, [&](auto prefix) { return function.name.starts_with(prefix); });
}

} // namespace heddle::ptx
