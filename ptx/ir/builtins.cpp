#include "ptx/ir/builtins.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace heddle::ptx {
namespace {

using namespace llvm;

enum class Effect {
    None,    ///< the same answer wherever a thread asks
    Lanes,   ///< it matters which lanes execute it together
    Anything ///< also orders memory
};

struct Description {
    Builtin builtin;
    StringLiteral name;
    Effect effect;
    unsigned resultBits;
    std::array<unsigned, 4> operandBits;
};

// clang-format off
constexpr Description descriptions[] = {
    {Builtin::ThreadIndex, "heddle_thread_index", Effect::None,     32, {32}},
    {Builtin::BlockIndex,  "heddle_block_index",  Effect::None,     32, {32}},
    {Builtin::Lane,        "heddle_lane",         Effect::None,     32, {}},
    {Builtin::IsShared,    "heddle_is_shared",    Effect::None,     1,  {64}},
    {Builtin::IsLocal,     "heddle_is_local",     Effect::None,     1,  {64}},
    {Builtin::ActiveMask,  "heddle_active_mask",  Effect::Lanes,    32, {}},
    {Builtin::Shuffle,     "heddle_shuffle",      Effect::Lanes,    32, {32, 32, 32}},
    {Builtin::Ballot,      "heddle_ballot",       Effect::Lanes,    32, {1, 32}},
    {Builtin::Barrier,     "heddle_barrier",      Effect::Anything, 32, {32, 32, 1}},
    {Builtin::Arrive,      "heddle_arrive",       Effect::Anything, 0,  {32, 32}},
    {Builtin::Exit,        "heddle_exit",         Effect::Anything, 0,  {}},
    {Builtin::Sleep,       "heddle_sleep",        Effect::Anything, 0,  {}},
    {Builtin::Clock,       "heddle_clock",        Effect::Anything, 64, {}},
    {Builtin::Time,        "heddle_time",         Effect::Anything, 64, {}},
    {Builtin::StackTop,    "heddle_stack_top",    Effect::Anything, 32, {}},
    {Builtin::SetStackTop, "heddle_set_top",      Effect::Anything, 0,  {32}},
    {Builtin::Check,       "heddle_check",        Effect::Anything, 0,  {64, 64, 32}},
    {Builtin::Wait,        "heddle_wait",         Effect::Anything, 32, {32, 32, 32, 32}},
    {Builtin::Live,        "heddle_live",         Effect::Lanes,    32, {}},
    {Builtin::InMask,      "heddle_in_mask",      Effect::None,     1,  {32}},
};
// clang-format on

llvm::Function* declare(llvm::Module& module, const Description& description) {
    if (llvm::Function* known = module.getFunction(description.name))
        return known;
    LLVMContext& context = module.getContext();
    SmallVector<llvm::Type*> operands;
    for (unsigned bits : description.operandBits)
        if (bits != 0)
            operands.push_back(IntegerType::get(context, bits));
    llvm::Type* result = description.resultBits != 0 ? IntegerType::get(context, description.resultBits)
                                                     : llvm::Type::getVoidTy(context);
    auto* function = llvm::Function::Create(FunctionType::get(result, operands, false),
                                            GlobalValue::ExternalLinkage, description.name, module);
    function->setDoesNotThrow();
    if (description.builtin == Builtin::Lane)
        function->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, abi::warpSize)));
    if (description.effect == Effect::None) {
        function->setDoesNotAccessMemory();
        function->setWillReturn();
        function->setSpeculatable();
        return function;
    }
    function->setConvergent();
    function->addFnAttr(Attribute::NoMerge);
    if (description.effect == Effect::Lanes)
        function->setOnlyAccessesInaccessibleMemory();
    return function;
}

/// It starts with the fault.
Value* kernelStatus(IRBuilderBase& ir, Value* arguments) {
    static_assert(offsetof(abi::KernelStatus, fault) == 0);
    Value* address = loadInvariant(ir, ir.getInt64Ty(), arguments, offsetof(abi::LaunchHeader, status));
    return ir.CreateIntToPtr(address, ir.getPtrTy(space::global), "status");
}

} // namespace

void declareBuiltins(llvm::Module& module) {
    for (const Description& description : descriptions)
        declare(module, description);
}

