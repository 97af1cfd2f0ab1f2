// The device's memory runs out.
#include "tests/conformance/fixture.h"

namespace {

size_t freeBytes() {
    size_t available = 0;
    size_t total = 0;
    must(cuMemGetInfo(&available, &total));
    return available;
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
