#pragma once

#include "ptx/ir/checks.h"
#include "ptx/isa/decoder.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/IRBuilder.h>

namespace heddle::ptx {

[[noreturn]] void unsupported(Position position, const std::string& reason);

/// What the functions of one kernel share while they are lowered.
class Program {
public:
    Program(const Outline& outline, const Function& kernel, llvm::Module& module, bool checksMemory)
        : outline_(outline), kernel_(kernel), module_(module), decoder_(outline),
          checksMemory_(checksMemory) {}

    bool checksMemory() const { return checksMemory_; }
    /// For abi::Site::place.
    uint32_t placeOf(const Function& function, Position position);

    const Outline& outline() const { return outline_; }
    const Function& kernel() const { return kernel_; }
    Decoder& decoder() { return decoder_; }

    /// A function's IR takes the launch's arguments, and then a pointer to local memory for each result and
    /// each parameter. A kernel's takes only the arguments. The body is left to whoever calls takePending().
    llvm::Function& functionFor(const Function& function, Position use);
    const Function* takePending();
    /// The abi::Service bits that the system calls so far need.
    uint32_t services() const { return services_; }

    /// The functions that an indirect call with this signature can reach.
    std::vector<const Function*> possibleCallees(const Signature& signature);
    /// Null if the table's initialiser holds no function.
    const Function* firstFunctionIn(const Declaration& table) const;

    /// Counts the LLVM instructions of what is as long as some list of the module's, before they are made.
    void expandBy(uint64_t instructions, Position position);

    /// Gives a shared variable its place on first use.
    llvm::Constant* sharedAddress(const Declaration& variable);
    bool hasPlaced(const Declaration& variable) const {
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the address is the key
        return sharedOffsets_.contains(variable.name.data());
    }
    /// Places dynamic shared memory after all the rest, and returns its offset.
    uint32_t finishSharedLayout();
    /// Stands for that offset until then.
    llvm::Constant* dynamicShared();

private:
    llvm::DenseSet<const Function*> findAddressTakenFunctions() const;
    uint64_t placeAfterRedZone(std::string_view name, uint64_t offset, uint64_t bytes, uint32_t alignment);
    llvm::Constant* sharedPointer(uint64_t offset) const;

    const Outline& outline_;
    const Function& kernel_;
    llvm::Module& module_;
    Decoder decoder_;
    bool checksMemory_;
    llvm::DenseMap<const Function*, std::vector<uint32_t>> lineStarts_;
    llvm::DenseMap<const Function*, llvm::Function*> functions_;
    std::vector<const Function*> pending_;
    std::optional<llvm::DenseSet<const Function*>> addressTaken_;
    uint32_t services_ = 0;
    uint64_t expansion_ = 0;

    /// Function bodies are dropped once lowered, so their variables are known by their names' places in the
    /// text.
    llvm::DenseMap<const char*, uint32_t> sharedOffsets_;
    uint64_t sharedBytes_ = 0;
    uint64_t redZonesBytes_ = 0; ///< which move the variables, but do not count as the kernel's
    uint32_t dynamicAlignment_ = 1;
    llvm::GlobalVariable* dynamicShared_ = nullptr;
};

} // namespace heddle::ptx
