#pragma once

#include "model.h"
#include "support/text.h"

#include <random>

namespace heddle::random_kernels {

/// Writes a kernel's PTX. Each function that writes a piece returns the model of that piece.
///
/// Registers: %r0 to %r7 are the model's; %thread, %lane and %block number the thread; %rounds<D> and
/// %mask<D> belong to the scope at depth D; %t, %u, %p and %address are scratch.
class Writer {
public:
    explicit Writer(uint32_t seed) : random_(seed) {}

    /// A 32-bit operand.
    struct Operand {
        std::string text;
        Formula value;
    };

    uint32_t word() { return random_(); }
    unsigned below(unsigned bound) { return word() % bound; }
    bool chance(unsigned percent) { return below(100) < percent; }

    template <class... Arguments>
    void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
        text_ += fmt::format(pattern, std::forward<Arguments>(arguments)...) + '\n';
    }
    std::string newLabel() { return format("L{}", labels_++); }
    const std::string& text() const { return text_; }

    /// Often one of the small or round numbers that index arithmetic has.
    uint32_t constant();
    Operand variable();
    /// One that is the same for a whole block.
    Operand uniform();
    Operand any();

    /// Sets %p.
    Formula comparison();

    // Statements that need nothing of other threads.
    Action arithmetic();
    Action memoryAccess();
    Action criticalSection();

    /// For threads that all know their warp's share of the group, as %mask<depth>.
    Action warpOperation(unsigned depth);
    /// For all of a block's threads that have not exited.
    Action blockOperation();

private:
    /// Sets %u to a function of the thread's number, such as people index arrays with.
    Formula regularIndex();
    Action regularLoad();
    Action shuffle(unsigned depth);

    std::mt19937 random_;
    std::string text_;
    unsigned labels_ = 0;
};

inline Action forEachThread(std::function<void(Thread&)> step) {
    return [step = std::move(step)](Group& group) {
        for (Thread* thread : group)
            step(*thread);
    };
}

} // namespace heddle::random_kernels
