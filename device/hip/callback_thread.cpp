#include "device/hip/callback_thread.h"

#include "device/thread.h"
#include "support/forever.h"
#include "support/log.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <mutex>
#include <semaphore>
#include <utility>

namespace heddle::device::hip {
namespace {

std::atomic<pid_t> callbackThread = 0;

struct Postponed {
    std::mutex mutex;
    bool isPriming = false;
    std::vector<std::function<void()>> releases;
};

Postponed& postponed() {
    static Forever<Postponed> instance;
    return *instance;
}

void setPriming(bool isPriming) {
    std::unique_lock lock(postponed().mutex);
    postponed().isPriming = isPriming;
    auto due = std::exchange(postponed().releases, {});
    lock.unlock();
    for (const auto& release : due)
        release();
}

void prime(Device& device) {
    try {
        std::unique_ptr<Queue> queue = device.createQueue(Priority::Normal);
        queue->call([] { callbackThread = gettid(); });
        queue->synchronize();
    } catch (const std::exception& error) {
        log::detail("device", "HIP's callback thread was not started: {}", error.what());
    }
    setPriming(false);
}

} // namespace

void primeCallbackThread(Device& device) {
    static std::atomic<bool> tried = false;
    if (tried.exchange(true))
        return;
    setPriming(true);
    static Forever<std::counting_semaphore<2>> steps(0);
    static Forever<Thread> primer("heddle-primer", size_t{8} << 20, [&device] {
        Dl_info ignored{};
        dladdr(&ignored, &ignored); // waits for the loader's lock, without holding up a hardware queue
        steps->release();
        prime(device);
        steps->release();
    });
    if (steps->try_acquire_for(std::chrono::milliseconds(200)))
        steps->acquire();
}

void oncePrimed(std::function<void()> release) {
    std::unique_lock lock(postponed().mutex);
    if (postponed().isPriming) {
        postponed().releases.push_back(std::move(release));
        return;
    }
    lock.unlock();
    release();
}

bool callbackThreadIsBusy() {
    std::ifstream status(format("/proc/self/task/{}/status", callbackThread.load()));
    for (std::string line; std::getline(status, line);)
        if (line.starts_with("State:"))
            return line.ends_with("(running)") || line.ends_with("(disk sleep)");
    return false;
}

} // namespace heddle::device::hip
