#include "tests/kernels/cases.h"

#include "ptx/isa/decoder.h"
#include "support/text.h"

#include <cstdlib>
#include <set>

namespace heddle::model {
namespace {

using Words = std::vector<std::string_view>;

/// The choices for each place in a spelling, where an empty word leaves the place out.
std::vector<Words> placesOf(const ptx::Form& form) {
    std::vector<Words> places(1);
    for (const ptx::Pattern& pattern : ptx::patterns()) {
        if (pattern.form != &form)
            continue;
        places.resize(1);
        places.front().push_back(pattern.mnemonic);
        for (const ptx::ModifierSlot& slot : pattern.modifiers) {
            places.push_back(slot.words);
            if (slot.optional)
                places.back().emplace_back();
        }
    }
    return places;
}

std::vector<Words> combinationsOf(const std::vector<Words>& places) {
    std::vector<Words> combinations(1);
    for (const Words& place : places) {
        std::vector<Words> longer;
        for (const Words& start : combinations)
            for (std::string_view word : place)
                longer.emplace_back(start).push_back(word);
        combinations = std::move(longer);
    }
    return combinations;
}

/// Takes the combinations that bring the most new pairs first.
std::vector<Words> coverPairs(const std::vector<Words>& combinations) {
    std::set<std::tuple<size_t, size_t, std::string_view, std::string_view>> covered;
    size_t places = combinations.front().size();
    std::vector<Words> chosen;
    for (size_t wanted = places * (places - 1) / 2; wanted > 0; --wanted) {
        for (const Words& words : combinations) {
            std::vector<decltype(covered)::value_type> fresh;
            for (size_t i = 0; i < places; ++i)
                for (size_t j = 0; j < i; ++j)
                    if (!covered.contains({i, j, words[i], words[j]}))
                        fresh.emplace_back(i, j, words[i], words[j]);
            if (fresh.size() >= wanted) {
                covered.insert(fresh.begin(), fresh.end());
                chosen.push_back(words);
            }
        }
    }
    return chosen;
}

bool hasAny(const Case& c, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return c.has(word); });
}

void decorateSimd(Case& c, unsigned count, Random& random) {
    std::string letter = count == 2 ? "h" : "b";
    for (size_t source : {0, 1}) {
        if (random() % 2 == 0)
            continue;
        c.sources[source].selector = letter;
        for (unsigned lane = 0; lane < count; ++lane)
            c.sources[source].selector += std::to_string(random() % (2 * count));
    }
    std::string mask;
    for (unsigned lane = count; lane-- > 0;)
        mask += random() % 2 == 0 ? "" : std::to_string(lane);
    c.result.selector = mask.empty() ? "" : letter + mask;
}

void decorateVideo(Case& c, Random& random) {
    char last = c.words.front().back();
    if (last == '2' || last == '4') {
        decorateSimd(c, last - '0', random);
        return;
    }
    auto part = [&] {
        static constexpr const char* parts[] = {"b0", "b1", "b2", "b3", "h0", "h1"};
        return random() % 2 == 0 ? "" : parts[random() % std::size(parts)];
    };
    c.sources[0].selector = part();
    c.sources[1].selector = part();
    if (c.is("vmad")) {
        c.sources[0].negated = !c.has("po") && random() % 3 == 0;
        c.sources[1].negated = !c.has("po") && random() % 3 == 0;
        c.sources[2].negated =
            !c.has("po") && c.sources[0].negated == c.sources[1].negated && random() % 2 == 0;
    } else if (!hasAny(c, {"add", "min", "max"})) {
        c.result.selector = part();
        if (c.result.selector.empty())
            c.sources.pop_back();
    }
}

std::string declare(std::string_view name, const Operand& operand) {
    return operand.format.kind == 'p' ? format(".reg .pred {}; ", name)
                                      : format(".reg .b{} {}; ", operand.registerBits, name);
}

std::string mention(std::string_view name, const Operand& operand) {
    std::string_view negation = operand.format.kind == 'p' ? "!" : "-";
    return format("{}{}{}{}", operand.negated ? negation : "", name, operand.selector.empty() ? "" : ".",
                  operand.selector);
}

/// Fills the sources' registers from `in0` to `in4`, and leaves the results in `value` and `flag`.
std::string branchFor(const Case& c) {
    std::string text = declare("d", c.result) + ".reg .pred p; .reg .b32 carry; ";
    std::string instruction =
        format("{} {}{}", c.spelling, mention("d", c.result), c.flag == Case::Flag::Predicate ? "|p" : "");
    for (size_t i = 0; i < c.sources.size(); ++i) {
        const Operand& source = c.sources[i];
        std::string name = format("s{}", i);
        std::string input = source.constant ? format("{:#x}", *source.constant) : format("in{}", i);
        text += declare(name, source);
        text += source.format.kind == 'p' ? format("setp.ne.u64 {}, {}, 0; ", name, input)
                                          : format("cvt.u{}.u64 {}, {}; ", source.registerBits, name, input);
        if (c.flag == Case::Flag::Carry && i + 1 == c.sources.size())
            text += format("selp.u32 carry, 1, 0, {}; add.cc.u32 carry, carry, -1; ", name);
        else
            instruction += ", " + (c.is("lop3") && i == 3 ? input : mention(name, source));
    }
    text += instruction + "; ";
    text += c.result.format.kind == 'p' ? "selp.u64 value, 1, 0, d;"
                                        : format("cvt.u64.u{} value, d;", c.result.registerBits);
    if (c.flag != Case::Flag::None)
        text += c.flag == Case::Flag::Carry ? " addc.u64 flag, 0, 0;" : " selp.u64 flag, 1, 0, p;";
    return text;
}

