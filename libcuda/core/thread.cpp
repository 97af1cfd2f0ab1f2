#include "libcuda/core/thread.h"

#include "libcuda/core/driver.h"
#include "libcuda/core/stream.h"

#include <pthread.h>

namespace heddle::cuda {
namespace {

thread_local ThreadState* state = nullptr;

void endThread(void* value) {
    if (driver::forked())
        return;
    std::unique_ptr<ThreadState> ended(static_cast<ThreadState*>(value));
    state = nullptr;
    for (const auto& each : ended->defaultStreams)
        if (auto stream = each.lock())
            stream->close();
}

/// A key's destructor runs after those of `thread_local` objects, again if the key is set anew meanwhile, and
/// not at all in exit().
pthread_key_t createKey() {
    pthread_key_t key{};
    if (pthread_key_create(&key, endThread) != 0)
        throw std::bad_alloc();
    return key;
}

} // namespace

ThreadState& thisThread() {
    if (!state) {
        static const pthread_key_t key = createKey();
        state = new ThreadState;
        pthread_setspecific(key, state);
    }
    return *state;
}

} // namespace heddle::cuda
