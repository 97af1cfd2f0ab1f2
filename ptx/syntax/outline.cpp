// Parses a module's top level: its header, its variables and its functions' signatures.
#include "ptx/cache/hash.h"
#include "ptx/limits.h"
#include "ptx/syntax/declaration.h"
#include "ptx/syntax/linkage.h"
#include "ptx/syntax/parser.h"
#include "ptx/syntax/units.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <unordered_set>

namespace heddle::ptx {
namespace {

constexpr unsigned newestMajorVersion = 9;

class OutlineParser {
public:
    Outline parse(std::string_view text) && {
        for (std::string_view unit : unitsOf(text)) {
            lexer_ = Lexer(unit);
            outline_.units.emplace_back();
            parseVersion();
            parseTarget();
            while (!lexer_.at(Token::Kind::End))
                parseStatement();
        }
        listDeviceVariables();
        return std::move(outline_);
    }

private:
    void parseVersion() {
        lexer_.expect(".version");
        Token token = lexer_.expect(Token::Kind::Float, "a version such as 8.5");
        unsigned major = 0;
        const char* dot = std::from_chars(token.text.begin(), token.text.end(), major).ptr;
        if (major == 0 || token.text.end() - dot != 2 || *dot != '.' || dot[1] < '0' || dot[1] > '9')
            invalid(token.position, "expected a version such as 8.5");
        if (major > newestMajorVersion)
            throw Error(
                Error::Kind::UnsupportedVersion,
                format("PTX {} is newer than the {}.x that Heddle reads", token.text, newestMajorVersion),
                token.position);
        outline_.version = std::max(outline_.version, major * 10 + (dot[1] - '0'));
    }

    void parseTarget() {
        Position position = lexer_.peek().position;
        lexer_.expect(".target");
        unsigned architecture = 0;
        do {
            std::string_view word = lexer_.expect(Token::Kind::Identifier, "a target such as sm_75").text;
            if (word.starts_with("sm_") || word.starts_with("compute_"))
                std::from_chars(word.begin() + word.find('_') + 1, word.end(), architecture);
        } while (lexer_.accept(","));
        if (architecture == 0 && outline_.architecture == 0)
            invalid(position, "expected a target such as sm_75");
        if (architecture != 0 && (!isLinked() || architecture < outline_.architecture))
            outline_.architecture = architecture;
    }

    void parseStatement() {
        if (skipHint(lexer_) || lexer_.accept(";"))
            return;
        if (lexer_.at(".target"))
            parseTarget();
        else if (lexer_.accept(".address_size"))
            parseAddressSize();
        else if (lexer_.accept(".alias"))
            parseAlias();
        else
            parseDefinition(parseLinkage());
    }

    void parseAddressSize() {
        Position position = lexer_.peek().position;
        if (parseIntegerLiteral(lexer_) != 64)
            invalid(position, "a 64-bit program needs '.address_size 64'");
    }

    void parseAlias() {
        Function& alias = parseFunctionName();
        lexer_.expect(",");
        const Function& original = parseFunctionName();
        if (&alias == &original || original.aliasOf || !alias.body.empty())
            invalid(alias.position, format("'{}' cannot be an alias of '{}'", alias.name, original.name));
        alias.aliasOf = &original;
        lexer_.expect(";");
    }

    Function& parseFunctionName() {
        auto found = names().find(lexer_.peek().text);
        if (found == names().end() || !std::holds_alternative<Function*>(found->second))
            lexer_.expected("a declared function");
        lexer_.next();
        return *std::get<Function*>(found->second);
    }

    Linkage parseLinkage() {
        static constexpr std::pair<std::string_view, Linkage> linkages[] = {{".visible", Linkage::Visible},
                                                                            {".extern", Linkage::Extern},
                                                                            {".weak", Linkage::Weak},
                                                                            {".common", Linkage::Common}};
        for (auto [spelling, linkage] : linkages)
            if (lexer_.accept(spelling))
                return linkage;
        return Linkage::Internal;
    }

    void parseDefinition(Linkage linkage) {
        if (lexer_.at(".entry") || lexer_.at(".func"))
            declare(parseFunction(linkage));
        else if (atDeclaration(lexer_))
            parseDeclarations(
                lexer_, linkage, names(), outline_.initializedBytes,
                [&](Declaration variable) -> Declaration& { return declare(std::move(variable)); });
        else
            lexer_.expected("a function or a variable");
    }

    Function parseFunction(Linkage linkage) {
        Function function;
        function.linkage = linkage;
        function.isKernel = lexer_.next().text == "entry";
        parseAttributes(lexer_);
        if (!function.isKernel)
            function.signature.results = parseParameters(lexer_);
        Token name = lexer_.expect(Token::Kind::Identifier, "the function's name");
        function.name = name.text;
        function.position = name.position;
        function.signature.parameters = parseParameters(lexer_);
        while (parseTuning(function)) {
        }
        if (lexer_.at("{")) {
            function.bodyPosition = lexer_.peek().position;
            function.body = lexer_.skipBlock();
        } else if (!lexer_.at(Token::Kind::Directive)) { // ptxas lets the next statement end a declaration
            lexer_.expect(";");
        }
        return function;
    }

