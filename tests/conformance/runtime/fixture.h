// What the runtime's tests share. It compiles with the headers of each version.
#pragma once

#include "tests/driver_in_use.h"

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <vector>

#define EXPECT_DONE(call) EXPECT_EQ(call, cudaSuccess)

/// The call gives this code, and so does cudaGetLastError, once.
#define EXPECT_REFUSED(call, code)                                                                           \
    do {                                                                                                     \
        EXPECT_EQ(call, code);                                                                               \
        EXPECT_EQ(cudaGetLastError(), code);                                                                 \
    } while (false)

#define NEEDS_TWO_GPUS() NEEDS(secondDevice() == 1, "two GPUs")

namespace runtime {

using Words = std::vector<uint32_t>;

constexpr auto toDevice = cudaMemcpyHostToDevice, toHost = cudaMemcpyDeviceToHost,
               onDevice = cudaMemcpyDeviceToDevice;

/// Throws, which fails the test, unless the call succeeds.
void must(cudaError_t result, int line = __builtin_LINE(), const char* file = __builtin_FILE());

/// The result that a call gives through its first parameter.
template <class T, class... Parameters, class... Args>
T get(cudaError_t (*call)(T*, Parameters...), Args... arguments) {
    T result{};
    must(call(&result, arguments...));
    return result;
}

/// The result that a call gives through its second and last parameter.
template <class Handle, class T>
T getOf(cudaError_t (*call)(Handle, T*), std::type_identity_t<Handle> handle) {
    T result{};
    must(call(handle, &result));
    return result;
}

/// 1, or 0 if another driver has no more, for the tests that mean something with one GPU too.
int secondDevice();

uint32_t* upload(const Words& words);
Words download(const void* address, size_t count);
uint32_t* pinned(const Words& words);
cudaStream_t newStream(unsigned flags = cudaStreamDefault);
cudaGraph_t newGraph();
/// Launches it, and waits.
void run(cudaGraphExec_t executable);

constexpr cudaChannelFormatDesc oneWord{32, 0, 0, 0, cudaChannelFormatKindUnsigned};
constexpr cudaChannelFormatDesc oneFloat{32, 0, 0, 0, cudaChannelFormatKindFloat};

/// An array of four-byte elements.
cudaArray_t arrayOf(const void* elements, size_t width, size_t height,
                    cudaChannelFormatDesc format = oneWord);
Words contentsOf(cudaArray_const_t array);

/// Stand-ins for what kernels.ptx holds, registered as nvcc's code would register them.
namespace device {

extern char add, stop, sampleObject, paintObject, sampleReference, fetchReference, paintReference;
extern std::array<uint32_t, 4> table;
#if CUDART_VERSION < 12000
extern textureReference image;
extern surfaceReference canvas;
#endif

const std::string& fatbin();

} // namespace device

struct Shape {
    unsigned blocks = 1, threads = 1;
    size_t sharedBytes = 0;
    cudaStream_t stream = nullptr;
};

template <class... Args>
cudaError_t launch(const void* kernel, Shape shape, Args... values) {
    std::array<void*, sizeof...(Args) + 1> arguments{static_cast<void*>(&values)...};
    return cudaLaunchKernel(kernel, shape.blocks, shape.threads, arguments.data(), shape.sharedBytes,
                            shape.stream);
}

/// What a kernel stores through its first parameter.
template <class... Args>
float sampled(const void* kernel, Args... values) {
    uint32_t* result = upload({0});
    must(launch(kernel, {}, result, values...));
    return std::bit_cast<float>(download(result, 1)[0]);
}

/// Ends each test with a reset, which frees whatever it leaves behind.
class Test : public testing::Test {
protected:
    void TearDown() override;
};

} // namespace runtime
