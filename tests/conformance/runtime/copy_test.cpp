// Copies and fills.

#include "tests/conformance/runtime/fixture.h"

namespace runtime {
namespace {

/// Each test runs once with synchronous calls, and once in a stream.
// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to add a parameter
class Copy : public Test, public testing::WithParamInterface<bool> {
protected:
    /// `asynchronous` takes a stream after the same arguments.
    template <class... Args>
    static cudaError_t either(auto synchronous, auto asynchronous, Args... arguments) {
        if (!GetParam())
            return synchronous(arguments...);
        cudaStream_t stream = newStream(cudaStreamNonBlocking);
        cudaError_t result = asynchronous(arguments..., stream);
        must(cudaStreamSynchronize(stream));
        return result;
    }
};

#define EITHER(call, ...) either(call, call##Async, __VA_ARGS__)

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const Words six{1, 2, 3, 4, 5, 6};

TEST_P(Copy, GoesInEveryDirection) {
    uint32_t* first = upload({0});
    uint32_t* second = upload({0});
    Words host{7, 0, 0, 0};
    must(EITHER(cudaMemcpy, first, host.data(), 4, toDevice));
    must(EITHER(cudaMemcpy, second, first, 4, onDevice));
    must(EITHER(cudaMemcpy, &host[1], second, 4, toHost));
    must(EITHER(cudaMemcpy, &host[2], &host[1], 4, cudaMemcpyHostToHost));
    must(EITHER(cudaMemcpy, &host[3], second, 4, cudaMemcpyDefault));
    EXPECT_EQ(host, Words(4, 7));
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
    EXPECT_REFUSED(EITHER(cudaMemcpy, first, second, 4, static_cast<cudaMemcpyKind>(7)),
                   cudaErrorInvalidMemcpyDirection);
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
    EXPECT_DONE(cudaMemcpy(first, second, 0, static_cast<cudaMemcpyKind>(7)));
}

TEST_P(Copy, TakesRows) {
    uint32_t* rows = upload(Words(6));
    must(EITHER(cudaMemcpy2D, rows, 12, six.data(), 8, 8, 2, toDevice));
    EXPECT_EQ(download(rows, 6), (Words{1, 2, 0, 3, 4, 0}));
    must(EITHER(cudaMemset2D, rows + 1, 12, 0, 4, 2));
    must(EITHER(cudaMemset, rows + 5, 1, 1));
    EXPECT_EQ(download(rows, 6), (Words{1, 0, 0, 3, 0, 1}));
    EXPECT_REFUSED(EITHER(cudaMemcpy2D, rows, 4, six.data(), 8, 8, 2, toDevice), cudaErrorInvalidPitchValue);
}

TEST_P(Copy, TakesBoxes) {
    cudaPitchedPtr box = get(cudaMalloc3D, cudaExtent{8, 2, 2});
    EXPECT_THAT(box, testing::FieldsAre(testing::NotNull(), testing::Ge(8), 8, 2));
    must(EITHER(cudaMemset3D, box, 0, cudaExtent{8, 2, 2}));
    must(EITHER(cudaMemset3D, box, 9, cudaExtent{1, 1, 2}));
    Words host = six;
    cudaMemcpy3DParms copy{.srcPtr = {host.data(), 4, 4, 1},
                           .dstPos = {4, 1, 0},
                           .dstPtr = box,
                           .extent = {4, 1, 2},
                           .kind = toDevice};
    must(EITHER(cudaMemcpy3D, &copy));

    // With an array, x counts elements.
    cudaArray_t array = get(cudaMalloc3DArray, &oneWord, cudaExtent{2, 2, 2}, 0);
    copy = {.srcPtr = box, .dstArray = array, .extent = {2, 2, 2}, .kind = onDevice};
    must(EITHER(cudaMemcpy3D, &copy));
    host.resize(8);
    copy = {.srcArray = array, .dstPtr = {host.data(), 8, 8, 2}, .extent = {2, 2, 2}, .kind = toHost};
    must(EITHER(cudaMemcpy3D, &copy));
    EXPECT_EQ(host, (Words{9, 0, 0, 1, 9, 0, 0, 2}));
    copy.srcPtr = box;
    EXPECT_REFUSED(EITHER(cudaMemcpy3D, &copy), cudaErrorInvalidValue);
}

TEST_P(Copy, TakesRowsOfArrays) {
    cudaArray_t array = arrayOf(Words(6).data(), 3, 2);
    must(EITHER(cudaMemcpy2DToArray, array, 4, 0, six.data(), 12, 8, 2, toDevice));
    EXPECT_EQ(contentsOf(array), (Words{0, 1, 2, 0, 4, 5}));
    Words column(2);
    must(EITHER(cudaMemcpy2DFromArray, column.data(), 4, array, 8, 0, 4, 2, toHost));
    EXPECT_EQ(column, (Words{2, 5}));
    must(cudaMemcpy2DArrayToArray(array, 0, 1, arrayOf(six.data(), 2, 3), 4, 2, 4, 1));
    EXPECT_EQ(contentsOf(array), (Words{0, 1, 2, 6, 4, 5}));
}

TEST_P(Copy, RunsOnFromOneRowOfAnArrayToTheNext) {
    cudaArray_t array = arrayOf(Words(8).data(), 2, 4);
    must(EITHER(cudaMemcpyToArray, array, 4, 0, six.data(), 24, toDevice));
    EXPECT_EQ(contentsOf(array), (Words{0, 1, 2, 3, 4, 5, 6, 0}));
    Words run(3);
    must(EITHER(cudaMemcpyFromArray, run.data(), array, 4, 1, 12, toHost));
    EXPECT_EQ(run, (Words{3, 4, 5}));
    cudaArray_t wider = arrayOf(Words(6).data(), 3, 2);
    must(cudaMemcpyArrayToArray(wider, 4, 0, array, 0, 1, 16));
    EXPECT_EQ(contentsOf(wider), (Words{0, 2, 3, 4, 5, 0}));
}

TEST_P(Copy, GoesBetweenDevices) {
    must(cudaSetDevice(secondDevice()));
    uint32_t* there = upload(Words(3));
    must(cudaSetDevice(0));
    uint32_t* here = upload(six);
    must(EITHER(cudaMemcpyPeer, there, secondDevice(), here + 5, 0, 4));
    cudaMemcpy3DPeerParms copy{.srcPtr = {here, 8, 8, 2},
                               .dstPtr = {there + 1, 4, 4, 2},
                               .dstDevice = secondDevice(),
                               .extent = {4, 2, 1}};
    must(EITHER(cudaMemcpy3DPeer, &copy));
    must(cudaDeviceSynchronize());
    EXPECT_EQ(download(there, 3), (Words{6, 1, 3}));
    EXPECT_REFUSED(EITHER(cudaMemcpyPeer, there, 99, here, 0, 4), cudaErrorInvalidDevice);
}

INSTANTIATE_TEST_SUITE_P(Asynchronous, Copy, testing::Bool());

using Batch = Test;

TEST_F(Batch, MakesAllItsCopies) {
    uint32_t* from = upload(six);
    uint32_t* to = upload(Words(4));
    cudaStream_t stream = newStream();
    std::array<void*, 2> targets{to, to + 1};
    std::array<const void*, 2> sources{from + 5, from + 4};
    std::array<size_t, 2> sizes{4, 4};
    cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
    size_t first = 0;
    must(cudaMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), 2, &attributes, &first, 1,
                              stream));

    cudaMemcpy3DBatchOp rows{.src = {cudaMemcpyOperandTypePointer, {.ptr = {from, 8}}},
                             .dst = {cudaMemcpyOperandTypePointer, {.ptr = {to + 2, 4}}},
                             .extent = {4, 2, 1},
                             .srcAccessOrder = cudaMemcpySrcAccessOrderStream};
    must(cudaMemcpy3DBatchAsync(1, &rows, 0, stream));
    EXPECT_EQ(download(to, 4), (Words{6, 5, 1, 3}));
}

} // namespace
} // namespace runtime
