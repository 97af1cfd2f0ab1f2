#pragma once

#include "device/cpu/pages.h"
#include "device/device.h"

#include <csetjmp>
#include <csignal>
#include <optional>

namespace heddle::device::cpu {

/// Lets one thread survive bad memory accesses in kernel code. Faults anywhere else in the process go to the
/// handler that the host had installed.
class FaultGuard {
public:
    /// Installs the process's handlers, unless they are there: the host may have put its own over them.
    static void install();

    /// While one exists, the pages are read-only, and guarded threads that write to them wait and try again.
    class HoldWriters {
    public:
        explicit HoldWriters(const Pages& pages);
        HoldWriters(const HoldWriters&) = delete;
        HoldWriters& operator=(const HoldWriters&) = delete;
        ~HoldWriters();

    private:
        const Pages& pages_;
    };

    /// Makes this the calling thread's guard, for the rest of the thread's life.
    void adoptThread();

    /// Runs `code`, and returns the address at which it faulted, if it did. A fault abandons its stack
    /// frames, so they must hold no lock and nothing with a destructor.
    template <class Code>
    std::optional<Address> run(Code code) {
        if (sigsetjmp(escape_, 0) != 0)
            return recover();
        armed_ = 1;
        code();
        armed_ = 0;
        return std::nullopt;
    }

    /// Leaves the calling thread's run, as a fault would.
    [[noreturn]] static void escape();

    /// The same as run, perhaps from inside another run.
    std::optional<Address> runNested(const std::function<void()>& code);

    /// For the signal handler. Leaves the current run, if there is one, or returns whether the access should
    /// be tried again.
    bool absorb(Address address);

private:
    bool waitedForHolds();
    Address recover();

    Pages signalStack_{size_t{256} << 10, {}}; ///< the fault may be a stack overflow
    sigjmp_buf escape_{};
    volatile sig_atomic_t armed_ = 0;
    Address address_ = 0;
    sigset_t signalMask_{};
    unsigned holdsSeen_ = 0;
};

} // namespace heddle::device::cpu
