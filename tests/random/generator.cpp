// A random kernel's control flow, and what comes before and after it.
#include "generator.h"

#include "writer.h"

namespace heddle::random_kernels {
namespace {

using Flow = Thread::Flow;

/// What the statements at some place may do.
struct Scope {
    unsigned depth = 0;
    bool wholeBlock = false; ///< all threads that have not exited come here together
    bool knowsMask = false;  ///< %mask<depth> holds the lanes that come here
    bool mayExit = false;
    std::string breakLabel, continueLabel; ///< empty if there is no such jump from here
};

/// Takes out the threads for which the test holds.
Group split(Group& group, const Formula& test) {
    Group taken;
    std::erase_if(group, [&](Thread* thread) { return test(*thread) && taken.emplace_back(thread); });
    return taken;
}

void merge(Group& group, const Group& others) {
    group.insert(group.end(), others.begin(), others.end());
}

class Generator {
public:
    explicit Generator(uint32_t seed) : out_(seed) {}

    Case generate() {
        Case result{.blocks = 1 + out_.below(3)};
        std::tie(result.blockWidth, result.blockHeight) = blockShape();
        for (unsigned i = 0; i < inputWords; ++i)
            result.input.push_back(out_.word());

        // Each feature changes the form that the compiler chooses, so many kernels must lack it.
        Scope top{.wholeBlock = out_.chance(50), .knowsMask = out_.chance(50), .mayExit = out_.chance(50)};
        locksLeft_ = out_.chance(15) ? 1 : 0;
        Action start = prologue(top);
        Action body = statements(top, 5 + out_.below(6));
        epilogue();
        result.ptx = out_.text();

        unsigned threads = result.blockWidth * result.blockHeight;
        result.expected.resize(firstResultWord + result.blocks * threads * registers);
        for (unsigned index = 0; index < result.blocks; ++index)
            runBlock({index, result.input, result.expected, std::vector<uint32_t>(threads)}, {start, body});
        return result;
    }

private:
    /// The CPU target has a form for each kind.
    std::pair<unsigned, unsigned> blockShape() {
        if (out_.chance(35)) {
            unsigned height = out_.chance(40) ? 2 + out_.below(3) : 1;
            return {1 + out_.below(maxThreads / height), height};
        }
        unsigned width = 8U << out_.below(5);
        unsigned rowsOfWarp = std::max(32 / width, 1U);
        return {width, rowsOfWarp * (1 + out_.below(maxThreads / width / rowsOfWarp))};
    }

    static void runBlock(Block block, std::initializer_list<Action> actions) {
        std::vector<Thread> threads(block.shared.size());
        Group group;
        for (Thread& thread : threads) {
            thread = {&block, static_cast<uint32_t>(group.size())};
            group.push_back(&thread);
        }
        for (const Action& action : actions)
            action(group);
        auto results =
            block.output.subspan(firstResultWord + block.index * threads.size() * registers).begin();
        for (const Thread& thread : threads)
            results = std::ranges::copy(thread.r, results).out;
    }

