#include "libcuda/core/exit.h"

#include "libcuda/core/backlog.h"
#include "libcuda/core/context.h"
#include "libcuda/core/driver.h"
#include "libcuda/core/memcheck/ledger.h"
#include "support/forever.h"
#include "support/log.h"

#include <cstdlib>
#include <future>

namespace heddle::cuda {
namespace {

constexpr std::chrono::seconds patience(2);

std::atomic<bool> abandoned = false;

/// Another thread does the waiting, which has no time limit. Besides, this one may hold any of our locks, if
/// it exits from a signal handler or a host function.
bool workEndsSoon() try {
    static Forever<Backlog> waiter("heddle-exit");
    auto finish = std::make_shared<std::packaged_task<void()>>(Context::finishAll);
    std::future<void> finished = finish->get_future();
    waiter->add([finish] { (*finish)(); });
    if (finished.wait_for(patience) == std::future_status::ready)
        return true;
    if (!memcheck::isOn())
        return false;
    log::write("the exit waits for kernels that are still being checked");
    finished.wait();
    return true;
} catch (const std::exception&) {
    return false;
}

} // namespace

void finishWorkAtExit() {
    std::atexit([] {
        if (!driver::forked() && !workEndsSoon()) {
            abandonDevices();
            log::detail("device", "the process ends with work still running");
        }
    });
}

void abandonDevices() {
    abandoned = true;
}

bool devicesAbandoned() {
    return abandoned;
}

} // namespace heddle::cuda
