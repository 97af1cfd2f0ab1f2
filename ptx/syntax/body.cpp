// Parses a function's statements and resolves their names through the nested scopes.
#include "ptx/limits.h"
#include "ptx/syntax/declaration.h"
#include "ptx/syntax/parser.h"
#include "ptx/syntax/special.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

namespace heddle::ptx {
namespace {

struct Scope {
    std::unordered_map<std::string_view, const Declaration*> variables;
    std::unordered_map<std::string_view, const Declaration*> ranges; ///< by the name before the number
    std::unordered_map<std::string_view, uint32_t> labels;
    size_t firstInstruction = 0;
    size_t firstLabel = 0;
};

/// A label may come after its uses, so an unknown name is kept as a label with this index until its scope
/// ends.
constexpr uint32_t unresolved = UINT32_MAX;

class BodyParser {
public:
    explicit BodyParser(const Function& function)
        : lexer_(function.body, function.bodyPosition), names_(*function.names) {
        scopes_.emplace_back();
        for (const auto* list : {&function.signature.results, &function.signature.parameters})
            for (const Declaration& parameter : *list)
                declare(parameter);
    }

    Body parse() && {
        parseBlock();
        forEachOpenLabel(scopes_.back(), [](const Operand& use) {
            invalid(use.position, format("'{}' is not declared", use.name));
        });
        return std::move(body_);
    }

private:
    void parseBlock() {
        Lexer::Nesting nesting(lexer_);
        lexer_.expect("{");
        scopes_.push_back({.firstInstruction = body_.instructions.size(), .firstLabel = body_.labels.size()});
        while (!lexer_.accept("}"))
            parseStatement();

        const Scope& scope = scopes_.back();
        if (!scope.labels.empty())
            forEachOpenLabel(scope, [&](Operand& use) {
                if (auto found = scope.labels.find(use.name); found != scope.labels.end())
                    use.index = found->second;
            });
        scopes_.pop_back();
    }

    void parseStatement() {
        if (lexer_.at(Token::Kind::Identifier)) {
            Token name = lexer_.next();
            if (lexer_.accept(":"))
                parseLabel(name);
            else
                parseInstruction(name, std::nullopt);
        } else if (lexer_.accept("@")) {
            Operand guard = parseOperand();
            if (guard.kind != Operand::Kind::Register || !guard.declaration->type.isPredicate())
                invalid(guard.position, "a guard must be a declared predicate register");
            parseInstruction(lexer_.expect(Token::Kind::Identifier, "an instruction"), std::move(guard));
        } else if (lexer_.at("{")) {
            parseBlock();
        } else if (!skipHint(lexer_) && !lexer_.accept(";")) {
            Linkage linkage = lexer_.accept(".extern") ? Linkage::Extern : Linkage::Internal;
            if (!atDeclaration(lexer_))
                lexer_.expected("a statement");
            parseDeclarations(lexer_, linkage, names_, body_.initializedBytes,
                              [&](Declaration variable) -> Declaration& {
                                  declare(body_.declarations.emplace_back(std::move(variable)));
                                  return body_.declarations.back();
                              });
        }
    }

    void parseLabel(const Token& name) {
        if (!scopes_.back().labels.emplace(name.text, body_.labels.size()).second)
            invalid(name.position, format("label '{}' is defined twice", name.text));
        Label label{.instruction = body_.instructions.size()};
        if (lexer_.at(".branchtargets") || lexer_.at(".calltargets")) {
            label.kind =
                lexer_.next().text == "calltargets" ? Label::Kind::CallTargets : Label::Kind::BranchTargets;
            label.targets = parseOperands(";");
        } else if (lexer_.accept(".callprototype")) {
            label.kind = Label::Kind::CallPrototype;
            label.prototype.results = parseParameters(lexer_);
            lexer_.expect(Token::Kind::Identifier, "'_'");
            label.prototype.parameters = parseParameters(lexer_);
            while (lexer_.at(Token::Kind::Directive) ||
                   lexer_.at(Token::Kind::Integer)) // .noreturn, ABI hints
                lexer_.next();
            lexer_.expect(";");
        }
        body_.labels.push_back(std::move(label));
    }

