#pragma once

#include "device/cpu/worker_pool.h"

namespace heddle::device::cpu {

class CpuQueue;

/// A stack that is linked through its queues, each of which can be in only one.
struct Queues {
    CpuQueue* top = nullptr;
};

/// One point in a queue's work. It changes only under the pool's lock.
struct Mark {
    std::atomic<bool> reached = false;
    std::chrono::steady_clock::time_point time;
    Queues waitingQueues;
    std::condition_variable waitingThreads;

    /// The caller does not hold the lock.
    void wait(WorkerPool& pool);
};

class CpuEvent final : public Event {
public:
    explicit CpuEvent(WorkerPool& pool) : pool_(pool) {}

    bool reached() override;
    void synchronize() override;
    std::chrono::nanoseconds since(Event& start) override;

    // The caller of these holds the pool's lock.

    /// Null if the event was never recorded.
    const std::shared_ptr<Mark>& mark() const { return mark_; }
    /// Makes the event stand for a mark that is not yet reached.
    const std::shared_ptr<Mark>& renew();

private:
    WorkerPool& pool_;
    std::shared_ptr<Mark> mark_;
};

} // namespace heddle::device::cpu
