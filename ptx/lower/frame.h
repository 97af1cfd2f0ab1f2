#pragma once

#include "ptx/lower/program.h"

namespace heddle::ptx {

/// f32, f64 and predicates have LLVM's own types. Everything else, narrower floats too, is an integer.
llvm::Type* typeFor(const Type& type, llvm::LLVMContext& context);

unsigned addressSpaceFor(Space stateSpace);

/// One function's registers, variables and labels while it is lowered. Registers are stack slots, which
/// become SSA values afterwards.
class Frame {
public:
    Frame(Program& program, const Function& function, const Body& body);

    llvm::IRBuilder<>& ir() { return ir_; }
    Program& program() { return program_; }
    const Function& function() const { return function_; }
    /// Fails if the operand is no label, or not of the given kind.
    const Label& label(const Operand& operand, std::optional<Label::Kind> kind = {}) const;
    llvm::Value* arguments() const { return lowered_.getArg(0); }

    /// The value of a register, constant, special register or name, as the type. A wider register is
    /// truncated.
    llvm::Value* read(const Operand& operand, const Type& type);
    /// A wider register gets the value extended as the type says. A sink takes anything.
    void write(const Operand& operand, llvm::Value* value, const Type& type);
    /// The elements of a vector in braces, or of a vector register; anything else is its own only element.
    static std::vector<Operand> elements(const Operand& operand);

    llvm::Value* addressOf(const Operand& variable);
    llvm::AllocaInst* allocate(uint64_t bytes, uint32_t alignment, std::string_view name);
    llvm::Value* carryFlag();

    llvm::BasicBlock* blockAt(size_t instruction);
    llvm::BasicBlock* newBlock(const llvm::Twine& name);
    void emitReturn();
    /// Makes SSA values of the registers, once the function is complete.
    void promoteRegisters();

private:
    llvm::Value* startOf(const Operand& variable);
    llvm::AllocaInst* slotFor(const Operand& operand);
    llvm::AllocaInst* newSlot(llvm::Type* type, std::string_view name);
    void bindParameters();

    Program& program_;
    const Function& function_;
    const Body& body_;
    llvm::Function& lowered_;
    llvm::IRBuilder<> ir_;
    llvm::IRBuilder<> prologue_;

    /// By declaration, number in its range, and element of its vector.
    llvm::DenseMap<std::tuple<const Declaration*, uint32_t, unsigned>, llvm::AllocaInst*> registers_;
    llvm::DenseMap<const Declaration*, llvm::Value*> variables_;
    llvm::DenseMap<size_t, llvm::BasicBlock*> blocks_;
    std::vector<llvm::StoreInst*> zeros_; ///< the first store to each slot
    llvm::AllocaInst* carry_ = nullptr;
};

/// A special register's value, as an i32 or an i64.
llvm::Value* readSpecialRegister(Frame& frame, const Operand& operand);
/// Whether a special register has the parts x, y, z and w.
bool isVectorRegister(const Operand& operand);

/// 0 to 3 for `.x` to `.w` and for `.r` to `.a`.
unsigned componentOf(const Operand& operand, unsigned count);

} // namespace heddle::ptx
