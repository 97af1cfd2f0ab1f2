#include "tests/conformance/runtime/fixture.h"

#include <fstream>
#include <sstream>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void** __cudaRegisterFatBinary(const void*);
void __cudaRegisterFatBinaryEnd(void**);
void __cudaRegisterFunction(void**, const void*, const char*, const char*, int, void*, void*, void*, void*,
                            void*);
void __cudaRegisterVar(void**, void*, const char*, const char*, int, size_t, int, int);
void __cudaRegisterTexture(void**, const void*, const void*, const char*, int, int, int);
void __cudaRegisterSurface(void**, const void*, const void*, const char*, int, int);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace runtime {
namespace device {

char add, stop, sampleObject, paintObject, sampleReference, fetchReference, paintReference;
std::array<uint32_t, 4> table;
#if CUDART_VERSION < 12000
textureReference image;
surfaceReference canvas;
#endif

const std::string& fatbin() {
    static const auto* const bytes =
        new std::string((std::ostringstream() << std::ifstream(HEDDLE_TEST_FATBIN).rdbuf()).str());
    return *bytes;
}

namespace {

const struct Registration {
    Registration() {
        void** binary = __cudaRegisterFatBinary(this);
        for (auto [host, name] : {std::pair{&add, "add"},
                                  {&stop, "stop"},
                                  {&sampleObject, "sampleObject"},
                                  {&paintObject, "paintObject"},
                                  {&sampleReference, "sampleReference"},
                                  {&fetchReference, "fetchReference"},
                                  {&paintReference, "paintReference"}})
            __cudaRegisterFunction(binary, host, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
        __cudaRegisterVar(binary, &table, "table", "table", 0, sizeof table, 0, 0);
#if CUDART_VERSION < 12000
        __cudaRegisterTexture(binary, &image, "image", "image", 2, 0, 0);
        __cudaRegisterSurface(binary, &canvas, "canvas", "canvas", 2, 0);
#endif
        __cudaRegisterFatBinaryEnd(binary);
    }

    // The wrapper that nvcc puts around a fatbin.
    uint32_t magic = 0x466243b1, version = 1;
    const void *contents = fatbin().data(), *unused = nullptr;
} registration; // NOLINT(bugprone-throwing-static-initialization): as in nvcc's code

} // namespace
} // namespace device

void must(cudaError_t result, int line, const char* file) {
    if (result != cudaSuccess)
        throw std::runtime_error(
            (testing::Message() << file << ":" << line << " gave " << cudaGetErrorName(result)).GetString());
}

int secondDevice() {
    return isHeddle() || get(cudaGetDeviceCount) > 1 ? 1 : 0;
}

uint32_t* upload(const Words& words) {
    void* address = get(cudaMalloc, 4 * words.size());
    must(cudaMemcpy(address, words.data(), 4 * words.size(), toDevice));
    must(cudaStreamSynchronize(nullptr));
    return static_cast<uint32_t*>(address);
}

Words download(const void* address, size_t count) {
    Words words(count);
    must(cudaMemcpy(words.data(), address, 4 * count, cudaMemcpyDefault));
    return words;
}

uint32_t* pinned(const Words& words) {
    auto* memory = static_cast<uint32_t*>(get(cudaMallocHost, 4 * words.size()));
    std::ranges::copy(words, memory);
    return memory;
}

cudaStream_t newStream(unsigned flags) {
    return get(cudaStreamCreateWithFlags, flags);
}

cudaGraph_t newGraph() {
    return get(cudaGraphCreate, 0);
}

void run(cudaGraphExec_t executable) {
    must(cudaGraphLaunch(executable, nullptr));
    must(cudaDeviceSynchronize());
}

cudaArray_t arrayOf(const void* elements, size_t width, size_t height, cudaChannelFormatDesc format) {
    cudaArray_t array = get(cudaMallocArray, &format, width, height, cudaArraySurfaceLoadStore);
    must(cudaMemcpy2DToArray(array, 0, 0, elements, 4 * width, 4 * width, height, toDevice));
    return array;
}

Words contentsOf(cudaArray_const_t array) {
    cudaExtent extent{};
    must(cudaArrayGetInfo(nullptr, &extent, nullptr, const_cast<cudaArray_t>(array)));
    Words words(extent.width * extent.height);
    must(cudaMemcpy2DFromArray(words.data(), 4 * extent.width, array, 0, 0, 4 * extent.width, extent.height,
                               toHost));
    return words;
}

void Test::TearDown() {
    EXPECT_DONE(cudaGetLastError());
    for (int ordinal = get(cudaGetDeviceCount); ordinal-- > 0;) {
        EXPECT_DONE(cudaSetDevice(ordinal));
        EXPECT_DONE(cudaDeviceReset());
    }
}

} // namespace runtime
