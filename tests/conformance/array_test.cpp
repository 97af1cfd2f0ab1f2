#include "tests/conformance/arrays.h"

#include <functional>

namespace {

using Arrays = InContext;
using testing::ElementsAre;
using testing::FieldsAre;

constexpr CUarray_format word = CU_AD_FORMAT_UNSIGNED_INT32;
constexpr unsigned layered = CUDA_ARRAY3D_LAYERED, cube = CUDA_ARRAY3D_CUBEMAP;

CUresult tryArray(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
    CUarray array = nullptr;
    CUresult result = cuArray3DCreate(&array, &shape);
    EXPECT_EQ(array != nullptr, result == CUDA_SUCCESS);
    return result;
}

/// Checks a call that moves a box into an array, on to another and out again, against plain loops.
template <class Description>
void checkBoxes(const std::function<CUresult(Description&)>& call, unsigned flags = 0) {
    constexpr bool deep = requires(Description d) { d.Depth; };
    constexpr size_t slices = deep ? 2 : 1;
    constexpr size_t z = deep ? 1 : 0;
    Words source = sequence(3 * 2 * slices, 1);
    Words expected(7 * 5 * (deep ? 4 : 1));
    CUarray first = arrayOf(expected, 7, 5, deep ? 4 : 0, flags);
    CUarray second = arrayOf(Words(source.size()), 3, 2, deep ? slices : 0);
    CUdeviceptr target = upload(Words(source.size()));
    for (size_t i = 0; i < source.size(); ++i)
        expected[(z + i / 6) * 35 + (3 + i / 3 % 2) * 7 + 4 + i % 3] = source[i];

    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    Description box{.srcPitch = 12, .dstPitch = 12, .WidthInBytes = 12, .Height = 2};
    box.srcMemoryType = box.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    if constexpr (deep) {
        box.srcHeight = box.dstHeight = 2;
        box.Depth = slices;
    }
    Description in = box;
    Description across = box;
    Description out = box;
    in.srcMemoryType = CU_MEMORYTYPE_HOST;
    in.srcHost = pinned(source);
    in.dstArray = across.srcArray = first;
    in.dstXInBytes = across.srcXInBytes = 16;
    in.dstY = across.srcY = 3;
    if constexpr (deep)
        in.dstZ = across.srcZ = z;
    across.dstArray = out.srcArray = second;
    out.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    out.dstDevice = target;

    for (Description* step : {&in, &across, &out})
        ASSERT_OK(call(*step));
    EXPECT_EQ(readArray(first), expected);
    EXPECT_EQ(download(target, source.size()), source);
}

TEST_F(Arrays, KeepTheirDescriptions) {
    CUDA_ARRAY_DESCRIPTOR flat{5, 3, CU_AD_FORMAT_HALF, 2};
    CUarray array = get(cuArrayCreate, &flat);
    EXPECT_THAT(get(cuArrayGetDescriptor, array), FieldsAre(5, 3, CU_AD_FORMAT_HALF, 2));
    EXPECT_THAT(get(cuArray3DGetDescriptor, array), FieldsAre(5, 3, 0, CU_AD_FORMAT_HALF, 2, 0));
    EXPECT_THAT(get(cuArray3DGetDescriptor, newArray({4, 4, 12, word, 4, cube | layered})),
                FieldsAre(4, 4, 12, word, 4, cube | layered));
    EXPECT_OK(cuArrayDestroy(array));
    EXPECT_EQ(cuArrayDestroy(nullptr), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(Arrays, RefuseBadShapes) {
    for (const CUDA_ARRAY3D_DESCRIPTOR& shape :
         std::initializer_list<CUDA_ARRAY3D_DESCRIPTOR>{{0, 0, 0, word, 1},
                                                        {4, 0, 4, word, 1},
                                                        {4, 4, 0, word, 3},
                                                        {4, 4, 0, CUarray_format(5), 1},
                                                        {4, 4, 0, word, 1, 1U << 20},
                                                        {4, 4, 0, word, 1, layered},
                                                        {4, 5, 6, word, 1, cube},
                                                        {4, 4, 12, word, 1, cube},
                                                        {4, 4, 8, word, 1, cube | layered},
                                                        {4, 4, 4, word, 1, CUDA_ARRAY3D_TEXTURE_GATHER},
                                                        {size_t{1} << 62, 4, 0, word, 1}})
        EXPECT_EQ(tryArray(shape), CUDA_ERROR_INVALID_VALUE) << shape.Width << " " << shape.Depth;
    CUarray array = nullptr;
    EXPECT_EQ(cuArray3DCreate(&array, nullptr), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(tryArray({16384, 16384, 16384, word, 4}), CUDA_ERROR_OUT_OF_MEMORY);
}

TEST_F(Arrays, ReachTheLimitsThatAttributesGive) {
    using Shape = CUDA_ARRAY3D_DESCRIPTOR;
    constexpr CUarray_format byte = CU_AD_FORMAT_UNSIGNED_INT8;
    const std::tuple<CUdevice_attribute, Shape, size_t Shape::*> limits[] = {
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, {1, 0, 0, byte, 1}, &Shape::Width},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, {1, 1, 0, byte, 1}, &Shape::Width},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, {1, 1, 0, byte, 1}, &Shape::Height},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, {1, 1, 1, byte, 1}, &Shape::Width},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE, {1, 1, 1, byte, 1}, &Shape::Depth},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS, {1, 0, 1, byte, 1, layered}, &Shape::Depth},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, {1, 1, 1, byte, 1, layered}, &Shape::Height},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH,
         {1, 1, 0, byte, 1, CUDA_ARRAY3D_TEXTURE_GATHER},
         &Shape::Width},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH,
         {1, 0, 0, byte, 1, CUDA_ARRAY3D_SURFACE_LDST},
         &Shape::Width},
    };
    for (auto [attribute, shape, extent] : limits) {
        shape.*extent = deviceAttribute(attribute);
        EXPECT_OK(tryArray(shape)) << attribute;
        ++(shape.*extent);
        EXPECT_EQ(tryArray(shape), CUDA_ERROR_INVALID_VALUE) << attribute;
    }
}