    void parseInstruction(const Token& mnemonic, std::optional<Operand> guard) {
        Instruction instruction{mnemonic.position, std::move(guard), std::string(mnemonic.text)};
        while (lexer_.at(Token::Kind::Directive))
            instruction.spelling.append(".").append(lexer_.next().text);
        inCall_ = mnemonic.text == "call";
        instruction.operands = parseOperands(";");
        if (mnemonic.text != "mov" && mnemonic.text != "cvta") // for the others, `a[i]` is `[a[i]]`
            for (Operand& operand : instruction.operands)
                if (operand.kind == Operand::Kind::Variable && !operand.elements.empty())
                    operand = {
                        .kind = Operand::Kind::Address, .position = operand.position, .elements = {operand}};
        body_.instructions.push_back(std::move(instruction));
    }

    std::vector<Operand> parseOperands(std::string_view terminator) {
        Lexer::Nesting nesting(lexer_);
        std::vector<Operand> operands;
        if (lexer_.accept(terminator))
            return operands;
        operands.reserve(terminator == ";" ? 4 : 1);
        do {
            Operand operand = parseOperand();
            if (lexer_.accept("|")) {
                Operand first =
                    std::exchange(operand, {.kind = Operand::Kind::Pair, .position = operand.position});
                operand.elements.push_back(std::move(first));
                operand.elements.push_back(parseOperand());
            }
            operands.push_back(std::move(operand));
        } while (lexer_.accept(","));
        if (!lexer_.accept(terminator))
            lexer_.expected(format("',' or '{}'", terminator));
        return operands;
    }

    Operand parseOperand() {
        Operand operand{.position = lexer_.peek().position};
        if (isName(lexer_.peek()))
            return parseName();
        if (lexer_.accept("[")) {
            operand.kind = Operand::Kind::Address;
            operand.elements = parseOperands("]");
            if (operand.elements.empty())
                invalid(operand.position, "an address cannot be empty");
            operand.offset = std::exchange(operand.elements.front().offset, 0);
            lexer_.accept(".unified");
        } else if (lexer_.accept("{")) {
            operand.kind = Operand::Kind::Vector;
            operand.elements = parseOperands("}");
        } else if (inCall_ && lexer_.accept("(")) {
            operand.kind = Operand::Kind::List;
            operand.elements = parseOperands(")");
        } else if (atNegatedName()) {
            lexer_.next();
            operand = parseName();
            operand.negated = true;
        } else {
            operand.constant = parseConstant(lexer_);
        }
        return operand;
    }

    static bool isName(const Token& token) {
        return token.kind == Token::Kind::Identifier && token.text != "WARP_SZ";
    }

    bool atNegatedName() const {
        if (!lexer_.at("!") && !lexer_.at("-"))
            return false;
        Lexer ahead = lexer_;
        ahead.next();
        return isName(ahead.peek());
    }

    Operand parseName() {
        Token name = lexer_.next();
        Operand operand{.position = name.position, .name = name.text};
        resolve(operand);
        if (lexer_.at(Token::Kind::Directive))
            operand.selector = lexer_.next().text;
        if (operand.kind == Operand::Kind::Variable && lexer_.accept("[")) {
            Lexer::Nesting nesting(lexer_);
            Operand subscript = parseOperand();
            if (subscript.kind != Operand::Kind::Register && subscript.kind != Operand::Kind::Constant)
                invalid(subscript.position, "an index must be a register or a constant");
            operand.elements.push_back(std::move(subscript));
            lexer_.expect("]");
        } else {
            operand.offset = parseOffset(lexer_);
        }
        return operand;
    }

