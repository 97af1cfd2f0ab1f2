#pragma once

#include "ptx/cpu/lanes.h"

namespace heddle::ptx::cpu {

/// A load or a store, or several in a row that take fields of one aligned record, as those of a float4 do.
struct Record {
    struct Field {
        const llvm::Instruction* access;
        unsigned place; ///< in elements, from the first field
    };

    explicit Record(const llvm::Instruction& access) : fields{{&access, 0}} {}

    /// Takes in an access that follows the last with no other between them, if it is another field.
    bool extend(const llvm::Instruction& access);

    const llvm::Instruction& first() const { return *fields.front().access; }
    bool stores() const { return llvm::isa<llvm::StoreInst>(first()); }
    llvm::Type* elementType() const { return llvm::getLoadStoreType(&first()); }
    uint64_t elementBytes() const { return first().getDataLayout().getTypeStoreSize(elementType()); }
    /// Lanes' records are the same, or a multiple of this apart.
    uint64_t alignment() const {
        return std::min<uint64_t>(llvm::getLoadStoreAlignment(&first()).value(), 32);
    }

    llvm::SmallVector<Field, 4> fields;
};

/// A vector for each field of a record.
using FieldValues = llvm::SmallVector<Value*, 4>;

} // namespace heddle::ptx::cpu
