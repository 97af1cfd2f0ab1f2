#include "tests/faults/workload.h"

#include <cstring>
#include <numeric>

#define TRY(call) check(call, #call)

namespace {

constexpr unsigned count = 64;
using Result = std::array<uint32_t, count>;
constexpr size_t bytes = sizeof(Result);

const std::string& moduleText() {
    static const std::string text = ptx(std::string(".global .u32 seven = 7;") + addKernel);
    return text;
}

void check(CUresult code, const char* call) {
    if (code != CUDA_SUCCESS)
        throw Failure{code, call}; // NOLINT(bugprone-std-exception-baseclass): that would allocate
}

/// Adds 10 from a graph that is captured from the stream.
void addByGraph(CUfunction add, CUstream stream, CUdeviceptr words) {
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    TRY(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    TRY(launch(add, {1, count, 0, stream}, words, 10));
    TRY(cuStreamEndCapture(stream, &graph));
    TRY(cuGraphInstantiate(&executable, graph, 0));
    TRY(cuGraphLaunch(executable, stream));
    TRY(cuStreamSynchronize(stream));
    TRY(cuGraphExecDestroy(executable));
    TRY(cuGraphDestroy(graph));
}

/// Each word ends as its index, plus 7 from a variable, 100 from a launch and 10 from a graph.
void compute(Result& result) {
    CUmodule module = nullptr;
    CUfunction add = nullptr;
    CUdeviceptr variable = 0;
    uint32_t seven = 0;
    TRY(cuModuleLoadData(&module, moduleText().c_str()));
    TRY(cuModuleGetFunction(&add, module, "add"));
    TRY(cuModuleGetGlobal(&variable, nullptr, module, "seven"));
    TRY(cuMemcpyDtoH(&seven, variable, sizeof seven));

    CUstream first = nullptr;
    CUstream second = nullptr;
    CUevent copied = nullptr;
    CUdeviceptr plain = 0;
    CUdeviceptr pooled = 0;
    void* host = nullptr;
    TRY(cuStreamCreate(&first, CU_STREAM_DEFAULT));
    TRY(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
    TRY(cuEventCreate(&copied, CU_EVENT_DEFAULT));
    TRY(cuMemAlloc(&plain, bytes));
    TRY(cuMemAllocHost(&host, bytes));
    TRY(cuMemAllocAsync(&pooled, bytes, first));

    std::iota(result.begin(), result.end(), seven);
    TRY(cuMemsetD32(plain, 0, count));
    TRY(cuMemcpyHtoDAsync(pooled, result.data(), bytes, first));
    TRY(launch(add, {1, count, 0, first}, pooled, 100));
    TRY(cuMemcpyDtoDAsync(plain, pooled, bytes, first));
    TRY(cuMemFreeAsync(pooled, first));
    TRY(cuEventRecord(copied, first));
    TRY(cuStreamWaitEvent(second, copied, 0));
    addByGraph(add, second, plain);
    TRY(cuMemcpyDtoHAsync(host, plain, bytes, second));
    TRY(cuLaunchHostFunc(second, [](void*) {}, nullptr));
    TRY(cuCtxSynchronize());
    std::memcpy(result.data(), host, bytes);

    TRY(cuMemFreeHost(host));
    TRY(cuMemFree(plain));
    TRY(cuEventDestroy(copied));
    TRY(cuStreamDestroy(second));
    TRY(cuStreamDestroy(first));
    TRY(cuModuleUnload(module));
}

} // namespace

std::optional<Failure> runWorkload(void (*atEnd)()) {
    std::optional<Failure> failure;
    CUcontext context = nullptr;
    Result result{};
    try {
        TRY(cuCtxCreate(&context, nullptr, 0, 0));
        compute(result);
    } catch (const Failure& caught) {
        failure = caught;
    }
    atEnd();
    if (context) {
        EXPECT_OK(cuCtxDestroy(context));
    }
    if (!failure) {
        EXPECT_THAT(result, testing::ElementsAreArray(sequence(count, 117)));
    }
    return failure;
}