TEST_F(Arrays, TakeCopiesOfOneRow) {
    CUarray first = arrayOf(Words(6), 6);
    CUarray second = arrayOf(Words(6), 6);
    CUdeviceptr linear = upload(sequence(6, 20));
    ASSERT_OK(cuMemcpyHtoA(first, 4, sequence(2, 10).data(), 8));
    ASSERT_OK(cuMemcpyDtoA(first, 16, linear + 4, 8));
    EXPECT_THAT(readArray(first), ElementsAre(0, 10, 11, 0, 21, 22));

    ASSERT_OK(cuMemcpyAtoA(second, 4, first, 8, 12));
    ASSERT_OK(cuMemcpyAtoD(linear, second, 4, 12));
    EXPECT_THAT(download(linear, 6), ElementsAre(11, 0, 21, 23, 24, 25));
    Words host(2);
    ASSERT_OK(cuMemcpyAtoH(host.data(), second, 8, 8));
    EXPECT_THAT(host, ElementsAre(0, 21));
}

TEST_F(Arrays, TakeCopiesInAStreamsOrder) {
    CUarray array = arrayOf(Words(4), 4);
    uint32_t* in = pinned({1, 2});
    uint32_t* out = pinned({9, 9});
    CUstream stream = newStream(CU_STREAM_NON_BLOCKING);
    Gate gate(stream);
    ASSERT_OK(cuMemcpyHtoAAsync(array, 8, in, 8, stream));
    ASSERT_OK(cuMemcpyAtoHAsync(out, array, 4, 8, stream));
    in[0] = 7;
    EXPECT_EQ(out[1], 9);
    gate.open();
    ASSERT_OK(cuStreamSynchronize(stream));
    EXPECT_THAT(Words(out, out + 2), ElementsAre(0, 7));
}

TEST_F(Arrays, TakeCopiesOfBoxes) {
    CUstream stream = newStream();
    checkBoxes<CUDA_MEMCPY2D>([](auto& d) { return cuMemcpy2D(&d); });
    checkBoxes<CUDA_MEMCPY2D>([](auto& d) { return cuMemcpy2DUnaligned(&d); });
    checkBoxes<CUDA_MEMCPY2D>([&](auto& d) { return cuMemcpy2DAsync(&d, stream); });
    checkBoxes<CUDA_MEMCPY3D>([](auto& d) { return cuMemcpy3D(&d); });
    checkBoxes<CUDA_MEMCPY3D>([&](auto& d) { return cuMemcpy3DAsync(&d, stream); }, layered);
    checkBoxes<CUDA_MEMCPY3D_PEER>([&](auto& d) {
        d.srcContext = d.dstContext = context;
        return cuMemcpy3DPeerAsync(&d, stream);
    });
}

