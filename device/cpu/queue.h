#pragma once

#include "device/cpu/event.h"
#include "device/cpu/grid.h"
#include "device/cpu/lending.h"
#include "device/cpu/transfer.h"
#include "device/launch_list.h"
#include "device/thread.h"

#include <list>
#include <utility>

namespace heddle::device::cpu {

/// A list of commands, of which only the first has started. It has no thread of its own for them: whoever
/// ends one command starts the next, under the pool's lock. That allocates nothing, and so cannot fail.
class CpuQueue final : public Queue, private Job::Owner {
public:
    CpuQueue(WorkerPool& pool, Priority priority);
    ~CpuQueue() override;

    void copy(const Copy& copy) override;
    void fill(const Fill& fill) override;
    void launch(const Kernel& kernel, const Launch& launch) override;
    void launchAll(const std::shared_ptr<const LaunchList>& list) override;
    void call(std::function<void()> function) override;
    void lend(const Borrower& borrower) override;
    void record(Event& event) override;
    void wait(Event& event) override;

    bool idle() override;
    void synchronize() override;

private:
    struct Chain {
        explicit Chain(std::shared_ptr<const LaunchList> launches) : list(std::move(launches)) {}

        std::shared_ptr<const LaunchList> list;
        size_t started = 0;
        std::optional<Grid> running;
    };
    struct Call {
        std::function<void()> function;
    };
    struct Signal {
        std::shared_ptr<Mark> mark;
    };
    struct Await {
        std::shared_ptr<Mark> mark;
    };
    struct Command {
        std::variant<std::monostate, Grid, Chain, Transfer, Lending, Call, Signal, Await> action;
        std::vector<abi::LaunchHeader> arguments; ///< a Grid's header, then its parameters
    };

    WorkerPool::Lock lockWithRoom();
    Command& blank();
    template <class Action, class... Arguments>
    void submit(Arguments&&... arguments);

    void join(Queues& queues) { below_ = std::exchange(queues.top, this); }
    static CpuQueue* takeFrom(Queues& queues);

    void advance();
    void startCommands(Queues& unblocked);
    void retire();
    void jobFinished() override;
    void runCalls();
    bool closed() const { return closing_ && commands_.empty(); }

    // These start a command, and return whether it has already ended.
    bool start(Grid& grid);
    bool start(Chain& chain);
    bool start(Transfer& transfer);
    bool start(Lending& lending);
    bool start(Call& call);
    bool start(Await& await);
    static bool start(Signal& signal, Queues& unblocked);

    WorkerPool& pool_;
    Priority priority_;
    std::list<Command> commands_;
    std::list<Command> spare_; ///< ended commands, so that a steady flow of them allocates nothing
    CpuEvent drained_{pool_};
    CpuQueue* below_ = nullptr; ///< in Queues
    Call* dueCall_ = nullptr;
    bool closing_ = false;
    std::condition_variable changed_; ///< a call is due, or the queue has closed
    std::optional<Thread> caller_; ///< a host function may block for any time, so it cannot borrow a worker
};

} // namespace heddle::device::cpu
