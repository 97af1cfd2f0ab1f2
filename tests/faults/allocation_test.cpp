// The host's heap and the device's memory run out.
#include "tests/faults/workload.h"

#include <cstdlib>
#include <set>
#include <utility>

namespace {

/// How many more of this thread's allocations succeed before one fails. Negative for no end.
thread_local long allocationsLeft = -1;
bool hasFailed = false;

} // namespace

void* operator new(size_t bytes) {
    if (allocationsLeft-- == 0) {
        hasFailed = true;
        throw std::bad_alloc();
    }
    void* memory = std::malloc(bytes);
    return memory ? memory : throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, size_t) noexcept {
    std::free(memory);
}

namespace {

size_t freeBytes() {
    size_t available = 0, total = 0;
    must(cuMemGetInfo(&available, &total));
    return available;
}

TEST(HostAllocation, EachOneMayFail) {
    must(cuInit(0));
    ASSERT_FALSE(runWorkload());

    std::set<std::string> calls;
    hasFailed = true;
    for (long index = 0; std::exchange(hasFailed, false); ++index) {
        allocationsLeft = index;
        if (auto failure = runWorkload([] { allocationsLeft = -1; })) {
            EXPECT_EQ(failure->code, CUDA_ERROR_OUT_OF_MEMORY) << failure->call << ", allocation " << index;
            calls.insert(failure->call);
        }
    }
    EXPECT_GT(calls.size(), 15);
    EXPECT_FALSE(runWorkload());
}

using DeviceAllocation = InContext;

TEST_F(DeviceAllocation, AFullDeviceRefusesMoreAndWorksOn) {
    CUfunction add = loadAdd();
    CUdeviceptr words = upload(sequence(32));
    size_t before = freeBytes();
    std::vector<CUdeviceptr> blocks;
    for (size_t bytes = before; bytes >= 4096; bytes /= 2)
        for (CUdeviceptr block = 0; cuMemAlloc(&block, bytes) == CUDA_SUCCESS;)
            blocks.push_back(block);

    constexpr size_t large = 1 << 20;
    std::string withVariable = ptx(".global .b8 large[" + std::to_string(large) + "];");
    CUDA_ARRAY_DESCRIPTOR shape{512, 512, CU_AD_FORMAT_FLOAT, 1};
    CUdeviceptr address = 0;
    CUmodule module = nullptr;
    CUarray array = nullptr;
    size_t pitch = 0;
    auto allocateEachKind = [&] {
        return std::array{cuMemAlloc(&address, large), cuMemAllocPitch(&address, &pitch, 1024, 1024, 4),
                          cuArrayCreate(&array, &shape), cuModuleLoadData(&module, withVariable.c_str()),
                          cuMemAllocAsync(&address, large, nullptr)};
    };
    EXPECT_THAT(allocateEachKind(), testing::Each(CUDA_ERROR_OUT_OF_MEMORY));

    ASSERT_OK(launch(add, {1, 32}, words, 5));
    EXPECT_EQ(download(words, 32), sequence(32, 5));
    for (CUdeviceptr block : blocks)
        ASSERT_OK(cuMemFree(block));
    EXPECT_EQ(freeBytes(), before);
    EXPECT_THAT(allocateEachKind(), testing::Each(CUDA_SUCCESS));
}

} // namespace
