#include "device/cpu/fault_guard.h"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace heddle::device::cpu {
namespace {

using Handler = void(int signal, siginfo_t* info, void* context);

/// A handler that the host puts over ours may pass faults back to it, or restore it. So for each of the
/// host's, we go on top with a different handler, which passes faults to that one alone.
constexpr size_t mostLayers = 8;

struct HostActions {
    std::array<struct sigaction, mostLayers> byLayer;
    size_t count;
};

std::atomic<unsigned> holdsBegun = 0, holdsEnded = 0;

HostActions& hostActions(int signal) {
    static constinit HostActions segmentation{};
    static constinit HostActions bus{};
    return signal == SIGSEGV ? segmentation : bus;
}

struct sigaction actionOf(int signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    return action;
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
void forward(struct sigaction& hostAction, int signal, siginfo_t* info, void* context) {
    struct sigaction action = hostAction;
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
        hostAction.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal, info, context);
    else
        action.sa_handler(signal);
}

template <size_t layer>
void handle(int signal, siginfo_t* info, void* context) {
    auto* guard = static_cast<FaultGuard*>(pthread_getspecific(guardKey()));
    if (!guard || sentByProcess(*info) || !guard->absorb(reinterpret_cast<Address>(info->si_addr)))
        forward(hostActions(signal).byLayer[layer], signal, info, context);
}

constexpr auto handlers = []<size_t... layer>(std::index_sequence<layer...>) {
    return std::array<Handler*, mostLayers>{handle<layer>...};
}(std::make_index_sequence<mostLayers>());

bool isOurs(const struct sigaction& action) {
    return std::ranges::count(handlers, action.sa_sigaction) != 0;
}

void goOnTop(int signal) {
    struct sigaction action = actionOf(signal);
    auto& [byLayer, count] = hostActions(signal);
    std::span known(byLayer.data(), count);
    size_t layer =
        std::ranges::find_if(known, [&](const auto& each) { return each.sa_handler == action.sa_handler; }) -
        known.begin();
    if (isOurs(action) || layer == mostLayers)
        return;
    byLayer[layer] = action;
    count = std::max(count, layer + 1);

    // The host's handler runs inside ours, so ours takes the mask that it asked for.
    action.sa_sigaction = handlers[layer];
    action.sa_flags = (action.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
    sigaction(signal, &action, nullptr);
}

} // namespace

void FaultGuard::install() {
    // A host that takes SIGBUS takes this one too, and a launch is worth only one system call.
    if (isOurs(actionOf(SIGSEGV)))
        return;
    static std::mutex mutex;
    std::scoped_lock lock(mutex);
    guardKey();
    goOnTop(SIGBUS);
    goOnTop(SIGSEGV);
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

bool FaultGuard::absorb(Address address) {
    if (waitedForHolds())
        return true;
    if (!armed_)
        return false;
    armed_ = 0;
    address_ = address;
    siglongjmp(escape_, 1);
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