    Action prologue(const Scope& top) {
        out_.line(R"(.version 8.0
.target sm_86
.address_size 64
.visible .entry kernel(.param .u64 input, .param .u64 output) {{
.reg .b32 %r<{0}>, %rounds<{1}>, %mask<{1}>, %t, %u, %thread, %threads, %lane, %block, %shared, %slot;
.reg .b64 %input, %output, %local, %address;
.reg .pred %p;
.shared .u32 exchange[{2}];
.local .align 16 .u32 own[{3}];
ld.param.u64 %input, [input]; ld.param.u64 %output, [output];
mov.u32 %block, %ctaid.x; mov.u32 %lane, %laneid;
mov.u32 %t, %ntid.x; mov.u32 %u, %ntid.y; mul.lo.u32 %threads, %t, %u;
mov.u32 %u, %tid.y; mov.u32 %thread, %tid.x; mad.lo.u32 %thread, %u, %t, %thread;
mov.u32 %shared, exchange; mad.lo.u32 %slot, %thread, 4, %shared; st.shared.u32 [%slot], 0;
mov.u64 %local, own; st.local.v4.u32 [%local], {{0, 0, 0, 0}};)",
                  registers, maxDepth + 1, maxThreads, localWords);
        if (top.knowsMask)
            out_.line("sub.u32 %t, %thread, %lane; sub.u32 %t, %threads, %t; shl.b32 %t, -1, %t; not.b32 "
                      "%mask0, %t;");
        if (top.wholeBlock)
            out_.line("barrier.sync 0;");

        std::array<std::pair<uint32_t, uint32_t>, registers> lines; // slope and offset
        for (unsigned i = 0; i < registers; ++i) {
            lines.at(i) = {out_.chance(50) ? out_.constant() : 0, out_.constant()};
            if (lines.at(i).first == 0)
                out_.line("mov.u32 %r{}, {};", i, lines.at(i).second);
            else
                out_.line("mad.lo.u32 %r{}, %thread, {}, {};", i, lines.at(i).first, lines.at(i).second);
        }
        return forEachThread([lines](Thread& thread) {
            for (unsigned i = 0; i < registers; ++i)
                thread.r.at(i) = thread.index * lines.at(i).first + lines.at(i).second;
        });
    }

    void epilogue() {
        out_.line("END: mad.lo.u32 %t, %block, %threads, %thread; mad.wide.u32 %address, %t, {}, %output;",
                  4 * registers);
        for (unsigned i = 0; i < registers; ++i)
            out_.line("st.global.u32 [%address+{}], %r{};", 4 * (firstResultWord + i), i);
        out_.line("ret;\n}}");
    }

    Action statements(const Scope& scope, unsigned count) {
        std::vector<Action> actions(count);
        std::ranges::generate(actions, [&] { return statement(scope); });
        return [actions](Group& group) {
            for (const Action& action : actions)
                action(group);
        };
    }

    Action body(const Scope& scope) { return statements(scope, 1 + out_.below(3)); }

    Action statement(const Scope& scope) {
        if (scope.depth < maxDepth && out_.chance(45 - 10 * scope.depth))
            return out_.chance(50) ? branch(scope) : loop(scope);
        if (out_.chance(12))
            return jump(scope);
        if (scope.wholeBlock && out_.chance(25))
            return out_.blockOperation();
        if (scope.knowsMask && out_.chance(30))
            return out_.warpOperation(scope.depth);
        if (locksLeft_ > 0 && out_.chance(10)) {
            --locksLeft_;
            return out_.criticalSection();
        }
        return out_.chance(30) ? out_.memoryAccess() : out_.arithmetic();
    }

    /// Sets %p.
    Formula condition(bool sameForBlock) {
        if (!sameForBlock && out_.chance(25)) {
            unsigned bound = out_.chance(50) ? 32 : out_.below(maxThreads);
            out_.line("setp.lt.u32 %p, %thread, {};", bound);
            return [bound](const Thread& thread) { return thread.index < bound; };
        }
        if (!sameForBlock && out_.chance(25))
            return out_.comparison();
        Writer::Operand operand = sameForBlock ? out_.uniform() : out_.variable();
        unsigned bits = out_.chance(70) ? 1U << out_.below(sameForBlock ? 2 : 8) : 3;
        out_.line("and.b32 %t, {}, {}; setp.eq.u32 %p, %t, {};", operand.text, bits, bits);
        return [=](const Thread& thread) { return (operand.value(thread) & bits) == bits; };
    }

    /// Threads that leave an inner scope for good would stay in an outer one's mask, so then they may not.
    Scope nested(const Scope& outer, bool sameForBlock) {
        Scope inner = outer.knowsMask ? Scope{.wholeBlock = outer.wholeBlock} : outer;
        inner.depth = outer.depth + 1;
        inner.wholeBlock &= sameForBlock;
        inner.knowsMask = outer.knowsMask && out_.chance(70);
        return inner;
    }

    Action branch(const Scope& scope) {
        bool sameForBlock = out_.chance(30);
        Scope inner = nested(scope, sameForBlock);
        std::string other = out_.newLabel();
        std::string join = out_.newLabel();
        Formula test = condition(sameForBlock);
        if (inner.knowsMask)
            out_.line("vote.sync.ballot.b32 %mask{}, %p, %mask{};", inner.depth, scope.depth);
        out_.line("@!%p bra {};", other);
        Action ifTrue = body(inner);
        out_.line("bra {};\n{}:", join, other);
        if (inner.knowsMask)
            out_.line("xor.b32 %mask{0}, %mask{0}, %mask{1};", inner.depth, scope.depth);
        Action ifFalse = statements(inner, out_.below(3));
        out_.line("{}:", join);
        return [=](Group& group) {
            Group taken = split(group, test);
            ifTrue(taken);
            ifFalse(group);
            merge(group, taken);
        };
    }

    /// Runs one to four rounds. Some threads may enter in the middle, which makes the loop irreducible.
    Action loop(const Scope& scope) {
        bool sameForBlock = out_.chance(40);
        Scope inner = nested(scope, sameForBlock);
        std::string top = out_.newLabel();
        std::string middle = out_.newLabel();
        std::string bottom = out_.newLabel();
        std::string after = out_.newLabel();
        inner.breakLabel = inner.wholeBlock ? "" : after;
        inner.continueLabel = inner.wholeBlock || inner.knowsMask ? "" : bottom;

        unsigned depth = scope.depth;
        Writer::Operand rounds = sameForBlock ? out_.uniform() : out_.variable();
        out_.line("and.b32 %rounds{}, {}, 3;", depth, rounds.text);
        if (inner.knowsMask)
            out_.line("mov.u32 %mask{}, %mask{};", inner.depth, depth);
        Formula entersLate = [](const Thread&) { return false; };
        if (!inner.wholeBlock && !inner.knowsMask && out_.chance(25)) {
            entersLate = condition(out_.chance(30));
            out_.line("@%p bra {};", middle);
        }
        out_.line("{}:", top);
        Action first = body(inner);
        out_.line("{}:", middle);
        Action second = statements(inner, out_.below(3));
        out_.line("{0}: setp.ne.u32 %p, %rounds{1}, 0; sub.u32 %rounds{1}, %rounds{1}, 1;", bottom, depth);
        if (inner.knowsMask)
            out_.line("vote.sync.ballot.b32 %mask{0}, %p, %mask{0};", inner.depth);
        out_.line("@%p bra {};\n{}:", top, after);

        return [=](Group& group) {
            const Group entered = group;
            auto takeBack = [&](Flow flow) {
                for (Thread* thread : entered) {
                    if (thread->flow == flow) {
                        thread->flow = Flow::Onward;
                        group.push_back(thread);
                    }
                }
            };
            for (Thread* thread : group)
                thread->rounds.at(depth) = rounds.value(*thread) % 4;
            Group finished;
            for (Group late = split(group, entersLate); !group.empty() || !late.empty(); late.clear()) {
                first(group);
                merge(group, late);
                second(group);
                takeBack(Flow::Continue);
                std::erase_if(
                    group, [&](Thread* t) { return t->rounds.at(depth)-- == 0 && finished.emplace_back(t); });
            }
            group = finished;
            takeBack(Flow::Break);
        };
    }

    Action jump(const Scope& scope) {
        const std::pair<Flow, std::string> choices[] = {{Flow::Break, scope.breakLabel},
                                                        {Flow::Continue, scope.continueLabel},
                                                        {Flow::Exit, scope.mayExit ? "END" : ""}};
        const auto& [flow, label] = choices[out_.below(std::size(choices))];
        if (label.empty())
            return out_.arithmetic();
        Formula test = condition(false);
        if (scope.knowsMask)
            out_.line("vote.sync.ballot.b32 %mask{0}, !%p, %mask{0};", scope.depth);
        out_.line("@%p bra {};", label);
        return [test, flow = flow](Group& group) {
            for (Thread* thread : split(group, test))
                thread->flow = flow;
        };
    }

    Writer out_;
    unsigned locksLeft_ = 0;
};

} // namespace

Case generate(uint32_t seed) {
    return Generator(seed).generate();
}

} // namespace heddle::random_kernels
