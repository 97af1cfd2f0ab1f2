// Branches, calls and the ways a thread ends.
#include "ptx/lower/emitter.h"
#include "support/text.h"

namespace heddle::ptx {
namespace {

llvm::BasicBlock* targetOf(Emitter& e, const Operand& label) {
    return e.frame.blockAt(e.frame.label(label, Label::Kind::Code).instruction);
}

/// A switch whose default case traps.
llvm::SwitchInst* switchOn(Emitter& e, Value* value) {
    llvm::IRBuilder<> trap(e.frame.newBlock("no.target"));
    emitFault(trap, e.frame.arguments(), abi::Fault::Trap);
    trap.CreateRetVoid();
    return e.ir.CreateSwitch(value, trap.GetInsertBlock());
}

void indexedBranch(Emitter& e) {
    const Label& table = e.frame.label(e.operand(1), Label::Kind::BranchTargets);
    e.frame.program().expandBy(table.targets.size(), e.position());
    llvm::SwitchInst* choice = switchOn(e, e.source(0));
    for (auto [index, target] : llvm::enumerate(table.targets))
        choice->addCase(e.ir.getInt32(index), targetOf(e, target));
}

/// `call (results), callee, (arguments), prototype`, where all but the callee may be missing.
class Call {
public:
    explicit Call(Emitter& e) : e_(e) {
        size_t next = 0;
        auto takeList = [&]() -> std::span<const Operand> {
            bool present = next < e.operandCount() && e.operand(next).kind == Operand::Kind::List;
            return present ? e.operand(next++).elements : std::span<const Operand>();
        };
        results_ = takeList();
        if (next == e.operandCount())
            invalid(e.position(), "a call needs a function");
        callee_ = &e.operand(next++);
        arguments_ = takeList();
        if (next < e.operandCount())
            prototype_ = &e.operand(next);
    }

    void emit() {
        if (callee_->function) {
            emitDirect(*callee_->function);
            return;
        }
        // A function's address is its id, and the call is a switch over those that it can be.
        llvm::BasicBlock* after = e_.frame.newBlock("called");
        llvm::SwitchInst* choice = switchOn(e_, e_.frame.read(*callee_, Type::named("u64")));
        std::vector<const Function*> callees = e_.frame.program().possibleCallees(signatureOfCallee());
        e_.frame.program().expandBy(callees.size() * (3 + arguments_.size()), e_.position());
        for (const Function* function : callees) {
            e_.ir.SetInsertPoint(e_.frame.newBlock(function->name));
            choice->addCase(e_.ir.getInt64(function->id), e_.ir.GetInsertBlock());
            emitDirect(function->aliasOf ? *function->aliasOf : *function);
            e_.ir.CreateBr(after);
        }
        e_.ir.SetInsertPoint(after);
    }

private:
    /// A list of targets or a table stands for the signature that its functions share.
    const Signature& signatureOfCallee() const {
        if (!prototype_)
            invalid(callee_->position, "an indirect call needs a prototype or a list of targets");
        const Function* example = nullptr;
        if (prototype_->kind == Operand::Kind::Variable) {
            example = e_.frame.program().firstFunctionIn(*prototype_->declaration);
        } else if (const Label& label = e_.frame.label(*prototype_);
                   label.kind == Label::Kind::CallPrototype) {
            return label.prototype;
        } else if (!label.targets.empty()) {
            example = label.targets.front().function;
        }
        if (!example)
            invalid(prototype_->position, format("'{}' names no function", prototype_->name));
        return example->signature;
    }

    void emitDirect(const Function& function) {
        const Signature& signature = function.signature;
        if (function.isKernel || results_.size() != signature.results.size() ||
            arguments_.size() != signature.parameters.size())
            invalid(callee_->position, format("this call does not fit the signature of '{}'", function.name));

        llvm::SmallVector<Value*> pointers{e_.frame.arguments()};
        for (auto [actual, formal] : llvm::zip_equal(results_, signature.results))
            pointers.push_back(placeFor(actual, formal));
        for (auto [actual, formal] : llvm::zip_equal(arguments_, signature.parameters)) {
            pointers.push_back(placeFor(actual, formal));
            if (!isParameterVariable(actual))
                e_.ir.CreateStore(e_.frame.read(actual, formal.type), pointers.back());
        }
        e_.ir.CreateCall(&e_.frame.program().functionFor(function, callee_->position), pointers);

        for (auto [index, actual, formal] : llvm::enumerate(results_, signature.results))
            if (!isParameterVariable(actual))
                e_.frame.write(
                    actual, e_.ir.CreateLoad(typeFor(formal.type, e_.ir.getContext()), pointers[1 + index]),
                    formal.type);
    }

    static bool isParameterVariable(const Operand& operand) {
        return operand.kind == Operand::Kind::Variable && operand.declaration->space == Space::Param;
    }

    /// A `.param` variable is passed as it is. Registers and constants go through a temporary.
    Value* placeFor(const Operand& actual, const Declaration& formal) {
        if (!isParameterVariable(actual))
            return e_.frame.allocate(formal.type.bytes(), formal.type.bytes(), formal.name);
        Value* place = e_.frame.addressOf(actual);
        if (place->getType()->getPointerAddressSpace() != space::local)
            invalid(actual.position, "a kernel's parameter cannot be passed on as it is");
        return place;
    }

    Emitter& e_;
    std::span<const Operand> results_, arguments_;
    const Operand* callee_ = nullptr;
    const Operand* prototype_ = nullptr;
};

void exitThread(Emitter& e) {
    if (!e.is("exit"))
        emitFault(e.ir, e.frame.arguments(), abi::Fault::Trap);
    else
        callBuiltin(e.ir, Builtin::Exit);
    e.ir.CreateRetVoid();
}

constexpr Rule rules[] = {
    {"bra", [](Emitter& e) { e.ir.CreateBr(targetOf(e, e.operand(0))); }},
    {"brx", indexedBranch},
    {"call", [](Emitter& e) { Call(e).emit(); }},
    {"ret", [](Emitter& e) { e.frame.emitReturn(); }},
    {"exit", exitThread},
    {"trap", exitThread},
    {"brkpt", exitThread},        // there is no debugger to go on from it
    {"pmevent", [](Emitter&) {}}, // nor a profiler to count these
    // The manual allows any duration from zero to twice the one asked for.
    {"nanosleep", [](Emitter& e) { callBuiltin(e.ir, Builtin::Sleep); }},
};

} // namespace

std::span<const Rule> controlRules() {
    return rules;
}

} // namespace heddle::ptx