    void declare(const Declaration& declaration) {
        auto& names = declaration.range ? scopes_.back().ranges : scopes_.back().variables;
        if (!names.emplace(declaration.name, &declaration).second && declaration.name != "_")
            invalid(declaration.position, format("'{}' is declared twice", declaration.name));
    }

    void resolve(Operand& operand) const {
        if (operand.name == "_") {
            operand.kind = Operand::Kind::Sink;
            return;
        }
        for (const Scope& scope : std::views::reverse(scopes_))
            if (resolveIn(scope, operand))
                return;
        if (auto found = names_.find(operand.name); found == names_.end()) {
            operand.kind = isSpecialRegister(operand.name) ? Operand::Kind::Special : Operand::Kind::Label;
            operand.index = unresolved;
        } else if (const auto* function = std::get_if<Function*>(&found->second)) {
            operand.kind = Operand::Kind::Function;
            operand.function = (*function)->aliasOf ? (*function)->aliasOf : *function;
        } else {
            bind(operand, std::get<Declaration*>(found->second));
        }
    }

    static bool resolveIn(const Scope& scope, Operand& operand) {
        std::string_view name = operand.name;
        // The stem of a range may itself end in digits, so each split is tried.
        constexpr size_t mostDigits = 10;
        size_t earliest = name.size() - std::min(name.size(), mostDigits);
        for (size_t split = earliest + (name.substr(earliest).find_last_not_of("0123456789") + 1);
             split < name.size(); ++split) {
            auto found = scope.ranges.find(name.substr(0, split));
            uint32_t index = 0;
            if (found != scope.ranges.end() &&
                std::from_chars(name.begin() + split, name.end(), index).ec == std::errc() &&
                index < found->second->range) {
                operand.index = index;
                bind(operand, found->second);
                return true;
            }
        }
        auto found = scope.variables.find(name);
        if (found != scope.variables.end())
            bind(operand, found->second);
        return found != scope.variables.end();
    }

    static void bind(Operand& operand, const Declaration* declaration) {
        operand.kind =
            declaration->space == Space::Register ? Operand::Kind::Register : Operand::Kind::Variable;
        operand.declaration = declaration;
    }

    /// Visits the operands, since the scope began, that name nothing yet.
    void forEachOpenLabel(const Scope& scope, const std::function<void(Operand&)>& visit) {
        for (Instruction& instruction : body_.instructions | std::views::drop(scope.firstInstruction))
            forEachOpenLabel(instruction.operands, visit);
        for (Label& label : body_.labels | std::views::drop(scope.firstLabel))
            forEachOpenLabel(label.targets, visit);
    }

    static void forEachOpenLabel(std::vector<Operand>& operands, const std::function<void(Operand&)>& visit) {
        for (Operand& operand : operands) {
            if (operand.kind == Operand::Kind::Label && operand.index == unresolved)
                visit(operand);
            forEachOpenLabel(operand.elements, visit);
        }
    }

    Lexer lexer_;
    const Names& names_;
    Body body_;
    std::vector<Scope> scopes_;
    bool inCall_ = false; ///< only there do parentheses make a list instead of an expression
};

/// A tree takes far more time and memory than its text, so a long body is first measured by its punctuation.
void checkSize(const Function& function) {
    if (function.body.size() <= limits::statements)
        return;
    std::array<uint64_t, 256> counts{};
    for (unsigned char c : function.body)
        ++counts[c];
    checkLimit(function.position, counts[';'], limits::statements, "statements in a function");
    checkLimit(function.position,
               counts[','] + counts['|'] + counts['['] + counts['{'] + counts['('] + counts[':'],
               limits::operands, "operands and labels in a function");
}

} // namespace

Body parseBody(const Outline& /*outline*/, const Function& function) {
    checkSize(function);
    return BodyParser(function).parse();
}

} // namespace heddle::ptx
