#pragma once

#include "libcuda/core/allocation.h"
#include "libcuda/core/object.h"
#include "libcuda/core/services.h"
#include "libcuda/core/staging.h"
#include "libcuda/core/storage.h"
#include "libcuda/core/stream_set.h"
#include "libcuda/core/texture_objects.h"

#include <unordered_set>

namespace heddle::cuda {

/// Owns streams, events, modules and memory on one device, and remembers the first fault among its work.
class Context final : public Handled<Context, CUcontext, CUDA_ERROR_INVALID_CONTEXT> {
public:
    /// What programs set and read back.
    struct Preferences {
        std::atomic<unsigned> flags = 0;
        std::atomic<CUfunc_cache> cacheConfig = CU_FUNC_CACHE_PREFER_NONE;
        std::array<std::atomic<size_t>, CU_LIMIT_MAX> limits{};
    };

    /// A context starts inactive.
    explicit Context(Device& device) : device_(device), streams_(*this), staging_(device.backend()) {}

    /// The calling thread's context, whatever its state.
    static Context& top();
    /// The calling thread's context, which must be fit for work.
    static Context& current();
    /// The context with this handle, whatever its state; null means the calling thread's.
    static std::shared_ptr<Context> fromOrTop(CUcontext handle);
    /// Waits for the work of all contexts, any of which might use memory or code that is about to be freed.
    static void drainAll();
    /// Also reports the faults that nobody has seen.
    static void finishAll();
    static bool allIdle();

    Device& device() const { return device_; }
    bool isPrimary() const { return &device_.primaryContext() == this; }
    Preferences& preferences() { return preferences_; }
    StreamSet& streams() { return streams_; }
    Staging& staging() { return staging_; }
    Services& services() { return services_; }
    Storage& storage() { return storage_; }
    TextureObjects& textureObjects() { return textureObjects_; }

    bool active() const { return activation_ != 0; }
    /// Unique to this context and to this span of its life: a reset changes it.
    uint64_t activation() const { return activation_; }
    void activate();
    /// Waits for the context's work and frees all that it owns.
    void deactivate();

    /// Memory that the context owns. `host` is the caller's memory for Kind::Registered.
    std::shared_ptr<Allocation> allocate(Allocation::Kind kind, uint64_t bytes, unsigned flags = 0,
                                         void* host = nullptr);

    /// Makes the object close with the context, unless it is disposed of first.
    void adopt(std::shared_ptr<Object> object);
    void dispose(Object& object);

    void enablePeerAccess(const Context& peer);
    void disablePeerAccess(const Context& peer);

    /// Where this context's kernels report faults.
    device::Address statusAddress() const { return statusAddress_; }
    /// The error that has ended the context's useful life, if any. The first sight of it goes to stderr.
    CUresult stickyError();
    /// Only the first error sticks. Its message, if it has one, goes to stderr.
    void poison(CUresult code, std::string_view message);
    void requireActive() const;
    void requireUsable();

    /// Waits for or polls a device. A failure there comes from earlier work, so it sticks.
    template <class Wait>
    void await(const Wait& wait) {
        try {
            wait();
        } catch (const device::Error& error) {
            poison(codeFor(error), isRoutine(error) ? "" : error.what());
        }
        services_.flush();
    }

    /// Waits for all streams, and leaves any fault for later calls to return.
    void drain();
    void synchronize();

    std::atomic<unsigned> attachments = 0; ///< by cuCtxAttach, on top of its creator's use

private:
    Device& device_;
    std::atomic<uint64_t> activation_ = 0;
    Preferences preferences_;
    StreamSet streams_;
    Staging staging_;
    Storage storage_;
    Services services_{*this};
    TextureObjects textureObjects_{*this};

    std::unique_ptr<device::Memory> statusMemory_;
    abi::KernelStatus* status_ = nullptr;
    device::Address statusAddress_ = 0;
    std::atomic<CUresult> stickyError_ = CUDA_SUCCESS;

    std::mutex mutex_;
    std::unordered_set<std::shared_ptr<Object>> owned_;
    std::unordered_set<uint64_t> peers_; ///< by activation
};

} // namespace heddle::cuda
