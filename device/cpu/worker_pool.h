#pragma once

#include "device/cpu/job.h"
#include "device/cpu/spinner.h"

#include <condition_variable>
#include <mutex>
#include <vector>

namespace heddle::device::cpu {

/// The workers that all CPU devices share, and the jobs that are ready for them.
///
/// Its one lock also guards every queue and event. So the worker that ends a job starts whatever waited for
/// it, and no other thread wakes up between two kernels.
class WorkerPool {
public:
    using Lock = std::unique_lock<std::mutex>;

    explicit WorkerPool(unsigned workers);
    /// All jobs must have finished.
    ~WorkerPool();

    unsigned size() const { return size_; }
    Lock lock();
    /// For host threads that wait for work to end.
    Spinner& hostSpinner() { return hostSpinner_; }

    /// The caller holds the lock. The pool keeps room for a job from each queue and each worker.
    void addQueue();
    void removeQueue() { --queues_; }

    /// The caller holds the lock. The job must have a piece.
    void post(Job& job, Job::Owner& owner, Priority priority);
    /// For a worker that wants help with a job. It must release the job, and does not hold the lock.
    void postAndHold(Job& job, Job::Owner& owner, Priority priority);
    uint64_t posts() const { return posts_.load(std::memory_order_relaxed); }

    // For workers. A job has finished when all its pieces are claimed and nobody holds it. `postsSeen`
    // receives the value of posts() at the time of the choice.

    /// Holds the job that needs this worker most, if there is one.
    Job* tryTake(const Worker& worker, uint64_t& postsSeen);
    void release(Job& job);
    /// Releases `done`, if not null, and waits for the next job. Returns null once the pool is closing.
    Job* exchange(Job* done, const Worker& worker, uint64_t& postsSeen);

private:
    Job* choose(const Worker& worker, uint64_t& postsSeen);
    void drop(Job& job);
    void wake(uint64_t workers);
    void rest(Lock& held);
    void close();

    unsigned size_;
    unsigned cores_;

    std::mutex mutex_;
    std::vector<Job*> jobs_; ///< oldest first
    size_t queues_ = 0;
    bool closing_ = false;
    bool callerIsFree_ = false; ///< the lock's holder is a worker that is about to look for a job

    std::condition_variable wakeUp_;
    unsigned resting_ = 0; ///< workers for which no wake-up is under way
    unsigned spinning_ = 0;
    Spinner lockSpinner_, restSpinner_, hostSpinner_;

    // Workers poll these, so they keep away from the lock's cache line.
    alignas(64) std::atomic<unsigned> wakeUps_ = 0;
    alignas(64) std::atomic<uint64_t> posts_ = 0;

    std::vector<std::unique_ptr<Worker>> workers_;
};

} // namespace heddle::device::cpu
