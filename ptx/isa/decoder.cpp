#include "ptx/isa/decoder.h"

#include "ptx/limits.h"
#include "ptx/syntax/parser.h"
#include "support/split.h"
#include "support/text.h"

#include <algorithm>

namespace heddle::ptx {
namespace {

/// Later versions may have mnemonics and modifiers that we have never heard of.
constexpr unsigned newestKnownVersion = 90;

bool contains(std::span<const std::string_view> words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
}

bool matches(const Pattern& pattern, std::span<const std::string_view> modifiers) {
    const std::vector<ModifierSlot>& slots = pattern.modifiers;
    std::vector<bool> filled(slots.size());
    size_t nextTypeSlot = 0;
    for (std::string_view modifier : modifiers) {
        bool isType = Type::find(modifier).has_value();
        size_t i = isType ? nextTypeSlot : 0;
        while (i < slots.size() && (filled[i] || !contains(slots[i].words, modifier)))
            ++i;
        if (i == slots.size())
            return false;
        filled[i] = true;
        if (isType)
            nextTypeSlot = i + 1;
    }
    for (size_t i = 0; i < slots.size(); ++i)
        if (!filled[i] && !slots[i].optional)
            return false;
    return true;
}

std::optional<Type> typeOf(const OperandRule& rule, std::span<const Type> types) {
    if (rule.address || rule.type == "any")
        return std::nullopt;
    if (rule.type.empty())
        return types.front();
    if (rule.type == "last")
        return types.back();
    return rule.type == "wide" ? types.front().widened() : Type::named(rule.type);
}

void checkScalar(const Operand& operand, const OperandRule& rule, const Type& type) {
    using enum Operand::Kind;
    if (operand.kind == Register) {
        const Type& declared = operand.declaration->type;
        bool fits = rule.data ? declared.bits >= type.bits : declared.bits == type.bits;
        if (!fits)
            invalid(operand.position, format("'{}' is a .{} register, but a .{} is needed", operand.name,
                                             declared.name, type.name));
    } else if (rule.written) {
        if (operand.kind != Sink)
            invalid(operand.position, "a result needs a register");
    } else if (operand.kind == Constant) {
        if (!operand.constant.as(type))
            invalid(operand.position, format("a float cannot be a .{} operand", type.name));
    } else if (operand.kind != Special && operand.kind != Variable && operand.kind != Function &&
               (operand.kind != Sink || !rule.data)) {
        invalid(operand.position, "expected a register or a constant");
    }
}

void checkOperand(const Operand& operand, const OperandRule& rule, const Type& type, unsigned vector) {
    if (rule.pair && operand.kind == Operand::Kind::Pair) {
        checkOperand(operand.elements[0], rule, type, vector);
        checkScalar(operand.elements[1], rule, Type::named("pred"));
    } else if (rule.data && operand.kind == Operand::Kind::Vector) {
        // Without `.vN`, ptxas lets several registers share one value.
        size_t count = operand.elements.size();
        if (vector > 1 ? count != vector : count == 0 || type.bytes() % count != 0)
            invalid(operand.position, format("a vector of {} does not fit this instruction", count));
        Type element = vector > 1 || count == 1 ? type : Type::integer(Type::Kind::Bits, type.bits / count);
        for (const Operand& part : operand.elements)
            checkScalar(part, rule, element);
    } else {
        unsigned width = operand.declaration ? operand.declaration->vector : 1;
        if (operand.kind == Operand::Kind::Special && operand.selector.empty())
            width = 4; // lowering knows which of them have parts
        if (rule.data && vector > 1 && width != vector)
            invalid(operand.position, format("expected a vector of {}", vector));
        checkScalar(operand, rule, type);
    }
}

void checkOperands(const Instruction& instruction, const Opcode& opcode) {
    const std::vector<OperandRule>& rules = opcode.pattern->operands;
    size_t count = instruction.operands.size();
    size_t required = std::ranges::count(rules, false, &OperandRule::optional);
    if (count < required || count > rules.size())
        invalid(instruction.position,
                format("'{}' takes {}{} operands, not {}", instruction.spelling,
                       required < rules.size() ? format("{} to ", required) : "", rules.size(), count));

    for (size_t i = 0; i < count; ++i) {
        const Operand& operand = instruction.operands[i];
        if (rules[i].address != (operand.kind == Operand::Kind::Address))
            invalid(operand.position,
                    rules[i].address ? "expected an address" : "an address cannot be used here");
        if (const std::optional<Type>& type = opcode.operandTypes[i])
            checkOperand(operand, rules[i], *type, opcode.vector);
    }
}

} // namespace

bool Opcode::has(std::string_view modifier) const {
    return contains(modifiers, modifier);
}

std::optional<Opcode> findOpcode(std::string_view spelling) {
    std::vector<std::string_view> words = split(spelling, ".");
    Opcode opcode{.modifiers = {words.begin() + 1, words.end()}};
    auto pattern = std::ranges::find_if(patterns(), [&](const Pattern& candidate) {
        return candidate.mnemonic == words.front() && matches(candidate, opcode.modifiers);
    });
    if (pattern == patterns().end())
        return std::nullopt;

    opcode.pattern = &*pattern;
    for (std::string_view modifier : opcode.modifiers) {
        if (auto type = Type::find(modifier))
            opcode.types.push_back(*type);
        else if (auto space = findSpace(modifier))
            opcode.space = *space;
        else if (modifier == "v2" || modifier == "v4" || modifier == "v8")
            opcode.vector = modifier[1] - '0';
    }
    for (const OperandRule& rule : pattern->operands)
        opcode.operandTypes.push_back(typeOf(rule, opcode.types));
    return opcode;
}

const Opcode* Decoder::decode(const Instruction& instruction) {
    auto [entry, isNew] = known_.try_emplace(instruction.spelling);
    std::optional<Opcode>& opcode = entry->second;
    if (isNew)
        opcode = findOpcode(entry->first); // the opcode points into the key
    if (!opcode) {
        checkVocabulary(instruction);
        return nullptr;
    }
    checkOperands(instruction, *opcode);
    return &*opcode;
}

/// Wrongly refusing a module costs all its kernels, and ptxas accepts more than the manual says. So a
/// spelling without a form is invalid only if it holds a word that its mnemonic never takes.
void Decoder::checkVocabulary(const Instruction& instruction) const {
    std::vector<std::string_view> words = split(instruction.spelling, ".");
    std::string_view mnemonic = words.front();
    if (version_ > newestKnownVersion || isLackingMnemonic(mnemonic))
        return;

    std::vector<std::string_view> vocabulary;
    for (const Pattern& pattern : patterns()) {
        if (pattern.mnemonic != mnemonic)
            continue;
        vocabulary.push_back(mnemonic);
        for (const ModifierSlot& slot : pattern.modifiers)
            std::ranges::copy(slot.words, std::back_inserter(vocabulary));
    }
    if (vocabulary.empty())
        invalid(instruction.position, format("'{}' is not a PTX instruction", mnemonic));
    for (std::string_view word : words)
        if (!contains(vocabulary, word) && !Type::find(word))
            invalid(instruction.position, format("'{}' has no modifier '.{}'", mnemonic, word));
}

void checkInstructions(const Outline& outline) {
    Decoder decoder(outline);
    uint64_t initializedBytes = outline.initializedBytes;
    for (const Function& function : outline.functions) {
        if (function.body.empty())
            continue;
        Body body = parseBody(outline, function);
        initializedBytes += body.initializedBytes;
        checkLimit(function.position, initializedBytes, limits::initializerBytes, "bytes of initialisers");
        for (const Instruction& instruction : body.instructions)
            decoder.decode(instruction);
    }
}

} // namespace heddle::ptx
