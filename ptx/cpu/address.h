#pragma once

#include "ptx/cpu/lanes.h"

namespace heddle::ptx::cpu {

/// An access's address, as a linear function of the one value in it that differs between lanes: its index.
/// Testing the index for a pattern is cheaper than testing the address, and one test serves many accesses.
///
/// The function is `outer(extend(inner(index)))`. PTX's integers wrap, so it is linear only over stretches in
/// which the 32-bit inner part does not.
class Address {
public:
    Address(Lanes& lanes, const llvm::Use& pointer);

    /// A vector, or a scalar if the address is the same in all lanes.
    Value* index() const { return index_; }
    /// The index in the warp form, which is equal for accesses that share it.
    const Value* original() const { return original_; }
    /// Bytes for each step of the index.
    uint64_t scale() const { return outer_.scale * inner_.scale; }

    Address displacedBy(uint64_t bytes) const {
        Address other = *this;
        other.displacement_ += static_cast<int64_t>(bytes);
        return other;
    }

    /// The host pointer for a value of the index, or the pointers for a vector of them.
    Value* at(Value* index) const;
    /// Whether the function is linear for this many steps from a value of the index.
    Value* isLinearFrom(Value* index, uint64_t steps) const;

private:
    struct Linear {
        Value* offset = nullptr; ///< null for zero
        uint64_t scale = 1;

        void add(llvm::IRBuilder<>& ir, Value* term);
        Value* of(llvm::IRBuilder<>& ir, Value* x) const;
    };

    enum class Extension {
        None,
        Signed,
        Unsigned,
        Offset ///< into shared or local memory: a valid one is small, and so cannot be near wrapping
    };

    bool peel(const llvm::Instruction& operation);

    Lanes& lanes_;
    Linear outer_, inner_;
    int64_t displacement_ = 0; ///< added last
    Extension extension_ = Extension::None;
    const Value* original_ = nullptr;
    Value* index_ = nullptr;
};

} // namespace heddle::ptx::cpu
