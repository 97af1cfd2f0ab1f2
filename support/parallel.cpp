#include "support/parallel.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace heddle {
namespace {

/// Fewer, if the system has no more to give.
std::vector<std::jthread> startThreads(size_t count, const std::function<void()>& body) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    try {
        while (threads.size() < count)
            threads.emplace_back(body);
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): the others do their share
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return threads;
}

} // namespace

unsigned usableCores() {
    std::array<cpu_set_t, 8> mask{}; // Linux supports up to 8,192 cores
    sched_getaffinity(0, sizeof mask, mask.data());
    return std::max(CPU_COUNT_S(sizeof mask, mask.data()), 1);
}

void forEachInParallel(size_t count, const std::function<void(size_t)>& work, unsigned threads) {
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    size_t firstFailed = count;
    std::exception_ptr failure;
    auto share = [&] {
        for (size_t index = next++; index < count; index = next++) {
            try {
                work(index);
            } catch (...) {
                next = count;
                std::scoped_lock lock(mutex);
                if (index < firstFailed) {
                    firstFailed = index;
                    failure = std::current_exception();
                }
            }
        }
    };
    {
        auto helpers = startThreads(std::max<size_t>(std::min<size_t>(threads, count), 1) - 1, share);
        share();
    }
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace heddle
