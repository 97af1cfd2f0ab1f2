#include "device/cpu/queue.h"

#include "device/block_size.h"
#include "device/cpu/fault_guard.h"
#include "support/bits.h"

#include <cassert>
#include <utility>

namespace heddle::device::cpu {
namespace {

/// A launch waits for a queue this long, as it does on a GPU, so that a fast producer's memory stays bounded.
constexpr size_t longestQueue = 4096;
constexpr size_t hostFunctionStackBytes = size_t{8} << 20;

} // namespace

CpuQueue::CpuQueue(WorkerPool& pool, Priority priority) : pool_(pool), priority_(priority) {
    WorkerPool::Lock held = pool_.lock();
    pool_.addQueue();
}

CpuQueue::~CpuQueue() {
    WorkerPool::Lock held = pool_.lock();
    closing_ = true;
    changed_.notify_all();
    changed_.wait(held, [&] { return closed(); });
    pool_.removeQueue();
}

void CpuQueue::copy(const Copy& copy) {
    WorkerPool::Lock held = pool_.lock();
    submit<Transfer>(copy, pool_.size());
}

void CpuQueue::fill(const Fill& fill) {
    WorkerPool::Lock held = pool_.lock();
    submit<Transfer>(fill, pool_.size());
}

void CpuQueue::launch(const Kernel& kernel, const Launch& launch) {
    const auto& code = static_cast<const CpuKernel&>(kernel);
    const abi::LaunchHeader& header = launch.header;
    assert(header.status != 0 && header.grid.volume() != 0);
    if (code.residentBlocks(blockShape(header).volume(), header.dynamicSharedBytes) == 0)
        refuseBlock(header, code.resources());

    FaultGuard::install();
    WorkerPool::Lock held = lockWithRoom();
    std::vector<abi::LaunchHeader>& arguments = blank().arguments;
    size_t bytes = std::max<size_t>(sizeof header + launch.parameters.size(), code.resources().argumentBytes);
    arguments.resize(divideRoundingUp(bytes, sizeof header));
    arguments.front() = header;
    std::ranges::copy(launch.parameters, reinterpret_cast<std::byte*>(arguments.data() + 1));
    submit<Grid>(code, arguments.front(), launch.cooperative, pool_.size());
}

void CpuQueue::launchAll(const std::shared_ptr<const LaunchList>& list) {
    FaultGuard::install();
    WorkerPool::Lock held = lockWithRoom();
    submit<Chain>(list);
}

void CpuQueue::call(std::function<void()> function) {
    WorkerPool::Lock held = pool_.lock();
    if (!caller_)
        caller_.emplace("heddle-callback", hostFunctionStackBytes, [this] { runCalls(); });
    submit<Call>(Call{std::move(function)});
}

void CpuQueue::lend(const Borrower& borrower) {
    WorkerPool::Lock held = lockWithRoom();
    submit<Lending>(borrower, pool_, priority_);
}

void CpuQueue::record(Event& event) {
    WorkerPool::Lock held = pool_.lock();
    blank(); // once the event is renewed, its signal must follow
    submit<Signal>(Signal{static_cast<CpuEvent&>(event).renew()});
}

void CpuQueue::wait(Event& event) {
    WorkerPool::Lock held = pool_.lock();
    if (const std::shared_ptr<Mark>& mark = static_cast<CpuEvent&>(event).mark(); mark && !mark->reached)
        submit<Await>(Await{mark});
}

bool CpuQueue::idle() {
    WorkerPool::Lock held = pool_.lock();
    return commands_.empty();
}

void CpuQueue::synchronize() {
    WorkerPool::Lock held = pool_.lock();
    if (commands_.empty())
        return;
    std::shared_ptr<Mark> mark = drained_.renew();
    submit<Signal>(Signal{mark});
    held.unlock();
    mark->wait(pool_);
}

WorkerPool::Lock CpuQueue::lockWithRoom() {
    WorkerPool::Lock held = pool_.lock();
    if (commands_.size() >= longestQueue) {
        held.unlock();
        synchronize();
        held.lock();
    }
    return held;
}

/// The command that submit() will use next.
CpuQueue::Command& CpuQueue::blank() {
    // Any command may come to hold a launch, so each starts with room for most kernels' arguments.
    constexpr size_t usualArgumentBytes = 512;
    if (spare_.empty())
        spare_.emplace_front().arguments.reserve(usualArgumentBytes / sizeof(abi::LaunchHeader));
    return spare_.front();
}

template <class Action, class... Arguments>
void CpuQueue::submit(Arguments&&... arguments) {
    blank().action.emplace<Action>(std::forward<Arguments>(arguments)...);
    commands_.splice(commands_.end(), spare_, spare_.begin());
    if (commands_.size() == 1)
        advance();
}

CpuQueue* CpuQueue::takeFrom(Queues& queues) {
    return queues.top ? std::exchange(queues.top, queues.top->below_) : nullptr;
}

/// Starts this queue's first command, and all that can follow at once, here and in queues that wait for it.
void CpuQueue::advance() {
    Queues unblocked;
    startCommands(unblocked);
    while (CpuQueue* queue = takeFrom(unblocked))
        queue->startCommands(unblocked);
}

void CpuQueue::startCommands(Queues& unblocked) {
    auto startAny = [&]<class Action>(Action& action) {
        if constexpr (std::is_same_v<Action, Signal>)
            return start(action, unblocked);
        else if constexpr (std::is_same_v<Action, std::monostate>)
            return true;
        else
            return start(action);
    };
    while (!commands_.empty() && std::visit(startAny, commands_.front().action))
        retire();
    if (closed())
        changed_.notify_all();
}

bool CpuQueue::start(Grid& grid) {
    pool_.post(grid, *this, priority_);
    return false;
}

bool CpuQueue::start(Chain& chain) {
    const LaunchList& list = *chain.list;
    if (chain.started == list.size())
        return true;
    size_t index = chain.started++;
    return start(chain.running.emplace(static_cast<const CpuKernel&>(list.kernel(index)), list.header(index),
                                       false, pool_.size()));
}

bool CpuQueue::start(Transfer& transfer) {
    if (transfer.small()) {
        transfer.runWhole();
        return true;
    }
    pool_.post(transfer, *this, priority_);
    return false;
}

bool CpuQueue::start(Lending& lending) {
    pool_.post(lending, *this, priority_);
    return false;
}

bool CpuQueue::start(Call& call) {
    dueCall_ = &call;
    changed_.notify_all();
    return false;
}

bool CpuQueue::start(Await& await) {
    if (await.mark->reached)
        return true;
    join(await.mark->waitingQueues);
    return false;
}

bool CpuQueue::start(Signal& signal, Queues& unblocked) {
    Mark& mark = *signal.mark;
    mark.time = std::chrono::steady_clock::now();
    mark.reached = true;
    mark.waitingThreads.notify_all();
    while (CpuQueue* queue = takeFrom(mark.waitingQueues))
        queue->join(unblocked);
    return true;
}

void CpuQueue::retire() {
    commands_.front().action.emplace<std::monostate>();
    spare_.splice(spare_.begin(), commands_, commands_.begin());
}

void CpuQueue::jobFinished() {
    if (!std::holds_alternative<Chain>(commands_.front().action)) // a chain is started again for each grid
        retire();
    advance();
}

void CpuQueue::runCalls() {
    WorkerPool::Lock held = pool_.lock();
    while (true) {
        changed_.wait(held, [&] { return dueCall_ || closed(); });
        if (!dueCall_)
            return;
        Call& call = *std::exchange(dueCall_, nullptr);
        held.unlock();
        std::exchange(call.function, nullptr)(); // what it captured is destroyed outside the lock too
        held.lock();
        jobFinished();
    }
}

} // namespace heddle::device::cpu
