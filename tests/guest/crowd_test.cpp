// Sixteen threads make, use and destroy everything at random. Each keeps a model of its own memory.

#include "tests/guest/fixture.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <random>

namespace {

constexpr unsigned wordCount = 64;
constexpr size_t bufferBytes = wordCount * sizeof(uint32_t);

/// `add`, with a printf that never runs, so that contexts keep a buffer for it.
std::string moduleText() {
    std::string text = addKernel;
    text.insert(text.rfind("ret;"), R"(.reg .pred %p;
        setp.ne.u32 %p, %r4, 0xffffffff;
        @%p ret;
        .param .u64 text; .param .u64 values; .param .u32 result;
        st.param.u64 [text], %a0;
        st.param.u64 [values], %a0;
        call (result), vprintf, (text, values);)");
    return ptx(".extern .func (.param .u32 result) vprintf(.param .u64 text, .param .u64 values);" + text);
}

void must(cudaError_t result) {
    ::must(static_cast<CUresult>(result));
}
using ::must;

enum class Kind { Device, Runtime, Managed, Pinned, Pooled, Count };

struct Buffer {
    Kind kind;
    CUdeviceptr address = 0;
    Words model = Words(wordCount);

    void* pointer() const { return reinterpret_cast<void*>(address); }
};

/// One thread's time in one context: its own, or the primary one, which it shares with others. Its work moves
/// among streams, and each move waits for an event, so the work stays in one order.
class Stay {
public:
    Stay(std::mt19937& random, CUkernel common) : random_(random), common_(common), shared_(chance(2)) {
        context_ = shared_ ? get(cuDevicePrimaryCtxRetain, 0) : newContext();
        must(cuCtxSetCurrent(context_));
        allocate();
    }

    void step() {
        constexpr std::array steps{&Stay::allocate,   &Stay::free,      &Stay::addStream,  &Stay::dropStream,
                                   &Stay::moveStream, &Stay::addModule, &Stay::dropModule, &Stay::add,
                                   &Stay::add,        &Stay::runGraph,  &Stay::fill,       &Stay::write,
                                   &Stay::copy,       &Stay::callHost,  &Stay::checkOne,   &Stay::fail};
        (this->*any(steps))();
    }

    void end() {
        for (const Buffer& buffer : buffers_)
            check(buffer);
        EXPECT_EQ(callsMade_, callsAsked_);
        // Nothing else frees pooled memory, or what is in the shared context.
        for (const Buffer& buffer : buffers_)
            if (shared_ || buffer.kind == Kind::Pooled)
                release(buffer);
        while (shared_ && !streams_.empty())
            dropStream();
        while (shared_ && !modules_.empty())
            dropModule();
        must(shared_ ? cuDevicePrimaryCtxRelease(0) : cuCtxDestroy(context_));
    }

private:
    uint32_t below(size_t limit) { return random_() % limit; }
    bool chance(unsigned oneIn) { return below(oneIn) == 0; }
    template <class List>
    auto any(List& list) -> decltype(list[0]) {
        return list[below(list.size())];
    }
    template <class T>
    T takeAny(std::vector<T>& list) {
        std::swap(any(list), list.back());
        T taken = std::move(list.back());
        list.pop_back();
        return taken;
    }

    void allocate() {
        Buffer& buffer =
            buffers_.emplace_back(Buffer{static_cast<Kind>(below(static_cast<size_t>(Kind::Count)))});
        size_t bytes = bufferBytes << below(10);
        void* pointer = nullptr;
        if (buffer.kind == Kind::Device)
            must(cuMemAlloc(&buffer.address, bytes));
        else if (buffer.kind == Kind::Managed)
            must(cuMemAllocManaged(&buffer.address, bytes, CU_MEM_ATTACH_GLOBAL));
        else if (buffer.kind == Kind::Pooled)
            must(cuMemAllocAsync(&buffer.address, bytes, stream_));
        else
            must(buffer.kind == Kind::Pinned ? cudaMallocHost(&pointer, bytes) : cudaMalloc(&pointer, bytes));
        if (pointer)
            buffer.address = addressOf(pointer);
        must(cuMemsetD32Async(buffer.address, 0, wordCount, stream_));
    }

    void release(const Buffer& buffer) {
        if (buffer.kind == Kind::Pooled)
            must(cuMemFreeAsync(buffer.address, stream_));
        else
            must(buffer.kind == Kind::Pinned ? cudaFreeHost(buffer.pointer()) : cudaFree(buffer.pointer()));
    }

    void free() {
        if (buffers_.size() > 1)
            release(takeAny(buffers_));
    }

