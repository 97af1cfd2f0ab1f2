#include "tests/conformance/fixture.h"

#include <algorithm>
#include <numeric>
#include <utility>

using namespace std::chrono_literals;

void must(CUresult result) {
    if (result != CUDA_SUCCESS)
        throw std::runtime_error("a preparing call returned " + std::to_string(result));
}

int deviceAttribute(CUdevice_attribute attribute) {
    return get(cuDeviceGetAttribute, attribute, 0);
}

int computeCapability() {
    return 10 * deviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           deviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

CUcontext newContext(CUdevice device) {
    return get(cuCtxCreate, nullptr, 0, device);
}

CUstream newStream(unsigned flags) {
    return get(cuStreamCreate, flags);
}

CUevent newEvent(unsigned flags) {
    return get(cuEventCreate, flags);
}

CUdeviceptr addressOf(const void* pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

Words sequence(size_t count, uint32_t first) {
    Words words(count);
    std::iota(words.begin(), words.end(), first);
    return words;
}

CUdeviceptr upload(const Words& words) {
    CUdeviceptr address = get(cuMemAlloc, 4 * words.size());
    must(cuMemcpyHtoD(address, words.data(), 4 * words.size()));
    must(cuStreamSynchronize(nullptr));
    return address;
}

Words download(CUdeviceptr address, size_t count) {
    Words words(count);
    must(cuMemcpyDtoH(words.data(), address, 4 * count));
    return words;
}

uint32_t* pinned(const Words& words) {
    auto* memory = static_cast<uint32_t*>(get(cuMemAllocHost, 4 * words.size()));
    std::ranges::copy(words, memory);
    return memory;
}

std::string ptx(const std::string& body) {
    return ".version 7.0\n.target sm_75\n.address_size 64\n" + body;
}

std::string newestPtx(const std::string& body) {
    int target = isHeddle() ? 100 : computeCapability();
    return ".version 9.0\n.target sm_" + std::to_string(target) + (target >= 90 ? "a" : "") +
           "\n.address_size 64\n" + body;
}

CUmodule loadModule(const std::string& body) {
    return get(cuModuleLoadData, ptx(body).c_str());
}

CUfunction functionOf(CUmodule module, const char* name) {
    return get(cuModuleGetFunction, module, name);
}

const char* const addKernel = R"(
.visible .entry add(.param .u64 words, .param .u32 amount) {
    .reg .u32 %r<6>;
    .reg .u64 %a<2>;
    mov.u32 %r0, %ctaid.x;
    mov.u32 %r1, %ntid.x;
    mov.u32 %r2, %tid.x;
    mad.lo.u32 %r3, %r0, %r1, %r2;
    ld.param.u64 %a0, [words];
    mad.wide.u32 %a1, %r3, 4, %a0;
    ld.param.u32 %r4, [amount];
    ld.global.u32 %r5, [%a1];
    add.u32 %r5, %r5, %r4;
    st.global.u32 [%a1], %r5;
    ret;
})";

CUfunction loadAdd() {
    CUfunction function = functionOf(loadModule(addKernel), "add");
    must(cuFuncLoad(function));
    return function;
}

Gate::Gate(CUstream stream) {
    auto wait = [](void* data) {
        std::unique_ptr<std::future<void>> opened(static_cast<std::future<void>*>(data));
        EXPECT_EQ(opened->wait_for(20s), std::future_status::ready) << "something waited for a held stream";
    };
    must(cuLaunchHostFunc(stream, wait, new std::future(opening_.get_future())));
}

void Gate::open() {
    if (!std::exchange(open_, true))
        opening_.set_value();
}

void Gate::openSoon() {
    open_ = true;
    opener_ = std::jthread([this] {
        std::this_thread::sleep_for(30ms);
        opening_.set_value();
    });
}

void InContext::SetUp() {
    must(cuInit(0));
    context = newContext();
}

void InContext::TearDown() {
    while (get(cuCtxGetCurrent) != nullptr) // a test that failed may have left any number
        must(cuCtxPopCurrent(nullptr));
    EXPECT_OK(cuCtxDestroy(context));
}
