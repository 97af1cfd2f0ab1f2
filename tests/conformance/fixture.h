// What the conformance tests share. They use only the public driver API, so they suit any libcuda.so.1.
#pragma once

#include "tests/driver_in_use.h"

#include <cuda.h>
#include <gmock/gmock.h>

#include <array>
#include <future>
#include <string>
#include <thread>
#include <vector>

#define ASSERT_OK(call) ASSERT_EQ(call, CUDA_SUCCESS)
#define EXPECT_OK(call) EXPECT_EQ(call, CUDA_SUCCESS)

using Words = std::vector<uint32_t>;

/// Throws, which fails the test, unless a call that only prepares for it succeeds.
void must(CUresult result);

/// The result that a call gives through its first parameter.
template <class T, class... Parameters, class... Args>
T get(CUresult (*call)(T*, Parameters...), Args... arguments) {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    T result{};
    must(call(&result, arguments...));
    return result;
}

/// The result that a call gives through its second and last parameter.
template <class Handle, class T>
T getOf(CUresult (*call)(Handle, T*), std::type_identity_t<Handle> handle) {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    T result{};
    must(call(handle, &result));
    return result;
}

int deviceAttribute(CUdevice_attribute attribute);
/// 86 for 8.6.
int computeCapability();
CUcontext newContext(CUdevice device = 0);
CUstream newStream(unsigned flags = CU_STREAM_DEFAULT);
CUevent newEvent(unsigned flags = CU_EVENT_DEFAULT);

CUdeviceptr addressOf(const void* pointer);
/// `count` words that count up from `first`.
Words sequence(size_t count, uint32_t first = 0);
CUdeviceptr upload(const Words& words);
Words download(CUdeviceptr address, size_t count);
uint32_t* pinned(const Words& words);

/// Puts the lines that every module starts with before `body`.
std::string ptx(const std::string& body);
/// Those lines for a module that may use any instruction: on another driver, any that its GPU has.
std::string newestPtx(const std::string& body = "");
CUmodule loadModule(const std::string& body);
CUfunction functionOf(CUmodule module, const char* name);

/// `add(uint32_t* words, uint32_t amount)`: each thread of a one-dimensional launch adds to its own word.
extern const char* const addKernel;
CUfunction loadAdd();

struct Shape {
    unsigned blocks = 1, threads = 1, sharedBytes = 0;
    CUstream stream = nullptr;
};

template <class... Args>
CUresult launch(CUfunction function, Shape shape, Args... values) {
    std::array<void*, sizeof...(Args) + 1> arguments{static_cast<void*>(&values)...};
    return cuLaunchKernel(function, shape.blocks, 1, 1, shape.threads, 1, 1, shape.sharedBytes, shape.stream,
                          arguments.data(), nullptr);
}

/// Holds back a stream's later work until it is opened. It gives up after a while, so a test that waits for
/// the stream by mistake fails instead of hanging.
class Gate {
public:
    explicit Gate(CUstream stream);
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() { open(); }

    void open();
    /// Opens from another thread, late enough for a call that fails to wait to show it.
    void openSoon();

private:
    std::promise<void> opening_;
    bool open_ = false;
    std::jthread opener_;
};

/// Runs each test in a context of its own, which frees whatever the test leaves behind.
class InContext : public testing::Test {
protected:
    void SetUp() override;
    void TearDown() override;

    CUcontext context = nullptr;
};
