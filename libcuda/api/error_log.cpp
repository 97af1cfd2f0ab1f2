#include "libcuda/api/error_log.h"

#include "libcuda/api/text.h"
#include "libcuda/bodies.h"
#include "libcuda/core/driver.h"
#include "libcuda/core/object.h"
#include "libcuda/core/thread.h"
#include "support/forever.h"
#include "support/text.h"

#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <deque>
#include <fstream>
#include <mutex>
#include <ranges>

namespace heddle::cuda {
namespace {

// With these, a whole dump fits the 25,600 bytes that CUDA promises.
constexpr size_t maxLines = 100;
constexpr size_t maxLineBytes = 255;
constexpr std::string_view lossNotice = "Older messages are lost.\n";

class Listener final : public Handled<Listener, CUlogsCallbackHandle, CUDA_ERROR_INVALID_VALUE> {
public:
    Listener(CUlogsCallback function, void* data) : function_(function), data_(data) {}
    void tell(std::string line) const { function_(data_, CU_LOG_LEVEL_ERROR, line.data(), line.size()); }

private:
    CUlogsCallback function_;
    void* data_;
};

struct ErrorLog {
    /// Held during callbacks, so that none runs after it is unregistered. They may call the driver.
    std::recursive_mutex mutex;
    std::deque<std::string> lines;
    CUlogIterator end = 0; ///< counts all lines, kept or not
    std::vector<std::shared_ptr<Listener>> listeners;
    bool inCallback = false;

    /// The lines from `start` on, or as many of the latest as fit.
    std::string since(const CUlogIterator* start, size_t capacity) const {
        size_t wanted = end - (start ? *start : 0);
        std::string text;
        for (const std::string& line : lines | std::views::reverse) {
            if (wanted == 0 || line.size() + text.size() + (wanted > 1 ? lossNotice.size() : 0) > capacity)
                break;
            text.insert(0, line);
            --wanted;
        }
        require(wanted == 0 || !text.empty(), "the buffer holds no message");
        return wanted == 0 ? text : text.insert(0, lossNotice);
    }
};

ErrorLog& errorLog() {
    require(!driver::forked(), CUDA_ERROR_NOT_INITIALIZED, "a forked child has no error log");
    static Forever<ErrorLog> instance;
    return *instance;
}

std::string timeOfDay() {
    timespec now{};
    tm local{};
    clock_gettime(CLOCK_REALTIME, &now);
    localtime_r(&now.tv_sec, &local);
    return format("{:02}:{:02}:{:02}.{:03}", local.tm_hour, local.tm_min, local.tm_sec,
                  now.tv_nsec / 1'000'000);
}

bool append(const char* path, std::string_view text) {
    return (std::ofstream(path, std::ios::app) << text << std::flush).good();
}

void copyToLogFile(const std::string& line) {
    const char* name = secure_getenv("CUDA_LOG_FILE");
    if (!name)
        return;
    if (std::string_view stream = name; stream == "stdout" || stream == "stderr")
        std::fputs(line.c_str(), stream == "stdout" ? stdout : stderr);
    else
        append(name, line);
}

} // namespace

void addToErrorLog(std::string_view call, std::string_view reason) {
    if (driver::forked())
        return;
    std::string line = format("[{}][{}][CUDA][E][{}] {}", timeOfDay(), gettid(), call, printable(reason));
    ErrorLog& log = errorLog();
    std::scoped_lock lock(log.mutex);
    if (log.lines.size() == maxLines)
        log.lines.pop_front();
    log.lines.push_back(line.substr(0, maxLineBytes - 1) + '\n');
    ++log.end;
    copyToLogFile(line + '\n');

    if (log.inCallback)
        return;
    ScopedFlag inside(log.inCallback, true);
    for (const auto& listener : std::vector(log.listeners)) // a callback may change the list
        if (!listener->closed())
            listener->tell(line);
}

void api::cuLogsRegisterCallback(CUlogsCallback function, void* data, CUlogsCallbackHandle* handle) {
    require(function != nullptr, "the callback is null");
    std::scoped_lock lock(errorLog().mutex);
    storeIfWanted(handle, errorLog().listeners.emplace_back(Listener::create(function, data))->handle());
}

void api::cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
    std::scoped_lock lock(errorLog().mutex);
    auto listener = Listener::from(handle);
    listener->close();
    std::erase(errorLog().listeners, listener);
}

void api::cuLogsCurrent(CUlogIterator* iterator, unsigned flags) {
    requireFlags(flags, 0);
    std::scoped_lock lock(errorLog().mutex);
    required(iterator) = errorLog().end;
}

void api::cuLogsDumpToFile(CUlogIterator* iterator, const char* path, unsigned flags) {
    requireFlags(flags, 0);
    std::scoped_lock lock(errorLog().mutex);
    require(append(&required(path), errorLog().since(iterator, SIZE_MAX)), "the file cannot be written");
    storeIfWanted(iterator, errorLog().end);
}

void api::cuLogsDumpToMemory(CUlogIterator* iterator, char* buffer, size_t* size, unsigned flags) {
    requireFlags(flags, 0);
    require(buffer && required(size) > 0, "there is no buffer");
    size_t capacity = std::exchange(*size, 0);
    std::scoped_lock lock(errorLog().mutex);
    *size = copyText(errorLog().since(iterator, capacity - 1), buffer, capacity);
    storeIfWanted(iterator, errorLog().end);
}

} // namespace heddle::cuda
