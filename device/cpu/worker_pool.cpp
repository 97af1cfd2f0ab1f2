#include "device/cpu/worker_pool.h"

#include "device/cpu/worker.h"
#include "support/parallel.h"

#include <bit>

namespace heddle::device::cpu {

WorkerPool::WorkerPool(unsigned workers) : size_(workers), cores_(usableCores()) {
    try {
        workers_.reserve(workers);
        while (workers_.size() < workers)
            workers_.push_back(std::make_unique<Worker>(*this));
    } catch (...) {
        close();
        throw;
    }
}

WorkerPool::~WorkerPool() {
    close();
}

void WorkerPool::close() {
    {
        Lock held = lock();
        closing_ = true;
        wake(size_);
    }
    workers_.clear();
}

WorkerPool::Lock WorkerPool::lock() {
    // It is held for far less time than a sleep takes.
    Lock held(mutex_, std::defer_lock);
    if (!lockSpinner_.spin([&] { return held.try_lock(); }))
        held.lock();
    return held;
}

void WorkerPool::addQueue() {
    jobs_.reserve(std::bit_ceil(queues_ + 1 + size_));
    ++queues_;
}

void WorkerPool::post(Job& job, Job::Owner& owner, Priority priority) {
    job.owner_ = &owner;
    job.priority_ = priority;
    jobs_.push_back(&job);
    posts_.store(posts() + 1, std::memory_order_relaxed);
    wake(job.unclaimed() - (std::exchange(callerIsFree_, false) ? 1 : 0));
}

void WorkerPool::postAndHold(Job& job, Job::Owner& owner, Priority priority) {
    Lock held = lock();
    ++job.holders_;
    post(job, owner, priority);
}

Job* WorkerPool::tryTake(const Worker& worker, uint64_t& postsSeen) {
    Lock held = lock();
    return choose(worker, postsSeen);
}

void WorkerPool::release(Job& job) {
    Lock held = lock();
    drop(job);
}

Job* WorkerPool::exchange(Job* done, const Worker& worker, uint64_t& postsSeen) {
    Lock held = lock();
    if (done) {
        callerIsFree_ = true;
        drop(*done);
        callerIsFree_ = false;
    }
    while (!closing_) {
        if (Job* job = choose(worker, postsSeen))
            return job;
        rest(held);
    }
    return nullptr;
}

/// Priority comes first. Jobs of equal priority share the workers.
Job* WorkerPool::choose(const Worker& worker, uint64_t& postsSeen) {
    postsSeen = posts();
    auto rank = [](const Job* job) { return std::pair(job->priority_ != Priority::High, job->holders_); };
    Job* best = nullptr;
    for (Job* job : jobs_) {
        if (job->unclaimed() != 0 && (!best || rank(job) < rank(best)) && job->admits(worker))
            best = job;
    }
    if (best)
        ++best->holders_;
    return best;
}

void WorkerPool::drop(Job& job) {
    if (--job.holders_ != 0 || job.unclaimed() != 0)
        return;
    std::erase(jobs_, &job);
    job.owner_->jobFinished();
}

void WorkerPool::wake(uint64_t workers) {
    unsigned count = std::min<uint64_t>(workers, resting_);
    if (count == 0)
        return;
    resting_ -= count;
    // Spinning workers take their wake-ups without a system call.
    unsigned pending = wakeUps_.fetch_add(count) + count;
    unsigned sleepers = std::min(count, pending - std::min(pending, spinning_));
    if (sleepers > 1 && resting_ == 0) {
        wakeUp_.notify_all();
        return;
    }
    while (sleepers-- != 0)
        wakeUp_.notify_one();
}

void WorkerPool::rest(Lock& held) {
    ++resting_;
    // One core stays free for the host's thread.
    if (spinning_ + 1 < cores_) {
        ++spinning_;
        held.unlock();
        restSpinner_.spin([&] { return wakeUps_.load(std::memory_order_relaxed) != 0; });
        held = lock();
        --spinning_;
    }
    wakeUp_.wait(held, [&] { return wakeUps_ != 0; });
    --wakeUps_;
}

} // namespace heddle::device::cpu
