#include "libcuda/core/context.h"

#include "libcuda/core/graph/capture_rules.h"
#include "libcuda/core/memcheck/finding.h"
#include "libcuda/core/module.h"
#include "libcuda/core/thread.h"
#include "support/forever.h"
#include "support/log.h"

#include <algorithm>
#include <utility>

namespace heddle::cuda {
namespace {

struct ActiveContexts {
    std::mutex mutex;
    std::vector<std::shared_ptr<Context>> list;
};

ActiveContexts& activeContexts() {
    static Forever<ActiveContexts> instance;
    return *instance;
}

std::vector<std::shared_ptr<Context>> allActive() {
    std::scoped_lock lock(activeContexts().mutex);
    return activeContexts().list;
}

/// By CUlimit, as on NVIDIA's driver.
constexpr std::array<size_t, CU_LIMIT_MAX> defaultLimits{defaultStackBytes, 1 << 20, 8 << 20, 2, 2048, 64};

CUresult errorFor(abi::Fault fault) {
    switch (fault) {
    case abi::Fault::Assertion:
        return CUDA_ERROR_ASSERT;
    case abi::Fault::IllegalAddress:
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    case abi::Fault::Misaligned:
        return CUDA_ERROR_MISALIGNED_ADDRESS;
    default:
        return CUDA_ERROR_LAUNCH_FAILED;
    }
}

std::string describeFault(abi::Fault fault, const abi::KernelStatus& status) {
    auto function = std::dynamic_pointer_cast<Function>(Object::withId(status.kernelId));
    std::string kernel = function ? "kernel " + demangle(function->code().source().name) : "a kernel";
    switch (fault) {
    case abi::Fault::IllegalAddress:
        return format("{} accessed the illegal address {:#x}", kernel, status.address);
    case abi::Fault::Misaligned:
        return format("{} accessed the misaligned address {:#x}", kernel, status.address);
    case abi::Fault::StackOverflow:
        return format("{} ran out of stack; cudaLimitStackSize sets how much it has", kernel);
    case abi::Fault::InvalidFree:
        return format("{} freed memory that malloc had not given, or freed it twice", kernel);
    case abi::Fault::Deadlock:
        return format("{} deadlocked: every thread of a block waits for another", kernel);
    default:
        return format("{} executed a trap", kernel);
    }
}

} // namespace

Context& Context::top() {
    const auto& stack = thisThread().contexts;
    require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT, "the thread has no current context");
    return *stack.back();
}

Context& Context::current() {
    Context& context = top();
    context.requireUsable();
    return context;
}

std::shared_ptr<Context> Context::fromOrTop(CUcontext handle) {
    return handle ? from(handle) : top().shared();
}

void Context::drainAll() {
    for (const auto& context : allActive())
        context->drain();
}

void Context::finishAll() {
    for (const auto& context : allActive()) {
        context->drain();
        std::scoped_lock lock(context->mutex_); // another thread may be deactivating it
        if (context->active())
            context->stickyError();
    }
}

bool Context::allIdle() {
    return std::ranges::all_of(allActive(), [](const auto& context) { return context->streams_.idle(); });
}

void Context::activate() {
    statusMemory_ = device_.backend().allocate(sizeof(abi::KernelStatus), device::MemoryKind::Pinned);
    status_ = new (statusMemory_->hostPointer()) abi::KernelStatus{};
    statusAddress_ = statusMemory_->address();
    services_.reset(status_);
    stickyError_ = CUDA_SUCCESS;
    attachments = 0;
    preferences_.cacheConfig = CU_FUNC_CACHE_PREFER_NONE;
    std::ranges::copy(defaultLimits, preferences_.limits.begin());
    activation_ = uniqueId();

    std::scoped_lock lock(activeContexts().mutex);
    activeContexts().list.push_back(shared());
}

void Context::deactivate() {
    storage_.destroyAll(handle());
    drainAll();
    stickyError(); // a fault that nobody has seen yet is still worth its line on stderr
    activation_ = 0;

    std::unique_lock lock(mutex_);
    auto owned = std::exchange(owned_, {});
    peers_.clear();
    lock.unlock();

    for (const auto& object : owned)
        object->close();
    streams_.closeAll();
    staging_.clear();
    textureObjects_.clear();
    addressSpace().removeAllOf(handle());
    services_.reset(nullptr);
    statusMemory_.reset();

    std::scoped_lock listLock(activeContexts().mutex);
    std::erase(activeContexts().list, shared());
}

std::shared_ptr<Allocation> Context::allocate(Allocation::Kind kind, uint64_t bytes, unsigned flags,
                                              void* host) {
    require(bytes != 0, "the size is 0");
    capture::requireSafe();
    return addressSpace().add(device_, {kind, bytes, handle(), flags}, host);
}

void Context::adopt(std::shared_ptr<Object> object) {
    std::scoped_lock lock(mutex_);
    owned_.insert(std::move(object));
}

void Context::dispose(Object& object) {
    auto held = object.shared_from_this();
    held->close();
    std::scoped_lock lock(mutex_);
    owned_.erase(held);
}

void Context::enablePeerAccess(const Context& peer) {
    require(&peer != this && peer.active(), CUDA_ERROR_INVALID_CONTEXT,
            "the peer is not another live context");
    require(device_.canAccess(peer.device()), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED,
            "the devices are not peers");
    device_.backend().setAccess(peer.device().backend(), true);

    std::scoped_lock lock(mutex_);
    bool added = peers_.insert(peer.activation()).second;
    require(added, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "peer access is already enabled");
}

void Context::disablePeerAccess(const Context& peer) {
    // The device keeps its access, which other contexts may rely on.
    std::scoped_lock lock(mutex_);
    require(peers_.erase(peer.activation()) != 0, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED,
            "peer access is not enabled");
}

CUresult Context::stickyError() {
    abi::Fault fault = std::atomic_ref(status_->fault).load(std::memory_order_acquire);
    if (fault == abi::Fault::None || stickyError_ != CUDA_SUCCESS)
        return stickyError_;
    services_.flush();
    if (fault != abi::Fault::Assertion && fault != abi::Fault::Trap)
        memcheck::noteFinding();
    // The threads that failed an assertion have spoken for themselves.
    poison(errorFor(fault), fault == abi::Fault::Assertion ? "" : describeFault(fault, *status_));
    return stickyError_;
}

void Context::poison(CUresult code, std::string_view message) {
    CUresult none = CUDA_SUCCESS;
    if (stickyError_.compare_exchange_strong(none, code) && !message.empty())
        log::write(message);
}

void Context::requireActive() const {
    require(active(), CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed, reset or not yet retained");
}

void Context::requireUsable() {
    requireActive();
    CUresult error = stickyError();
    require(error == CUDA_SUCCESS, error, "earlier work in this context failed");
}

void Context::drain() {
    streams_.drain();
}

void Context::synchronize() {
    requireActive();
    capture::requireNoneIn(*this);
    drain();
    requireUsable();
}

} // namespace heddle::cuda
