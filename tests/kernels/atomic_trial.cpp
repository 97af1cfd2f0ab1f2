// One block tries each spelling. Half its threads have a place of their own, with edge values. The others
// contend for two neighbouring places, with values whose result does not depend on the order.
#include "tests/kernels/trial.h"

#include "support/text.h"
#include "tests/conformance/fixture.h"
#include "tests/kernels/inputs.h"

#include <cmath>
#include <cstring>
#include <map>
#include <set>

namespace heddle::model {
namespace {

constexpr unsigned threads = 128;
constexpr unsigned cellBytes = 16;
constexpr unsigned spaceBytes = threads * cellBytes;

using Bytes = std::array<uint8_t, cellBytes>;
/// Global memory, and then what the block's shared memory starts and ends with.
using Memory = std::array<uint8_t, 2 * spaceBytes>;

struct Row {
    uint64_t place; ///< in Memory
    uint64_t replacement;
    Bytes operand;
    Bytes before;
};

struct Block {
    Memory memory;
    std::array<Row, threads> rows;
};

unsigned bytesOf(const Case& c) {
    return c.type().totalBits() / 8;
}

unsigned elementsOf(const Case& c) {
    return std::max(1, 2 * c.has("v2") + 4 * c.has("v4") + 8 * c.has("v8"));
}

bool isShared(const Case& c) {
    return c.has("shared") || c.has("shared::cta");
}

void write(const Case& c, uint8_t* place, uint64_t value) {
    std::memcpy(place, &value, bytesOf(c));
}

/// All NaNs read alike.
uint64_t read(const Case& c, const uint8_t* place) {
    uint64_t value = 0;
    std::memcpy(&value, place, bytesOf(c));
    const Format& type = c.type();
    return type.eachLane([&](unsigned lane) {
        uint64_t bits = type.lane(value, lane);
        return type.isFloat() && std::isnan(type.decode(bits)) ? type.canonicalNan() : bits;
    });
}

uint64_t updateInteger(const Case& c, uint64_t old, uint64_t operand, uint64_t replacement) {
    bool isLess = c.type().integer(operand) < c.type().integer(old);
    std::initializer_list<std::pair<std::string_view, uint64_t>> results = {
        {"and", old & operand},
        {"or", old | operand},
        {"xor", old ^ operand},
        {"add", old + operand},
        {"min", isLess ? operand : old},
        {"max", isLess ? old : operand},
        {"inc", old >= operand ? 0 : old + 1},
        {"dec", old == 0 || old > operand ? operand : old - 1},
        {"cas", old == operand ? replacement : old}};
    for (auto [operation, result] : results)
        if (c.has(operation))
            return result;
    return operand;
}

/// Floats change as the instruction of the operation's name would change them.
uint64_t updateFloat(const Case& c, uint64_t old, uint64_t operand) {
    const Model& model =
        *std::ranges::find_if(floatModels(), [&](const Model& m) { return c.has(m.mnemonic); });
    Case plain{std::string(model.mnemonic)};
    plain.types = {c.type()};
    plain.result = {c.type()};
    plain.sources = {plain.result, plain.result};
    return model.compute(plain, {old, operand}).bits;
}

uint64_t update(const Case& c, uint64_t old, uint64_t operand, uint64_t replacement) {
    const Format& type = c.type();
    return type.eachLane([&](unsigned lane) {
        return type.isFloat() ? updateFloat(c, type.lane(old, lane), type.lane(operand, lane))
                              : updateInteger(c, old, operand, replacement);
    });
}

uint64_t pickTame(const Case& c, Random& random) {
    const Format& type = c.type();
    if (type.isFloat())
        return type.eachLane([&](unsigned) { return type.encode(static_cast<Real>(random() % 6) - 2); });
    if (c.has("inc") || c.has("dec"))
        return 13;
    return c.has("cas") ? random() % 3 : pickValue(type, random);
}

Block prepare(const Case& c, Random& random) {
    Block block{};
    std::ranges::generate(block.memory, std::ref(random));
    unsigned width = bytesOf(c) * elementsOf(c);
    bool mayBeShared = !c.has("global") && !c.has("L2::cache_hint") && elementsOf(c) == 1;
    for (unsigned thread = 0; thread < threads; ++thread) {
        Row& row = block.rows[thread];
        bool contends = thread >= threads / 2;
        row.place = contends ? spaceBytes / 2 + thread % 2 * width
                             : thread * cellBytes + random() % (cellBytes / width) * width;
        if (isShared(c) || (mayBeShared && thread % 4 >= 2))
            row.place += spaceBytes;
        auto pick = [&] { return contends ? pickTame(c, random) : pickValue(c.type(), random); };
        for (unsigned offset = 0; offset < width; offset += bytesOf(c)) {
            uint64_t initial = pick();
            write(c, &block.memory[row.place + offset], initial);
            write(c, &row.operand[offset], thread % 5 == 0 ? initial : pick());
        }
        row.replacement = pick();
    }
    return block;
}

/// Takes the operand from `in0` and `in1`, and leaves what was there before in `out0` and `out1`.
std::string branchFor(const Case& c) {
    unsigned bits = c.type().totalBits();
    std::string text = format(".reg .b{0} a<8>, d<8>, c; cvt.u{0}.u64 c, replacement; ", bits);
    std::string after;
    std::string operand;
    std::string result;
    for (unsigned i = 0; i < elementsOf(c); ++i) {
        unsigned word = i * bits / 64;
        unsigned shift = i * bits % 64;
        text += format("shr.b64 part, in{}, {}; cvt.u{}.u64 a{}, part; ", word, shift, bits, i);
        after += format("cvt.u64.u{0} part, d{1}; shl.b64 part, part, {2}; or.b64 out{3}, out{3}, part; ",
                        bits, i, shift, word);
        operand += format("{}a{}", i == 0 ? "" : ", ", i);
        result += format("{}d{}", i == 0 ? "" : ", ", i);
    }
    auto braced = [&](const std::string& list) { return elementsOf(c) > 1 ? "{" + list + "}" : list; };
    std::string_view address = c.has("global") ? "inGlobal" : "anywhere";
    return format("{}{} {}[{}], {}{}{}; {}", text, c.spelling, c.is("atom") ? braced(result) + ", " : "",
                  isShared(c) ? "inShared" : address, braced(operand), c.has("cas") ? ", c" : "",
                  c.has("L2::cache_hint") ? ", replacement" : "", c.is("atom") ? after : "");
}

/// The updates of one place form a chain exactly if each value that was found is the first one, or one that
/// was left, and the only one that nobody found is the last.
std::optional<std::string> judge(const Case& c, const Block& start, const Block& end) {
    std::map<uint64_t, std::vector<std::pair<const Row*, unsigned>>> visits;
    for (const Row& row : end.rows)
        for (unsigned i = 0; i < elementsOf(c); ++i)
            visits[row.place + i * bytesOf(c)].emplace_back(&row, i * bytesOf(c));

    for (uint64_t place = 0; place < sizeof(Memory); place += bytesOf(c)) {
        uint64_t first = read(c, &start.memory[place]);
        uint64_t last = read(c, &end.memory[place]);
        uint64_t inOrder = first;
        std::multiset<uint64_t> left{first};
        std::multiset<uint64_t> found{last};
        for (auto [row, offset] : visits[place]) {
            uint64_t operand = read(c, &row->operand[offset]);
            uint64_t before = read(c, &row->before[offset]);
            inOrder = update(c, inOrder, operand, row->replacement);
            found.insert(before);
            left.insert(update(c, before, operand, row->replacement));
        }
        bool orderMatters = visits[place].size() > 1 && (c.has("exch") || c.has("cas"));
        if (!orderMatters && last != inOrder)
            return format("{} turns {:#x} at byte {} into {:#x}, not {:#x}", c.spelling, first, place, last,
                          inOrder);
        if (c.is("atom") && found != left)
            return format("the results of {} at byte {} form no chain", c.spelling, place);
    }
    return std::nullopt;
}

} // namespace

std::vector<Case> atomicCases(Coverage coverage) {
    std::vector<Case> cases;
    for (const ptx::Form& form : ptx::forms())
        if (form.syntax.starts_with("atom{") || form.syntax.starts_with("red{"))
            for (const std::string& spelling : spellingsOf(form, coverage))
                if (Case c(spelling); !isShared(c) || !c.has("L2::cache_hint"))
                    cases.push_back(c);
    return cases;
}

std::string atomicKernelFor(std::span<const Case> cases) {
    std::vector<std::string> branches;
    std::ranges::transform(cases, std::back_inserter(branches), branchFor);
    return format(R"(.visible .entry run(.param .u64 blocks) .maxntid {0} {{
.shared .align 16 .b8 cells[{1}];
.reg .pred isShared;
.reg .u32 thread, index, cell, inShared;
.reg .b64 block, image, row, place, replacement, in<2>, out<2>, part, inGlobal, anywhere;
ld.param.u64 block, [blocks];
mov.u32 index, %ctaid.y; mad.wide.u32 block, index, {2}, block;
mov.u32 thread, %tid.x; mad.wide.u32 image, thread, 16, block; mad.wide.u32 row, thread, {3}, block;
mov.u32 index, cells; mad.lo.u32 cell, thread, 16, index;
ld.global.v2.b64 {{in0, in1}}, [image+{1}]; st.shared.v2.b64 [cell], {{in0, in1}};
ld.global.v2.b64 {{place, replacement}}, [row+{4}]; ld.global.v2.b64 {{in0, in1}}, [row+{4}+16];
add.u64 inGlobal, block, place;
sub.u64 part, place, {1}; cvt.u32.u64 inShared, part; add.u32 inShared, inShared, index;
cvt.u64.u32 anywhere, inShared; cvta.shared.u64 anywhere, anywhere;
setp.ge.u64 isShared, place, {1}; selp.b64 anywhere, anywhere, inGlobal, isShared;
mov.b64 out0, 0; mov.b64 out1, 0;
bar.sync 0;
{5}bar.sync 0;
st.global.v2.b64 [row+{4}+32], {{out0, out1}};
ld.shared.v2.b64 {{in0, in1}}, [cell]; st.global.v2.b64 [image+{1}], {{in0, in1}};
}}
)",
                  threads, spaceBytes, sizeof(Block), sizeof(Row), sizeof(Memory), switchOver(branches));
}

Faults tryAtomics(std::span<const Case> cases) {
    Random random = seeded();
    return inBatches(cases, atomicKernelFor, [&](std::span<const Case> batch, CUfunction kernel) {
        std::vector<Block> starts;
        std::ranges::transform(batch, std::back_inserter(starts),
                               [&](const Case& c) { return prepare(c, random); });
        std::vector<Block> ends(starts.size());
        size_t bytes = std::span(starts).size_bytes();
        CUdeviceptr blocks = get(cuMemAlloc, bytes);
        std::array<void*, 1> arguments{&blocks};
        must(cuMemcpyHtoD(blocks, starts.data(), bytes));
        must(
            cuLaunchKernel(kernel, 1, batch.size(), 1, threads, 1, 1, 0, nullptr, arguments.data(), nullptr));
        must(cuMemcpyDtoH(ends.data(), blocks, bytes));
        must(cuMemFree(blocks));

        Faults faults;
        for (size_t i = 0; i < batch.size(); ++i)
            if (auto fault = judge(batch[i], starts[i], ends[i]))
                faults.push_back(*fault);
        return faults;
    });
}

} // namespace heddle::model
