#pragma once

#include "ptx/cpu/pattern.h"

namespace heddle::ptx::cpu {

/// Widens the memory accesses of the current block. Gathers would cost more than vectors gain, so a load or a
/// store goes by a Pattern where it has one, and only otherwise lane by lane.
class MemoryWidener {
public:
    explicit MemoryWidener(Lanes& lanes);

    /// Takes each load, store and atomic update in turn, and defines its value.
    void widen(const llvm::Instruction& access);

private:
    Value* accessLaneArray(const llvm::Instruction& access);
    FieldValues move(const Record& record);
    FieldValues tryPatterns(const Record& record, const Address& address, const FieldValues& stored);
    FieldValues byLanes(const Record& record, const Address& address, const FieldValues& stored);
    Value* once(const Record& record, size_t field, Value* pointer, Value* stored);

    Lanes& lanes_;
    llvm::IRBuilder<>& ir_;
    PatternFinder patterns_;
    /// By the access at which each is moved: its first load, or its last store.
    llvm::DenseMap<const llvm::Instruction*, Record> records_;
};

} // namespace heddle::ptx::cpu