std::span<const Model> modelsOf(ptx::Family family) {
    switch (family) {
    case ptx::Family::Integer:
        return integerModels();
    case ptx::Family::Bits:
        return bitModels();
    case ptx::Family::Float:
        return floatModels();
    case ptx::Family::Compare:
        return compareModels();
    case ptx::Family::Convert:
        return convertModels();
    case ptx::Family::Video:
        return videoModels();
    default:
        return {};
    }
}

ptx::Opcode opcodeOf(const Case& c) {
    if (auto opcode = ptx::findOpcode(c.spelling))
        return *opcode;
    throw std::runtime_error("no form has " + c.spelling);
}

Operand operandOf(const std::optional<ptx::Type>& type) {
    std::optional<Format> format = type ? Format::find(type->name) : std::nullopt;
    if (!format)
        throw std::runtime_error("the models lack the type of an operand");
    return {.format = *format, .registerBits = format->totalBits()};
}

} // namespace

bool isFullRun() {
    return std::getenv("HEDDLE_TEST_FULL") != nullptr;
}

std::vector<std::string> spellingsOf(const ptx::Form& form, Coverage coverage) {
    constexpr size_t few = 32;
    std::vector<Words> combinations = combinationsOf(placesOf(form));
    if (coverage == Coverage::Pairs && combinations.size() > few)
        combinations = coverPairs(combinations);
    std::vector<std::string> spellings;
    for (const Words& words : combinations) {
        std::string& spelling = spellings.emplace_back(words.front());
        for (std::string_view word : std::span(words).subspan(1))
            spelling += word.empty() ? "" : format(".{}", word);
    }
    return spellings;
}

Case caseOf(const std::string& spelling, Random& random) {
    Case c(spelling);
    ptx::Opcode opcode = opcodeOf(c);
    const std::vector<ptx::OperandRule>& rules = opcode.pattern->operands;
    ptx::Family family = opcode.pattern->form->family;
    bool takesAll = family == ptx::Family::Video || hasAny(c, {"and", "or", "xor", "abs"}) ||
                    (family == ptx::Family::Float && random() % 2 == 0);

    for (size_t i = 0; i < rules.size() && (!rules[i].optional || takesAll); ++i) {
        Operand operand = operandOf(opcode.operandTypes[i]);
        bool mayWiden = !operand.format.isFloat() && !c.has("bf16");
        while (rules[i].data && mayWiden && operand.registerBits < 64 && random() % 3 == 0)
            operand.registerBits *= 2;
        operand.negated = rules[i].optional && operand.format.kind == 'p' && random() % 2 == 0;
        (i == 0 ? c.result : c.sources.emplace_back()) = operand;
    }

    if (rules.front().pair)
        c.flag = Case::Flag::Predicate;
    if (c.has("cc") || c.is("addc") || c.is("subc") || c.is("madc")) {
        c.flag = Case::Flag::Carry;
        c.sources.push_back(operandOf(ptx::Type::named("pred")));
    }
    if (c.is("lop3"))
        c.sources[3].constant = random() % 256;
    if (family == ptx::Family::Video)
        decorateVideo(c, random);
    return c;
}

std::vector<Case> casesOf(ptx::Family family, Coverage coverage) {
    Random random = seeded();
    std::vector<Case> cases;
    for (const ptx::Form& form : ptx::forms())
        if (form.family == family)
            for (const std::string& spelling : spellingsOf(form, coverage))
                for (int tables = spelling.starts_with("lop3") ? 16 : 1; tables > 0; --tables)
                    cases.push_back(caseOf(spelling, random));
    return cases;
}

const Model& modelOf(const Case& c) {
    for (const Model& model : modelsOf(opcodeOf(c).pattern->form->family))
        if (c.is(model.mnemonic))
            return model;
    throw std::runtime_error("there is no model of " + c.spelling);
}

std::string switchOver(std::span<const std::string> branches) {
    std::string targets;
    std::string bodies;
    for (size_t i = 0; i < branches.size(); ++i) {
        targets += format("{}case{}", i == 0 ? "" : ", ", i);
        bodies += format("case{}: {{ {} bra.uni done; }}\n", i, branches[i]);
    }
    return format(".reg .u32 chosen;\nmov.u32 chosen, %ctaid.y;\ncases: .branchtargets {};\n"
                  "brx.idx.uni chosen, cases;\n{}done:\n",
                  targets, bodies);
}

std::string kernelFor(std::span<const Case> cases) {
    std::vector<std::string> branches;
    std::ranges::transform(cases, std::back_inserter(branches), branchFor);
    return format(R"(.visible .entry run(.param .u64 inputs, .param .u64 outcomes) {{
.reg .u32 row, x, y, z;
.reg .b64 address, in<5>, value, flag;
mov.u32 x, %ctaid.y; mov.u32 y, %nctaid.x; mov.u32 z, %ctaid.x; mad.lo.u32 row, x, y, z;
mov.u32 x, %ntid.x; mov.u32 y, %tid.x; mad.lo.u32 row, row, x, y;
ld.param.u64 address, [inputs];
mad.wide.u32 address, row, {}, address;
ld.global.b64 in0, [address]; ld.global.b64 in1, [address+8]; ld.global.b64 in2, [address+16];
ld.global.b64 in3, [address+24]; ld.global.b64 in4, [address+32];
mov.b64 flag, 0;
{}ld.param.u64 address, [outcomes];
mad.wide.u32 address, row, {}, address;
st.global.v2.b64 [address], {{value, flag}};
}}
)",
                  sizeof(Inputs), switchOver(branches), sizeof(Outcome));
}

} // namespace heddle::model
