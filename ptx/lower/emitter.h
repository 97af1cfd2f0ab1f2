#pragma once

#include "ptx/ir/builtins.h"
#include "ptx/lower/frame.h"

namespace heddle::ptx {

using llvm::Value;

/// One decoded instruction, as the rule that lowers it sees it. Operands count from 0, the result included.
class Emitter {
public:
    Emitter(Frame& owner, const Instruction& instruction, const Opcode& meaning)
        : frame(owner), ir(owner.ir()), opcode(meaning), instruction_(instruction) {}

    Frame& frame;
    llvm::IRBuilder<>& ir;
    const Opcode& opcode;

    bool is(std::string_view mnemonic) const { return opcode.pattern->mnemonic == mnemonic; }
    bool has(std::string_view modifier) const { return opcode.has(modifier); }
    const Type& type() const { return opcode.types.front(); }
    const Type& lastType() const { return opcode.types.back(); }
    Position position() const { return instruction_.position; }

    /// The value that goes with the first of these modifiers that the instruction has.
    template <class T>
    T choose(std::initializer_list<std::pair<std::string_view, T>> choices, T otherwise) const {
        for (const auto& [modifier, value] : choices)
            if (has(modifier))
                return value;
        return otherwise;
    }

    size_t operandCount() const { return instruction_.operands.size(); }
    const Operand& operand(size_t index) const { return instruction_.operands[index]; }
    const Type& operandType(size_t index) const;
    /// An operand's value, of the type that the form gives it.
    Value* source(size_t index);
    /// Writes operand 0. Of `d|p`, `predicate` goes to `p`.
    void result(Value* value, Value* predicate = nullptr);

    /// The pointer that an address operand means, in the instruction's state space.
    Value* pointer(size_t index) { return pointer(index, opcode.space); }
    Value* pointer(size_t index, Space stateSpace);
    /// The same, for an instruction whose generic addresses must be in shared memory.
    Value* sharedPointer(size_t index) {
        return ir.CreateAddrSpaceCast(pointer(index), ir.getPtrTy(space::shared));
    }

    /// If the kernel checks its memory, checks an access of `size` bytes that is aligned to as many. `bytes`
    /// says that fewer are used.
    void check(abi::Use use, Value* pointer, unsigned size, Value* bytes = nullptr);
    /// Likewise, notes that the thread may wait here.
    void noteWait();

    /// An integer of the same type as `like`.
    static llvm::Constant* constant(const Value* like, int64_t value);
    /// Limits a signed integer to a range.
    Value* clamp(Value* value, int64_t lowest, int64_t highest);
    /// Applies `compute` to each lane of a packed type, or once to the operands of any other.
    Value* perLane(const Type& type, llvm::ArrayRef<Value*> operands,
                   llvm::function_ref<Value*(llvm::ArrayRef<Value*>)> compute);
    /// Equal integers, the lowest first, as one; and the reverse.
    Value* pack(llvm::ArrayRef<Value*> parts);
    llvm::SmallVector<Value*> unpack(Value* whole, unsigned count);
    Value* bitsOf(Value* value);

private:
    const Instruction& instruction_;
};

struct Rule {
    std::string_view mnemonic;
    void (*lower)(Emitter&);
};

// One list for each Family.
std::span<const Rule> integerRules();
std::span<const Rule> bitRules();
std::span<const Rule> floatRules();
std::span<const Rule> compareRules();
std::span<const Rule> convertRules();
std::span<const Rule> videoRules();
std::span<const Rule> memoryRules();
std::span<const Rule> atomicRules();
std::span<const Rule> controlRules();
std::span<const Rule> collectiveRules();
std::span<const Rule> asyncRules();
std::span<const Rule> matrixRules();
std::span<const Rule> textureRules();
std::span<const Rule> surfaceRules();

} // namespace heddle::ptx