CallInst* callBuiltin(IRBuilderBase& ir, Builtin builtin, ArrayRef<Value*> operands) {
    const Description& description = *std::ranges::find(descriptions, builtin, &Description::builtin);
    return ir.CreateCall(declare(*ir.GetInsertBlock()->getModule(), description), operands);
}

std::optional<Builtin> builtinOf(const Value& value) {
    const auto* call = dyn_cast<CallInst>(&value);
    const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
    if (callee && callee->isDeclaration() && !callee->isIntrinsic())
        for (const Description& description : descriptions)
            if (callee->getName() == description.name)
                return description.builtin;
    return std::nullopt;
}

SmallVector<CallInst*> callsTo(llvm::Function& function, Builtin builtin) {
    SmallVector<CallInst*> calls;
    for (llvm::Instruction& instruction : instructions(function))
        if (builtinOf(instruction) == builtin)
            calls.push_back(cast<CallInst>(&instruction));
    return calls;
}

void lowerBuiltin(llvm::Function& function, Builtin builtin,
                  function_ref<Value*(IRBuilderBase&, CallInst&)> lower) {
    for (CallInst* call : callsTo(function, builtin)) {
        IRBuilder<> ir(call);
        if (Value* replacement = lower(ir, *call))
            call->replaceAllUsesWith(replacement);
        call->eraseFromParent();
    }
}

bool isWarpOperation(const llvm::Instruction& instruction) {
    std::optional<Builtin> builtin = builtinOf(instruction);
    return builtin == Builtin::Shuffle || builtin == Builtin::Ballot;
}

Value* membersOf(const llvm::Instruction& warpOperation) {
    const auto& call = cast<CallInst>(warpOperation);
    return call.getArgOperand(call.arg_size() - 1);
}

bool isBlockBarrier(const CallInst& barrier) {
    const auto* threads = dyn_cast<ConstantInt>(barrier.getArgOperand(1));
    return threads && threads->isZero();
}

Value* loadInvariant(IRBuilderBase& ir, llvm::Type* type, Value* base, uint64_t offset) {
    LoadInst* load = ir.CreateLoad(type, offset == 0 ? base : ir.CreatePtrAdd(base, ir.getInt64(offset)));
    load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(ir.getContext(), {}));
    return load;
}

Value* blockSize(IRBuilderBase& ir, Value* arguments, unsigned dimension) {
    uint64_t offset = offsetof(abi::LaunchHeader, block) + dimension * sizeof(uint16_t);
    return ir.CreateZExt(loadInvariant(ir, ir.getInt16Ty(), arguments, offset), ir.getInt32Ty());
}

Value* warpIndex(IRBuilderBase& ir, Value* arguments) {
    Value* thread = callBuiltin(ir, Builtin::ThreadIndex, {ir.getInt32(2)});
    for (unsigned dimension : {1, 0}) {
        Value* rows = ir.CreateMul(thread, blockSize(ir, arguments, dimension));
        thread = ir.CreateAdd(rows, callBuiltin(ir, Builtin::ThreadIndex, {ir.getInt32(dimension)}));
    }
    return ir.CreateUDiv(thread, ir.getInt32(abi::warpSize), "warp");
}

void emitFault(IRBuilderBase& ir, Value* arguments, abi::Fault fault) {
    Value* status = kernelStatus(ir, arguments);
    Value* kernel = loadInvariant(ir, ir.getInt32Ty(), arguments, offsetof(abi::LaunchHeader, kernelId));
    ir.CreateStore(kernel, ir.CreatePtrAdd(status, ir.getInt64(offsetof(abi::KernelStatus, kernelId))));
    ir.CreateStore(ir.getInt32(static_cast<uint32_t>(fault)), status)->setAtomic(AtomicOrdering::Release);
    callBuiltin(ir, Builtin::Exit);
}

Value* loadFault(IRBuilderBase& ir, Value* arguments) {
    LoadInst* fault = ir.CreateLoad(ir.getInt32Ty(), kernelStatus(ir, arguments), "fault");
    fault->setAtomic(AtomicOrdering::Monotonic);
    return fault;
}

} // namespace heddle::ptx
