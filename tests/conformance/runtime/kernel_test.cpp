// Kernels, variables and libraries.

#include "tests/conformance/runtime/fixture.h"

#include <cuda.h>

namespace runtime {
namespace {

using Kernels = Test;
using device::add;

TEST_F(Kernels, DescribeThemselves) {
    EXPECT_STREQ(get(cudaFuncGetName, &add), "add");
    size_t offset = 0;
    size_t bytes = 0;
    must(cudaFuncGetParamInfo(&add, 1, &offset, &bytes));
    EXPECT_EQ(offset, 8);
    EXPECT_EQ(bytes, 4);
    EXPECT_DONE(cudaFuncSetCacheConfig(&add, cudaFuncCachePreferL1));
    EXPECT_DONE(cudaFuncSetSharedMemConfig(&add, cudaSharedMemBankSizeFourByte));
}

TEST_F(Kernels, HaveTheDriversOccupancy) {
    int blocks = 0;
    ASSERT_EQ(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, get(cudaGetFuncBySymbol, &add), 256, 200),
              CUDA_SUCCESS);
    EXPECT_EQ(get(cudaOccupancyMaxActiveBlocksPerMultiprocessor, &add, 256, 200), blocks);
    EXPECT_EQ(get(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, &add, 256, 200, 0), blocks);
    EXPECT_GE(get(cudaOccupancyAvailableDynamicSMemPerBlock, &add, blocks, 256), 200);
}

TEST_F(Kernels, LaunchByHandleAndCooperatively) {
    uint32_t* words = upload({1, 2});
    cudaKernel_t kernel = get(cudaGetKernel, &add);
    must(launch(kernel, {1, 2}, words, 10));
    uint32_t amount = 100;
    std::array<void*, 2> arguments{static_cast<void*>(&words), &amount};
    must(cudaLaunchCooperativeKernel(&add, 1, 2, arguments.data(), 0, nullptr));
    EXPECT_EQ(download(words, 2), (Words{111, 112}));
    EXPECT_REFUSED(cudaLaunchCooperativeKernel(&add, 1 << 30, 2, arguments.data(), 0, nullptr),
                   cudaErrorCooperativeLaunchTooLarge);

    must(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 300, 0));
    EXPECT_REFUSED(launch(&add, {.sharedBytes = 301}, words, 1), cudaErrorInvalidValue);
}

TEST_F(Kernels, VariablesAreCopiedByTheirStandIns) {
    const void* table = &device::table;
    EXPECT_EQ(get(cudaGetSymbolSize, table), 16);
    cudaStream_t stream = newStream();
    uint32_t* host = pinned({7, 8, 0, 0});
    must(cudaMemcpyToSymbol(table, host, 4, 4));
    must(cudaMemcpyToSymbolAsync(table, host + 1, 4, 12, toDevice, stream));
    must(cudaMemcpyFromSymbolAsync(host + 2, table, 8, 8, toHost, stream));
    must(cudaMemcpyFromSymbol(host, table, 8));
    EXPECT_EQ(Words(host, host + 4), (Words{1, 7, 3, 8}));

    EXPECT_REFUSED(cudaMemcpyToSymbol(table, host, 8, 12), cudaErrorInvalidValue);
    EXPECT_REFUSED(cudaMemcpyToSymbol(table, host, 4, 0, toHost), cudaErrorInvalidMemcpyDirection);
    EXPECT_REFUSED(cudaMemcpyToSymbol(host, host, 4), cudaErrorInvalidSymbol);
}

TEST_F(Kernels, EachDeviceHasItsOwnVariables) {
    NEEDS_TWO_GPUS();
    const void* table = &device::table;
    must(cudaMemcpyToSymbol(table, Words{7}.data(), 4));
    must(cudaSetDevice(1));
    EXPECT_EQ(download(get(cudaGetSymbolAddress, table), 4), (Words{1, 2, 3, 4}));
}

TEST_F(Kernels, ComeFromLibraries) {
    cudaLibrary_t library =
        get(cudaLibraryLoadFromFile, HEDDLE_TEST_FATBIN, nullptr, nullptr, 0, nullptr, nullptr, 0);
    std::vector<cudaKernel_t> kernels(get(cudaLibraryGetKernelCount, library));
    must(cudaLibraryEnumerateKernels(kernels.data(), kernels.size(), library));
    cudaKernel_t kernel = get(cudaLibraryGetKernel, library, "add");
    EXPECT_THAT(kernels, testing::AllOf(testing::SizeIs(7), testing::Contains(kernel)));
    void* table = get(cudaLibraryGetGlobal, nullptr, library, "table");
    must(launch(kernel, {}, table, 5));
    EXPECT_EQ(download(table, 2), (Words{6, 2}));
    EXPECT_REFUSED(cudaLibraryGetKernel(&kernel, library, "absent"), cudaErrorSymbolNotFound);
    EXPECT_NE(cudaLibraryGetUnifiedFunction(&table, library, "absent"), cudaSuccess);
    cudaGetLastError();
    must(cudaLibraryUnload(library));

    const char* text =
        ".version 7.0\n.target sm_75\n.address_size 64\n.global .attribute(.managed) .u32 shared = 5;";
    library = get(cudaLibraryLoadData, text, nullptr, nullptr, 0, nullptr, nullptr, 0);
    EXPECT_EQ(*static_cast<uint32_t*>(get(cudaLibraryGetManaged, nullptr, library, "shared")), 5);
    EXPECT_DONE(cudaLibraryUnload(library));
}

} // namespace
} // namespace runtime