TEST_F(Arrays, TakeCopiesFromAnotherContext) {
    CUarray mine = arrayOf(Words(24), 4, 3, 2);
    CUcontext other = newContext(get(cuDeviceGetCount) - 1);
    CUDA_MEMCPY3D_PEER box{.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                           .srcArray = arrayOf(sequence(24), 4, 3, 2),
                           .srcContext = other,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstArray = mine,
                           .dstContext = context,
                           .WidthInBytes = 16,
                           .Height = 3,
                           .Depth = 2};
    must(cuCtxPopCurrent(nullptr));
    ASSERT_OK(cuMemcpy3DPeer(&box));
    EXPECT_EQ(readArray(mine), sequence(24));
    ASSERT_OK(cuCtxDestroy(other));
}

TEST_F(Arrays, RefuseCopiesPastTheirEdges) {
    CUarray array = arrayOf(sequence(24), 4, 3, 2);
    Words host(100);
    for (auto offset : {&CUDA_MEMCPY3D::dstXInBytes, &CUDA_MEMCPY3D::dstY, &CUDA_MEMCPY3D::dstZ}) {
        for (size_t amount : {size_t{4}, size_t{0} - 4}) {
            CUDA_MEMCPY3D box = wholeOf(array, 4);
            box.srcMemoryType = CU_MEMORYTYPE_HOST;
            box.srcHost = host.data();
            box.dstMemoryType = CU_MEMORYTYPE_ARRAY;
            box.dstArray = array;
            box.*offset = amount;
            EXPECT_EQ(cuMemcpy3D(&box), CUDA_ERROR_INVALID_VALUE);
        }
    }
    EXPECT_EQ(readArray(array), sequence(24));

    CUarray row = arrayOf(sequence(4), 4);
    EXPECT_EQ(cuMemcpyHtoA(row, 4, host.data(), 16), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuMemcpyAtoA(row, 0, row, 8, 6), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuMemcpyAtoA(row, 0, newArray({4, 0, 0, word, 2}), 0, 8), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(readArray(row), sequence(4));
}

TEST_F(Arrays, MipmapsHalveAllButTheirLayers) {
    for (unsigned flags : {0U, layered}) {
        CUDA_ARRAY3D_DESCRIPTOR shape{9, 2, 5, word, 1, flags};
        CUmipmappedArray mipmap = get(cuMipmappedArrayCreate, &shape, 100);
        std::vector<std::pair<CUarray, Words>> levels;
        for (unsigned level = 0; level < 4; ++level) {
            CUarray array = get(cuMipmappedArrayGetLevel, mipmap, level);
            size_t width = 9 >> level;
            size_t height = level == 0 ? 2 : 1;
            size_t depth = flags == layered ? 5 : std::max(5 >> level, 1);
            EXPECT_THAT(get(cuArray3DGetDescriptor, array), FieldsAre(width, height, depth, word, 1, flags));
            levels.emplace_back(array, sequence(width * height * depth, 1000 * level));
            writeArray(array, levels.back().second.data());
        }
        for (const auto& [array, words] : levels)
            EXPECT_EQ(readArray(array), words);

        CUarray array = nullptr;
        EXPECT_EQ(cuMipmappedArrayGetLevel(&array, mipmap, 4), CUDA_ERROR_INVALID_VALUE);
        ASSERT_OK(cuMipmappedArrayDestroy(mipmap));
    }
}

TEST_F(Arrays, AVideoFrameHasPlanes) {
    CUarray frame = newArray({8, 4, 0, CU_AD_FORMAT_NV12, 3});
    CUarray luma = get(cuArrayGetPlane, frame, 0);
    CUarray chroma = get(cuArrayGetPlane, frame, 1);
    EXPECT_THAT(get(cuArrayGetDescriptor, luma), FieldsAre(8, 4, CU_AD_FORMAT_UNSIGNED_INT8, 1));
    EXPECT_THAT(get(cuArrayGetDescriptor, chroma), FieldsAre(4, 2, CU_AD_FORMAT_UNSIGNED_INT8, 2));
    writeArray(luma, sequence(8).data(), 1);
    writeArray(chroma, sequence(4, 50).data(), 2);
    EXPECT_EQ(readArray(luma, 1), sequence(8));
    EXPECT_EQ(readArray(chroma, 2), sequence(4, 50));

    CUarray plane = nullptr;
    EXPECT_EQ(cuArrayGetPlane(&plane, frame, 2), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuArrayGetPlane(&plane, arrayOf(Words(4), 2, 2), 0), CUDA_ERROR_INVALID_VALUE);
}

} // namespace