    void moveTo(CUstream next) {
        CUevent event = newEvent(chance(2) ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
        must(cuEventRecord(event, stream_));
        must(cuStreamWaitEvent(next, event, 0));
        must(cuEventDestroy(event));
        stream_ = next;
    }

    void addStream() {
        unsigned flags = chance(2) ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
        moveTo(streams_.emplace_back(get(cuStreamCreateWithPriority, flags, chance(2) ? -1 : 0)));
    }

    void moveStream() {
        if (!streams_.empty() && chance(2))
            moveTo(any(streams_));
        else
            moveTo(chance(2) ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD);
    }

    void dropStream() {
        if (streams_.empty())
            return;
        CUstream stream = takeAny(streams_);
        if (stream == stream_)
            moveStream();
        must(cuStreamDestroy(stream));
    }

    void addModule() { modules_.push_back(get(cuModuleLoadData, moduleText().c_str())); }

    void dropModule() {
        if (!modules_.empty())
            must(cuModuleUnload(takeAny(modules_)));
    }

    /// Launches a kernel, and gives the model its effect that many times.
    void addIn(CUstream stream, unsigned times) {
        bool own = !modules_.empty() && chance(2);
        CUfunction function = own ? functionOf(any(modules_), "add") : reinterpret_cast<CUfunction>(common_);
        Buffer& buffer = any(buffers_);
        uint32_t amount = below(1000);
        void* arguments[] = {&buffer.address, &amount};
        if (chance(2))
            must(cuLaunchKernel(function, 2, 1, 1, wordCount / 2, 1, 1, 0, stream, arguments, nullptr));
        else
            must(cudaLaunchKernel(function, {2}, {wordCount / 2}, arguments, 0, stream));
        for (uint32_t& word : buffer.model)
            word += times * amount;
    }

    void add() { addIn(stream_, 1); }

    /// Destroys the graph while it may still run.
    void runGraph() {
        unsigned times = 1 + below(3);
        CUstream recorder = newStream(CU_STREAM_NON_BLOCKING);
        must(cuStreamBeginCapture(recorder, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
        for (unsigned nodes = 1 + below(3); nodes != 0; --nodes)
            addIn(recorder, times);
        if (chance(2))
            callHostIn(recorder, times);
        CUgraph graph = getOf(cuStreamEndCapture, recorder);
        must(cuStreamDestroy(recorder));

        CUgraphExec executable = get(cuGraphInstantiateWithFlags, graph, 0);
        must(cuGraphDestroy(graph));
        for (; times != 0; --times)
            must(cuGraphLaunch(executable, stream_));
        must(cuGraphExecDestroy(executable));
    }

    void fill() {
        Buffer& buffer = any(buffers_);
        std::ranges::fill(buffer.model, below(1000));
        must(cuMemsetD32Async(buffer.address, buffer.model[0], wordCount, stream_));
    }

    void write() {
        Buffer& buffer = any(buffers_);
        buffer.model = sequence(wordCount, below(1000));
        must(cudaMemcpyAsync(buffer.pointer(), buffer.model.data(), bufferBytes, cudaMemcpyDefault, stream_));
    }

    void copy() {
        Buffer& from = any(buffers_);
        Buffer& to = any(buffers_);
        if (&from != &to)
            must(cuMemcpyAsync(to.address, from.address, bufferBytes, stream_));
        to.model = from.model;
    }

    void callHostIn(CUstream stream, unsigned times) {
        must(cuLaunchHostFunc(stream, [](void* count) { ++*static_cast<unsigned*>(count); }, &callsMade_));
        callsAsked_ += times;
    }

    void callHost() { callHostIn(stream_, 1); }

    void check(const Buffer& buffer) {
        Words words(wordCount);
        must(cuMemcpyAsync(addressOf(words.data()), buffer.address, bufferBytes, stream_));
        must(cuStreamSynchronize(stream_));
        EXPECT_EQ(words, buffer.model);
    }

    void checkOne() { check(any(buffers_)); }

    /// A failure is for this thread alone.
    void fail() { // NOLINT(readability-convert-member-functions-to-static): it is a step
        EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
        EXPECT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
        EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
    }

    std::mt19937& random_;
    CUkernel common_;
    bool shared_;
    CUcontext context_;
    CUstream stream_ = CU_STREAM_LEGACY; ///< has the latest work
    std::vector<CUstream> streams_;
    std::vector<CUmodule> modules_;
    std::vector<Buffer> buffers_;
    unsigned callsAsked_ = 0, callsMade_ = 0;
};

void wander(unsigned seed, CUkernel common, unsigned stays) {
    SCOPED_TRACE("the thread with the seed " + std::to_string(seed));
    std::mt19937 random(seed);
    for (; stays != 0; --stays) {
        Stay stay(random, common);
        for (unsigned steps = random() % 64; steps != 0; --steps)
            stay.step();
        stay.end();
    }
}

TEST(Crowd, GetsTheRightResults) {
    constexpr unsigned threadCount = 16;
    const char* chosen = std::getenv("HEDDLE_TEST_SEED");
    unsigned firstSeed = threadCount * (chosen ? std::stoul(chosen) : 0);
    unsigned stays = (onCpuDevice() ? 20 : 4) * (isFullRun() ? 10 : 1);

    must(cuInit(0));
    CUlibrary library =
        get(cuLibraryLoadData, moduleText().c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    CUkernel common = get(cuLibraryGetKernel, library, "add");
    {
        std::vector<std::jthread> threads(threadCount);
        for (unsigned seed = firstSeed; std::jthread& thread : threads)
            thread = std::jthread(wander, seed++, common, stays);
    }
    EXPECT_OK(cuLibraryUnload(library));
}

} // namespace
