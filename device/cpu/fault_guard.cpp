#include "device/cpu/fault_guard.h"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <mutex>

namespace heddle::device::cpu {
namespace {

struct sigaction hostSegmentationAction;
struct sigaction hostBusAction;

std::atomic<unsigned> holdsBegun = 0, holdsEnded = 0;

struct sigaction& hostAction(int signal) {
    return signal == SIGSEGV ? hostSegmentationAction : hostBusAction;
}

/// Not a thread_local: in a library, a thread's first use of one allocates, which a handler must not.
pthread_key_t guardKey() {
    static const pthread_key_t key = [] {
        pthread_key_t created = 0;
        pthread_key_create(&created, nullptr);
        return created;
    }();
    return key;
}

bool sentByProcess(const siginfo_t& info) {
    return info.si_code <= 0;
}

/// Does what the system would have done without our handler.
void forward(int signal, siginfo_t* info, void* context) {
    struct sigaction action = hostAction(signal);
    if (action.sa_handler == SIG_IGN && sentByProcess(*info))
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        // A real fault happens again on return, so that a core dump shows where.
        std::signal(signal, SIG_DFL);
        if (sentByProcess(*info))
            raise(signal);
        return;
    }

    if (action.sa_flags & SA_RESETHAND)
        hostAction(signal).sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal, info, context);
    else
        action.sa_handler(signal);
}

} // namespace

void FaultGuard::install() {
    static std::once_flag once;
    std::call_once(once, [] {
        guardKey();
        for (int signal : {SIGSEGV, SIGBUS}) {
            // The host's handler runs inside ours, so ours takes the mask that it asked for.
            sigaction(signal, nullptr, &hostAction(signal));
            struct sigaction ours = hostAction(signal);
            ours.sa_sigaction = handle;
            ours.sa_flags = (ours.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
            sigaction(signal, &ours, nullptr);
        }
    });
}

FaultGuard::HoldWriters::HoldWriters(const Pages& pages) : pages_(pages) {
    install();
    ++holdsBegun;
    mprotect(pages.data(), pages.size(), PROT_READ);
}

FaultGuard::HoldWriters::~HoldWriters() {
    mprotect(pages_.data(), pages_.size(), PROT_READ | PROT_WRITE);
    ++holdsEnded;
}

void FaultGuard::adoptThread() {
    stack_t stack{.ss_sp = signalStack_.data(), .ss_flags = 0, .ss_size = signalStack_.size()};
    sigaltstack(&stack, nullptr);
    pthread_sigmask(SIG_SETMASK, nullptr, &signalMask_);
    pthread_setspecific(guardKey(), this);
}

std::optional<Address> FaultGuard::runNested(const std::function<void()>& code) {
    auto outerEscape = *escape_;
    sig_atomic_t wasArmed = armed_;
    std::optional<Address> fault = run(std::cref(code));
    *escape_ = outerEscape;
    armed_ = wasArmed;
    return fault;
}

void FaultGuard::escape() {
    auto* guard = static_cast<FaultGuard*>(pthread_getspecific(guardKey()));
    guard->armed_ = 0;
    siglongjmp(guard->escape_, 1);
}

void FaultGuard::handle(int signal, siginfo_t* info, void* context) {
    auto* guard = static_cast<FaultGuard*>(pthread_getspecific(guardKey()));
    if (guard && !sentByProcess(*info) && guard->waitedForHolds())
        return;
    if (guard && guard->armed_ && !sentByProcess(*info)) {
        guard->armed_ = 0;
        guard->address_ = reinterpret_cast<Address>(info->si_addr);
        siglongjmp(guard->escape_, 1);
    }
    forward(signal, info, context);
}

/// A hold may end before the signal for it arrives, so each earns one more try. A real fault just recurs.
bool FaultGuard::waitedForHolds() {
    if (holdsSeen_ == holdsBegun)
        return false;
    do {
        poll(nullptr, 0, 1);
        holdsSeen_ = holdsEnded;
    } while (holdsSeen_ != holdsBegun);
    return true;
}

Address FaultGuard::recover() {
    // Restoring the mask here saves sigsetjmp a system call on every run.
    pthread_sigmask(SIG_SETMASK, &signalMask_, nullptr);
    return address_;
}

} // namespace heddle::device::cpu
