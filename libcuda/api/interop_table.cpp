#include "libcuda/api/interop_table.h"

#include "device/loan.h"
#include "libcuda/api/entry.h"
#include "libcuda/core/context.h"
#include "libcuda/core/driver.h"
#include "libcuda/core/graph/capture.h"
#include "support/text.h"

#include <cstring>
#include <utility>

namespace heddle::cuda {
namespace {

/// A loan, as plain data and functions.
struct LoanedPlace : interop::Place {
    explicit LoanedPlace(device::Loan& lent)
        : Place{lent.nativeStream(), lent.workers(), runTogether, copyRows}, loan(lent) {}

    static device::Loan& loanOf(const Place* place) { return static_cast<const LoanedPlace*>(place)->loan; }

    static bool runTogether(const Place* place, unsigned count, void (*run)(void*, unsigned), void* data) {
        return loanOf(place).together(count, [=](unsigned number) { run(data, number); });
    }

    static CUresult copyRows(const Place* place, const interop::Copy* rows) {
        return enter({.name = "a library's copy", .anytime = true}, [&] {
            loanOf(place).copy({addressOf(rows->to), addressOf(rows->from), rows->rowBytes, rows->rows,
                                rows->pitch, rows->pitch});
        });
    }

    device::Loan& loan;
};

/// Releases the callback when the last stream or graph is done with it.
class OwnedCallback {
public:
    explicit OwnedCallback(const interop::Callback& callback) : callback_(callback) {}
    OwnedCallback(OwnedCallback&& other) noexcept : callback_(std::exchange(other.callback_, {})) {}
    ~OwnedCallback() {
        if (callback_.release)
            callback_.release(callback_.data);
    }

    const char* name() const { return callback_.name; }

    void run(Context& context, device::Loan& loan) const {
        if (context.stickyError() != CUDA_SUCCESS)
            return;
        LoanedPlace place(loan);
        if (CUresult result = callback_.run(callback_.data, &place); result != CUDA_SUCCESS)
            context.poison(result, ""); // the library has said why
    }

private:
    interop::Callback callback_;
};

Submission lending(const std::shared_ptr<OwnedCallback>& callback, bool waits) {
    auto lend = [callback](Channel& channel) {
        Context* context = &channel.context();
        auto faulted = [context](device::Address address) {
            context->poison(CUDA_ERROR_ILLEGAL_ADDRESS,
                            format("a library's call accessed the illegal address {:#x}", address));
        };
        channel.lend(callback->name(), {[=](device::Loan& loan) { callback->run(*context, loan); }, faulted});
    };
    return {lend, waits};
}

CUresult enqueue(CUstream handle, const interop::Callback* callback) {
    OwnedCallback owned(*callback);
    return enter({"a library's call in a stream"}, [&] {
        auto stream = Stream::resolve(handle);
        Submission work = lending(std::make_shared<OwnedCallback>(std::move(owned)), callback->waits);
        if (stream->capturing())
            capture::add(*stream, Operation(node::Host{.ofLibrary = work}, &stream->context()));
        else
            stream->submit(work);
    });
}

bool freeMemory(CUuuid uuid, size_t* bytes) {
    for (const auto& each : driver::devices())
        if (std::memcmp(each->properties().uuid.data(), uuid.bytes, sizeof uuid.bytes) == 0)
            return enter({"a library's query of free memory"},
                         [&] { *bytes = each->backend().memoryUsage().freeBytes; }) == CUDA_SUCCESS;
    return false;
}

} // namespace

const interop::Table interopTable{sizeof interopTable, enqueue, freeMemory};

} // namespace heddle::cuda