    bool parseTuning(Function& function) {
        static constexpr std::string_view numbered[] = {
            ".maxnreg",      ".minnctapersm",         ".maxnctapersm", ".maxclusterrank",
            ".abi_preserve", ".abi_preserve_control", ".local_maxnreg"};
        if (lexer_.accept(".maxntid")) {
            function.maxThreads = parseExtent();
        } else if (lexer_.accept(".reqntid")) {
            function.requiredThreads = parseExtent();
        } else if (lexer_.accept(".reqnctapercluster")) {
            function.needsClusters |= parseExtent() != std::array<uint32_t, 3>{1, 1, 1};
        } else if (lexer_.accept(".explicitcluster") || lexer_.accept(".blocksareclusters")) {
            function.needsClusters = true;
        } else if (std::ranges::any_of(numbered, [&](auto spelling) { return lexer_.accept(spelling); })) {
            parseInteger(lexer_);
        } else {
            return lexer_.accept(".noreturn") || skipHint(lexer_);
        }
        return true;
    }

    std::array<uint32_t, 3> parseExtent() {
        std::array<uint32_t, 3> extent{1, 1, 1};
        for (uint32_t& size : extent) {
            Position position = lexer_.peek().position;
            uint64_t value = parseInteger(lexer_);
            if (value == 0 || value > UINT16_MAX)
                invalid(position, format("a size here is from 1 to {}", UINT16_MAX));
            size = static_cast<uint32_t>(value);
            if (!lexer_.accept(","))
                break;
        }
        return extent;
    }

    /// The earlier declaration of the same name, or a new empty one.
    template <class T>
    T& entryFor(const T& latest, std::deque<T>& all, bool isShared) {
        auto [entry, isNew] = names().try_emplace(latest.name);
        if (auto other = shared_.find(latest.name); isNew && isShared && other != shared_.end())
            entry->second = other->second;
        else if (isNew)
            entry->second = &all.emplace_back();
        checkLimit(latest.position, outline_.functions.size() + outline_.variables.size(),
                   limits::topLevelNames, "functions and variables");
        if (isShared)
            shared_.insert(*entry);
        if (!std::holds_alternative<T*>(entry->second))
            invalid(latest.position, format("'{}' is both a function and a variable", latest.name));
        return *std::get<T*>(entry->second);
    }

    /// A host finds a kernel by its name alone, so all units share even those that are not visible.
    void declare(Function function) {
        Function& entry = entryFor(function, outline_.functions,
                                   function.linkage != Linkage::Internal || function.isKernel);
        bool isNew = entry.name.empty();
        if (!isNew && isLinked())
            checkAgreement(entry, function);
        function.names = &names();
        function.id = isNew ? newId(function.name) : entry.id;
        function.inInitializer = entry.inInitializer;
        if (isNew || overrides(function, entry))
            entry = std::move(function);
    }

    /// The result is where the variable's initialiser goes.
    Declaration& declare(Declaration variable) {
        Declaration& entry = entryFor(variable, outline_.variables, variable.linkage != Linkage::Internal);
        bool isNew = entry.name.empty();
        if (!isNew && isLinked())
            checkAgreement(entry, variable);
        entry.alignment = variable.alignment = std::max(entry.alignment, variable.alignment);
        return (isNew || overrides(variable, entry) ? entry : overridden_) = std::move(variable);
    }

    /// It comes from the name, so that a call through another module's pointer traps or reaches this module's
    /// copy, but not some other function. C++ uses the low bits in pointers to members.
    uint64_t newId(std::string_view name) {
        uint32_t id = hashOf(name)[0] & 0x7fff'fffc;
        while (id == 0 || !ids_.insert(id).second)
            id += 4;
        return id;
    }

    Names& names() { return outline_.units.back(); }
    bool isLinked() const { return outline_.units.size() > 1; }

    void listDeviceVariables() {
        for (Declaration& variable : outline_.variables) {
            bool inDeviceMemory = variable.space == Space::Global || variable.space == Space::Const;
            if (inDeviceMemory && variable.linkage != Linkage::Extern) {
                variable.tableIndex = static_cast<uint32_t>(outline_.deviceVariables.size());
                outline_.deviceVariables.push_back(&variable);
            }
        }
    }

    Lexer lexer_{""};
    Outline outline_;
    Names shared_; ///< among the units
    Declaration overridden_;
    std::unordered_set<uint32_t> ids_;
};

} // namespace

Outline parseOutline(std::string_view text) {
    checkLimit({}, text.size(), limits::textBytes, "bytes of PTX");
    Outline outline = OutlineParser().parse(text);
    outline.text = text;
    return outline;
}

} // namespace heddle::ptx
