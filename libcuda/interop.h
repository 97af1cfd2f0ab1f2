// The one way for Heddle's other libraries to reach a device: a table that cuGetExportTable gives out.
//
// Each library has its own C++ runtime, so only plain data and functions that never throw cross this line.
#pragma once

#include <cuda.h>

namespace heddle::interop {

inline constexpr CUuuid tableId = {
    {'h', 'e', 'd', 'd', 'l', 'e', '-', 'i', 'n', 't', 'e', 'r', 'o', 'p', '-', '1'}};

/// Rows of bytes that are equally far apart on both sides. Either side may be any device or host address.
struct Copy {
    void* to;
    const void* from;
    size_t rowBytes, rows, pitch;
};

/// What a callback may use until it returns.
struct Place {
    /// On an AMD GPU, the HIP stream behind the CUDA stream; its device is current. What the callback queues
    /// there runs in the stream's order. Null on the CPU device, where the callback runs on a worker after
    /// the stream's earlier work, and can touch device memory directly.
    void* hipStream;
    /// How many threads `together` can have.
    unsigned workers;
    /// Calls `run` with each number below `count`, perhaps at the same time and perhaps not. Returns false if
    /// one of the calls was cut short by a bad address.
    bool (*together)(const Place*, unsigned count, void (*run)(void* data, unsigned number), void* data);
    /// Copies after the stream's earlier work, and waits for the end.
    CUresult (*copy)(const Place*, const Copy*);
};

struct Callback {
    /// Runs once, or at each launch of the graph that has captured it. It must not call CUDA. An error that
    /// it returns ends the context, as a kernel's fault does.
    CUresult (*run)(void* data, const Place*);
    /// Is called once, when `run` is needed no more, even if the callback was refused.
    void (*release)(void* data);
    void* data;
    /// `run` may wait for the GPU, so it must not borrow the thread that submits it.
    bool waits;
    /// What the timeline calls it. The text lasts until the release.
    const char* name;
};

struct Table {
    size_t bytes;
    CUresult (*enqueue)(CUstream, const Callback*);
    /// Needs no context. Returns false if this process has not opened such a device.
    bool (*freeMemory)(CUuuid device, size_t* bytes);
};

} // namespace heddle::interop
