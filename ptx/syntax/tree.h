// PTX as the parser gives it, with every name resolved. All string views point into the module's text.
//
// A module is read in two steps, because real ones reach tens of megabytes and a kernel needs little of that:
// its Outline has everything but the function bodies, and each Body is parsed when someone asks for it.
#pragma once

#include "ptx/syntax/constant.h"

#include <array>
#include <deque>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

namespace heddle::ptx {

enum class Linkage : uint8_t { Internal, Visible, Weak, Common, Extern };

struct Declaration;

/// A place in an initialiser that holds a variable's address.
struct AddressInitializer {
    uint64_t offset = 0;
    const Declaration* variable = nullptr;
    int64_t addend = 0;
    std::optional<unsigned> byte; ///< only this byte of the address, as in `0xff00(name)`
};

/// A variable, a parameter, a register, or a numbered range of registers.
struct Declaration {
    std::string_view name;
    Position position;
    Linkage linkage = Linkage::Internal;
    Space space = Space::Register;
    Type type;
    unsigned vector = 1;
    uint64_t size = 0; ///< in bytes; 0 for an array without a size
    uint32_t alignment = 1;
    std::optional<uint64_t> range; ///< N in `name<N>`
    bool managed = false;

    std::string initialBytes;
    std::vector<AddressInitializer> initialAddresses;

    /// For what lives in global or constant memory: its place in Outline::deviceVariables.
    std::optional<uint32_t> tableIndex;
};

struct Signature {
    std::vector<Declaration> results;
    std::vector<Declaration> parameters;
};

struct Function;

/// What the names at the top level of one unit mean.
using Names = std::unordered_map<std::string_view, std::variant<Declaration*, Function*>>;

struct Function {
    std::string_view name;
    Position position;
    Linkage linkage = Linkage::Internal;
    bool isKernel = false;
    /// What stands for the function's address in registers and memory. It is a multiple of 4, and not 0.
    uint64_t id = 0;
    Signature signature;
    std::optional<std::array<uint32_t, 3>> maxThreads;      ///< .maxntid
    std::optional<std::array<uint32_t, 3>> requiredThreads; ///< .reqntid
    bool needsClusters = false;
    bool inInitializer = false; ///< some variable starts out with its address
    const Function* aliasOf = nullptr;

    std::string_view body; ///< with its braces; empty if the module only declares the function
    Position bodyPosition;
    const Names* names = nullptr; ///< those that the body sees
};

struct Outline {
    std::string_view text;
    unsigned version = 0;      ///< 85 for ISA 8.5; the highest among the units
    unsigned architecture = 0; ///< 75 for sm_75; the lowest among the units
    std::deque<Function> functions;
    std::deque<Declaration> variables;
    /// The variables that a loader must allocate.
    std::vector<const Declaration*> deviceVariables;
    std::deque<Names> units; ///< several if the module is linked; see units.h
    uint64_t initializedBytes = 0;
};

struct Operand {
    enum class Kind : uint8_t {
        Constant,
        Register, ///< `declaration`, and `index` in its range
        Special,  ///< a special register, by `name`
        Variable, ///< the address of `declaration`, plus `offset`; `a[i]` has its index in `elements`
        Function,
        Label,   ///< `index` into Body::labels
        Sink,    ///< `_`
        Address, ///< `[elements[0] + offset]`; texture instructions have further elements
        Vector,  ///< `{a, b}`
        List,    ///< `(a, b)`
        Pair,    ///< `d|p`
    };

    Kind kind = Kind::Constant;
    bool negated = false; ///< `!p`, or `-a` in video instructions
    uint32_t index = 0;
    Position position;
    std::string_view name;
    std::string_view selector; ///< `x` in `%tid.x`, `b3210` in a video operand
    int64_t offset = 0;
    Constant constant;
    const Declaration* declaration = nullptr;
    const Function* function = nullptr;
    std::vector<Operand> elements;
};

struct Instruction {
    Position position;
    std::optional<Operand> guard;
    std::string spelling; ///< the mnemonic and its modifiers: `ld.global.f32`
    std::vector<Operand> operands;
};

struct Label {
    enum class Kind : uint8_t { Code, BranchTargets, CallTargets, CallPrototype };

    Kind kind = Kind::Code;
    size_t instruction = 0;       ///< Code: the index of the instruction after it
    std::vector<Operand> targets; ///< BranchTargets and CallTargets
    Signature prototype;
};

struct Body {
    std::deque<Declaration> declarations;
    std::vector<Instruction> instructions;
    std::vector<Label> labels;
    uint64_t initializedBytes = 0;
};

} // namespace heddle::ptx
