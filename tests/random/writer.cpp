#include "writer.h"

#include "generator.h"

#include <bit>

namespace heddle::random_kernels {
namespace {

struct Binary {
    const char* ptx; ///< of the result and two operands
    uint32_t (*model)(uint32_t, uint32_t);
};

constexpr Binary binaries[] = {
    {"add.u32 {}, {}, {};", [](uint32_t a, uint32_t b) { return a + b; }},
    {"sub.u32 {}, {}, {};", [](uint32_t a, uint32_t b) { return a - b; }},
    {"xor.b32 {}, {}, {};", [](uint32_t a, uint32_t b) { return a ^ b; }},
    {"and.b32 {}, {}, {};", [](uint32_t a, uint32_t b) { return a & b; }},
    {"or.b32 {}, {}, {};", [](uint32_t a, uint32_t b) { return a | b; }},
    {"mul.lo.u32 {}, {}, {};", [](uint32_t a, uint32_t b) { return a * b; }},
    {"and.b32 %t, {2}, 7; shr.u32 {0}, {1}, %t;", [](uint32_t a, uint32_t b) { return a >> b % 8; }},
    {"and.b32 %t, {2}, 7; shr.s32 {0}, {1}, %t;",
     [](uint32_t a, uint32_t b) -> uint32_t { return static_cast<int32_t>(a) >> b % 8; }},
    {"div.s32 %t, {1}, 32; add.u32 {0}, %t, {2};",
     [](uint32_t a, uint32_t b) { return static_cast<int32_t>(a) / 32 + b; }},
    {"mad.lo.u32 {}, {}, 2654435761, {};", [](uint32_t a, uint32_t b) { return a * 2654435761U + b; }},
    {"mul.hi.u32 {}, {}, {};", [](uint32_t a, uint32_t b) -> uint32_t { return uint64_t{a} * b >> 32; }},
    {"min.u32 {}, {}, {};", [](uint32_t a, uint32_t b) { return std::min(a, b); }},
    {"shf.l.wrap.b32 {0}, {1}, {1}, {2};",
     [](uint32_t a, uint32_t b) { return std::rotl(a, static_cast<int>(b % 32)); }},
    {"or.b32 %t, {2}, 1; rem.u32 {0}, {1}, %t;", [](uint32_t a, uint32_t b) { return a % (b | 1); }},
    {"setp.lt.s32 %p, {1}, {2}; selp.b32 {0}, {1}, 7, %p;",
     [](uint32_t a, uint32_t b) { return static_cast<int32_t>(a) < static_cast<int32_t>(b) ? a : 7; }},
};

/// Sets a register of each thread to what `combine` makes of the threads of its warp that are in the group.
Action amongPeers(unsigned result, std::function<uint32_t(const Thread&, const Group& peers)> combine) {
    return [result, combine = std::move(combine)](Group& group) {
        std::array<Group, maxThreads / 32> warps;
        for (Thread* thread : group)
            warps.at(thread->warp()).push_back(thread);
        std::array<uint32_t, maxThreads> results{};
        for (const Thread* thread : group)
            results.at(thread->index) = combine(*thread, warps.at(thread->warp()));
        for (Thread* thread : group)
            thread->r.at(result) = results.at(thread->index);
    };
}

template <class Term>
uint32_t sumOver(const Group& threads, const Term& term) {
    uint32_t sum = 0;
    for (const Thread* thread : threads)
        sum += term(*thread);
    return sum;
}

} // namespace

uint32_t Writer::constant() {
    switch (below(5)) {
    case 0:
        return below(5);
    case 1:
        return (1U << below(8)) - below(2);
    case 2:
        return (1U << 31) * below(2) - 16 * below(4);
    default:
        return word() >> below(32);
    }
}

Writer::Operand Writer::variable() {
    unsigned number = below(registers);
    return {format("%r{}", number), [number](const Thread& thread) { return thread.r.at(number); }};
}

Writer::Operand Writer::uniform() {
    if (chance(50))
        return {"%block", [](const Thread& thread) { return thread.block->index; }};
    uint32_t number = constant();
    return {std::to_string(number), [number](const Thread&) { return number; }};
}

Writer::Operand Writer::any() {
    if (chance(10))
        return {"%thread", [](const Thread& thread) { return thread.index; }};
    return chance(25) ? uniform() : variable();
}

Formula Writer::regularIndex() {
    const Binary& operation = binaries[below(9)];
    uint32_t operand = chance(50) ? below(6) : 1U << below(7);
    line("{}", fmt::format(fmt::runtime(operation.ptx), "%u", "%thread", operand));
    return [=](const Thread& thread) { return operation.model(thread.index, operand); };
}

Formula Writer::comparison() {
    static constexpr Binary comparisons[] = {
        {"eq.u32", [](uint32_t a, uint32_t b) -> uint32_t { return a == b; }},
        {"gt.u32", [](uint32_t a, uint32_t b) -> uint32_t { return a > b; }},
        {"le.s32", [](uint32_t a, uint32_t b) -> uint32_t {
             return static_cast<int32_t>(a) <= static_cast<int32_t>(b);
         }}};
    const Binary& comparison = comparisons[below(std::size(comparisons))];
    Formula a = regularIndex();
    Operand b = chance(30) ? Operand{"%thread", [](const Thread& thread) { return thread.index; }} : any();
    line("setp.{} %p, %u, {};", comparison.ptx, b.text);
    return [=](const Thread& thread) { return comparison.model(a(thread), b.value(thread)); };
}

/// Of bytes, words, or pairs of words.
Action Writer::regularLoad() {
    unsigned target = below(registers);
    Formula index = regularIndex();
    line("and.b32 %u, %u, {};", inputWords / 2 - 1);
    auto place = [index](const Thread& thread) { return index(thread) % (inputWords / 2); };
    switch (below(3)) {
    case 0:
        line("mad.wide.u32 %address, %u, 1, %input; ld.global.u8 %r{}, [%address];", target);
        return forEachThread(
            [=](Thread& t) { t.r.at(target) = t.block->input[place(t) / 4] >> place(t) % 4 * 8 & 0xff; });
    case 1:
        line("mad.wide.s32 %address, %u, 4, %input; ld.global.u32 %r{}, [%address+4];", target);
        return forEachThread([=](Thread& t) { t.r.at(target) = t.block->input[place(t) + 1]; });
    default:
        line("mad.wide.u32 %address, %u, 8, %input; ld.global.v2.u32 {{%t, %u}}, [%address]; sub.u32 %r{}, "
             "%t, %u;",
             target);
        return forEachThread([=](Thread& t) {
            t.r.at(target) = t.block->input[2 * place(t)] - t.block->input[2 * place(t) + 1];
        });
    }
}

Action Writer::arithmetic() {
    const Binary& operation = binaries[below(std::size(binaries))];
    unsigned result = below(registers);
    // Steps such as `r += 3` keep a value the same in all threads, until they leave a loop at different
    // times.
    bool steps = chance(35);
    Operand a =
        steps ? Operand{format("%r{}", result), [result](const Thread& t) { return t.r.at(result); }} : any();
    Operand b = steps ? uniform() : any();
    line("{}", fmt::format(fmt::runtime(operation.ptx), format("%r{}", result), a.text, b.text));
    return forEachThread(
        [=](Thread& thread) { thread.r.at(result) = operation.model(a.value(thread), b.value(thread)); });
}

Action Writer::memoryAccess() {
    if (chance(30))
        return regularLoad();
    unsigned target = below(registers);
    Operand index = any();
    auto locate = [&](const char* base, unsigned words) {
        line("and.b32 %t, {}, {}; mad.wide.u32 %address, %t, 4, {};", index.text, words - 1, base);
    };
    switch (below(5)) {
    case 0:
        locate("%local", localWords);
        line("st.local.u32 [%address], %r{};", target);
        return forEachThread([=](Thread& t) { t.local.at(index.value(t) % localWords) = t.r.at(target); });
    case 1:
        locate("%local", localWords);
        line("ld.local.u32 %r{}, [%address];", target);
        return forEachThread([=](Thread& t) { t.r.at(target) = t.local.at(index.value(t) % localWords); });
    case 2:
        locate("%output", sumWords);
        line("red.global.add.u32 [%address+{}], %r{};", 4 * firstSumWord, target);
        return forEachThread(
            [=](Thread& t) { t.block->output[firstSumWord + index.value(t) % sumWords] += t.r.at(target); });
    case 3:
        locate("%input", inputWords);
        line("ld.global.u32 %r{}, [%address];", target);
        return forEachThread(
            [=](Thread& t) { t.r.at(target) = t.block->input[index.value(t) % inputWords]; });
    default: { // in rows, or one word for each half warp
        unsigned shift = chance(30) ? 4 : 0;
        unsigned stride = 1 + below(3);
        line("shr.u32 %t, %thread, {}; mad.wide.u32 %address, %t, {}, %input;", shift, 4 * stride);
        line("ld.global.u32 %r{}, [%address];", target);
        return forEachThread(
            [=](Thread& t) { t.r.at(target) = t.block->input[(t.index >> shift) * stride]; });
    }
    }
}

Action Writer::criticalSection() {
    Operand amount = variable();
    line("{0}: atom.acquire.gpu.global.cas.b32 %t, [%output+{1}], 0, 1; setp.ne.u32 %p, %t, 0; @%p bra {0};",
         newLabel(), 4 * lockWord);
    line("ld.global.u32 %t, [%output+{0}]; add.u32 %t, %t, {1}; st.global.u32 [%output+{0}], %t;",
         4 * guardedWord, amount.text);
    line("st.release.gpu.global.u32 [%output+{}], 0;", 4 * lockWord);
    return forEachThread([=](Thread& thread) { thread.block->output[guardedWord] += amount.value(thread); });
}

/// A thread whose source is no member keeps its own value.
Action Writer::shuffle(unsigned depth) {
    unsigned result = below(registers);
    Operand value = variable();
    Operand distance = any();
    line("xor.b32 %u, %lane, {}; and.b32 %u, %u, 31;", distance.text);
    std::string instruction = format("shfl.sync.idx.b32 %t, {}, %u, 31, %mask{};", value.text, depth);
    if (chance(25)) { // members meet at two instructions
        std::string other = newLabel();
        std::string join = newLabel();
        line("and.b32 %t, {}, 1; setp.ne.u32 %p, %t, 0; @%p bra {};", variable().text, other);
        line("{0} bra {1};\n{2}: nanosleep.u32 0; {0}\n{1}:", instruction, join, other);
    } else {
        line("{}", instruction);
    }
    line("bfe.u32 %u, %mask{}, %u, 1; setp.ne.u32 %p, %u, 0; selp.b32 %r{}, %t, {}, %p;", depth, result,
         value.text);
    return amongPeers(result, [=](const Thread& self, const Group& peers) {
        auto source = std::ranges::find(peers, (self.lane() ^ distance.value(self)) % 32, &Thread::lane);
        return value.value(source == peers.end() ? self : **source);
    });
}

Action Writer::warpOperation(unsigned depth) {
    if (chance(60))
        return shuffle(depth);
    unsigned result = below(registers);
    Operand value = variable();
    if (chance(30)) {
        line("redux.sync.add.u32 %r{}, {}, %mask{};", result, value.text, depth);
        return amongPeers(result,
                          [=](const Thread&, const Group& peers) { return sumOver(peers, value.value); });
    }
    line("and.b32 %t, {}, 1; setp.ne.u32 %p, %t, 0; vote.sync.ballot.b32 %r{}, %p, %mask{};", value.text,
         result, depth);
    return amongPeers(result, [=](const Thread&, const Group& peers) {
        return sumOver(peers, [&](const Thread& peer) { return (value.value(peer) & 1) << peer.lane(); });
    });
}

Action Writer::blockOperation() {
    unsigned result = below(registers);
    Operand value = variable();
    if (chance(25)) {
        line("and.b32 %t, {}, 1; setp.ne.u32 %p, %t, 0; barrier.red.popc.u32 %r{}, 0, %p;", value.text,
             result);
        return [=](Group& group) {
            uint32_t count = sumOver(group, [&](const Thread& thread) { return value.value(thread) & 1; });
            for (Thread* thread : group)
                thread->r.at(result) = count;
        };
    }
    Operand distance = any();
    line("st.shared.u32 [%slot], {}; barrier.sync 0;", value.text);
    line("add.u32 %t, %thread, {}; rem.u32 %t, %t, %threads; mad.lo.u32 %t, %t, 4, %shared;", distance.text);
    line("ld.shared.u32 %r{}, [%t]; barrier.sync 0;", result);
    return [=](Group& group) {
        for (const Thread* thread : group)
            thread->block->shared.at(thread->index) = value.value(*thread);
        for (Thread* thread : group) {
            const std::vector<uint32_t>& shared = thread->block->shared;
            thread->r.at(result) = shared.at((thread->index + distance.value(*thread)) % shared.size());
        }
    };
}

} // namespace heddle::random_kernels
