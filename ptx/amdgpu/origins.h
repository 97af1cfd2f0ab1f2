#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Operator.h>

namespace heddle::ptx::amdgpu {

/// Where an integer or a pointer comes from.
struct Origin {
    enum Kind {
        Unseen,
        Number, ///< no root has a part in it
        Rooted, ///< one root, plus numbers
        Unknown
    };

    Kind kind = Unseen;
    unsigned space = 0;
    llvm::AllocaInst* variable = nullptr;

    bool isRooted() const { return kind == Rooted; }
    bool operator==(const Origin&) const = default;
};

/// Follows addresses through a function's arithmetic. For each one that stays within a root, it adds code
/// that computes the offset from there in 32 bits. What the caller leaves unused of that is dead code.
class Origins {
public:
    enum class Roots {
        Windows,  ///< the parts of generic memory that show shared and local memory
        Variables ///< allocas
    };

    Origins(llvm::Function& function, Roots roots);

    Origin of(llvm::Value* value) const;
    /// For a rooted value.
    llvm::Value* offsetOf(llvm::Value* value);

private:
    Origin derive(llvm::Operator& value) const;
    Origin ofChoice(llvm::User::op_range choices) const;
    Origin ofOther(llvm::Operator& value) const;
    llvm::Value* emitOffset(llvm::Operator& value);

    const llvm::DataLayout& layout_;
    Roots roots_;
    llvm::IRBuilder<> ir_;
    llvm::DenseMap<llvm::Value*, Origin> origins_;
    llvm::DenseMap<llvm::Value*, llvm::Value*> offsets_;
};

} // namespace heddle::ptx::amdgpu
