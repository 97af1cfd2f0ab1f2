// Texture and surface objects and references: their lives, their state, and what kernels can ask about them.

#include "tests/conformance/textures.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

using TextureObjects = InContext;
using References = InContext;
using testing::ElementsAre;

constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;
constexpr CUfilter_mode linear = CU_TR_FILTER_MODE_LINEAR;
constexpr unsigned normalized = CU_TRSF_NORMALIZED_COORDINATES;

/// What each of these queries says about a handle.
Words ask(uint64_t handle, const std::string& instruction, const std::vector<std::string>& queries) {
    std::string code;
    for (size_t i = 0; i < queries.size(); ++i) {
        code += "setp.eq.u32 %p, %i, " + std::to_string(i) + "; @%p " + instruction + "." + queries[i];
        code += queries[i].starts_with("level") ? ".b32 %d0, [%t], 2;" : ".b32 %d0, [%t];";
    }
    return Probe(code).firsts<uint32_t>(handle, std::vector<Lookup>(queries.size()));
}

CUresult tryTexture(const CUDA_RESOURCE_DESC& resource, const CUDA_TEXTURE_DESC& sampling = {},
                    const CUDA_RESOURCE_VIEW_DESC* view = nullptr) {
    CUtexObject texture = 0;
    CUresult result = cuTexObjectCreate(&texture, &resource, &sampling, view);
    EXPECT_EQ(texture != 0, result == CUDA_SUCCESS);
    return result;
}

TEST_F(TextureObjects, KeepTheirDescriptions) {
    CUarray array = arrayOf(sequence(6), 3, 2, 0, CUDA_ARRAY3D_SURFACE_LDST);
    CUDA_TEXTURE_DESC sampling{.addressMode = {CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_MIRROR},
                               .filterMode = linear,
                               .flags = normalized,
                               .borderColor = {1, 2, 3, 4}};
    CUDA_RESOURCE_VIEW_DESC view{CU_RES_VIEW_FORMAT_FLOAT_2X16, 3, 2};
    CUtexObject texture = newTexture(resourceOf(array), sampling, &view);
    EXPECT_EQ(get(cuTexObjectGetResourceDesc, texture).res.array.hArray, array);
    auto kept = get(cuTexObjectGetTextureDesc, texture);
    EXPECT_EQ(kept.addressMode[1], CU_TR_ADDRESS_MODE_MIRROR);
    EXPECT_EQ(kept.filterMode, linear);
    EXPECT_THAT(kept.borderColor, ElementsAre(1, 2, 3, 4));
    EXPECT_EQ(get(cuTexObjectGetResourceViewDesc, texture).format, view.format);
    EXPECT_EQ(cuTexObjectGetResourceViewDesc(&view, newTexture(resourceOf(array))), invalid);
    EXPECT_EQ(get(cuSurfObjectGetResourceDesc, newSurface(array)).res.array.hArray, array);
}

TEST_F(TextureObjects, EndWhenDestroyed) {
    HEDDLES_OWN("it refuses stale handles");
    CUarray array = arrayOf(sequence(6), 3, 2, 0, CUDA_ARRAY3D_SURFACE_LDST);
    CUtexObject texture = newTexture(resourceOf(array));
    CUsurfObject surface = newSurface(array);
    CUcontext other = newContext();
    EXPECT_EQ(cuTexObjectDestroy(texture), invalid);
    ASSERT_OK(cuCtxDestroy(other));

    ASSERT_OK(cuTexObjectDestroy(texture));
    ASSERT_OK(cuSurfObjectDestroy(surface));
    CUDA_RESOURCE_DESC resource{};
    EXPECT_EQ(cuTexObjectGetResourceDesc(&resource, texture), invalid);
    EXPECT_EQ(cuSurfObjectGetResourceDesc(&resource, surface), invalid);
    EXPECT_EQ(cuTexObjectDestroy(texture), invalid);
    EXPECT_EQ(cuSurfObjectDestroy(surface), invalid);
}

TEST_F(TextureObjects, MayBeMadeAndDestroyedAroundEachLaunch) {
    HEDDLES_OWN("a launch outlives its texture object");
    Probe probe("tex.1d.v4.f32.s32 {%d0, %d1, %d2, %d3}, [%t, {0}];");
    std::array arrays{floatArray({5}, 1), floatArray({6}, 1)};
    std::vector<const std::array<uint32_t, 4>*> results;
    for (size_t round = 0; round < 4500; ++round) {
        CUtexObject texture = newTexture(resourceOf(arrays[round % 101 == 0]));
        if (round % 101 == 0)
            results.push_back(probe.start(texture, {{}}));
        ASSERT_OK(cuTexObjectDestroy(texture));
    }
    ASSERT_OK(cuCtxSynchronize());
    for (const auto* result : results)
        ASSERT_EQ(std::bit_cast<float>((*result)[0]), 6);
}

TEST_F(TextureObjects, RefuseBadDescriptions) {
    constexpr CUarray_format real = CU_AD_FORMAT_FLOAT;
    CUdeviceptr memory = upload(Words(1024));
    for (const CUDA_RESOURCE_DESC& resource : std::initializer_list<CUDA_RESOURCE_DESC>{
             {CUresourcetype(9)},
             {CU_RESOURCE_TYPE_ARRAY},
             {CU_RESOURCE_TYPE_MIPMAPPED_ARRAY},
             {CU_RESOURCE_TYPE_LINEAR, {.linear = {0, real, 1, 16}}},
             {CU_RESOURCE_TYPE_LINEAR, {.linear = {memory + 4, real, 1, 16}}},
             {CU_RESOURCE_TYPE_LINEAR, {.linear = {memory, real, 3, 48}}},
             {CU_RESOURCE_TYPE_LINEAR, {.linear = {memory, real, 1, 16}}, 1},
             {CU_RESOURCE_TYPE_LINEAR, {.linear = {memory, real, 1, size_t{1} << 40}}},
             {CU_RESOURCE_TYPE_PITCH2D, {.pitch2D = {memory, real, 1, 4, 4, 20}}},
             {CU_RESOURCE_TYPE_PITCH2D, {.pitch2D = {memory, real, 1, 40, 4, 128}}},
             {CU_RESOURCE_TYPE_PITCH2D, {.pitch2D = {memory, real, 1, 4, 1 << 20, 128}}}})
        EXPECT_EQ(tryTexture(resource), invalid) << resource.resType;

    CUDA_RESOURCE_DESC words = resourceOf(arrayOf(sequence(24), 4, 3, 2, CUDA_ARRAY3D_LAYERED));
    for (const CUDA_TEXTURE_DESC& sampling :
         std::initializer_list<CUDA_TEXTURE_DESC>{{.addressMode = {CUaddress_mode(4)}},
                                                  {.filterMode = linear},
                                                  {.flags = 1 << 20},
                                                  {.flags = CU_TRSF_SEAMLESS_CUBEMAP}})
        EXPECT_EQ(tryTexture(words, sampling), invalid);
    for (const CUDA_RESOURCE_VIEW_DESC& view :
         std::initializer_list<CUDA_RESOURCE_VIEW_DESC>{{CU_RES_VIEW_FORMAT_UINT_1X8, 4, 3, 2},
                                                        {CUresourceViewFormat(0x30), 4, 3, 2},
                                                        {CU_RES_VIEW_FORMAT_FLOAT_1X32, 5, 3, 2},
                                                        {CU_RES_VIEW_FORMAT_FLOAT_1X32, 4, 3, 2, 0, 1},
                                                        {CU_RES_VIEW_FORMAT_FLOAT_1X32, 4, 3, 2, 0, 0, 1, 2}})
        EXPECT_EQ(tryTexture(words, {}, &view), invalid);

    CUsurfObject surface = 0;
    CUDA_RESOURCE_DESC flat{CU_RESOURCE_TYPE_LINEAR, {.linear = {memory, real, 1, 16}}};
    EXPECT_EQ(cuSurfObjectCreate(&surface, &flat), invalid);
    EXPECT_EQ(cuTexObjectCreate(&surface, &flat, nullptr, nullptr), invalid);
}

TEST_F(TextureObjects, ReachTheWidestLinearMemory) {
    size_t width = get(cuDeviceGetTexture1DLinearMaxWidth, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0);
    CUdeviceptr memory = get(cuMemAlloc, width + 1);
    must(cuMemsetD8(memory + width - 1, 77, 2));
    CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_LINEAR,
                                {.linear = {memory, CU_AD_FORMAT_UNSIGNED_INT8, 1, width}}};
    auto end = static_cast<int>(width);
    EXPECT_THAT(Probe("tex.1d.v4.u32.s32 {%d0, %d1, %d2, %d3}, [%t, {%x}];")
                    .firsts<uint32_t>(newTexture(resource, {.flags = CU_TRSF_READ_AS_INTEGER}),
                                      along({end - 1, end})),
                ElementsAre(77, 0));
    ++resource.res.linear.sizeInBytes;
    EXPECT_EQ(tryTexture(resource), invalid);
}

TEST_F(TextureObjects, AnswerQueries) {
    std::vector<std::string> queries{"width",
                                     "height",
                                     "depth",
                                     "level.width",
                                     "level.height",
                                     "level.depth",
                                     "array_size",
                                     "num_mipmap_levels",
                                     "num_samples",
                                     "normalized_coords",
                                     "filter_mode",
                                     "addr_mode_0",
                                     "addr_mode_1",
                                     "addr_mode_2",
                                     "channel_data_type",
                                     "channel_order"};
    TextureModel volume{{20, 3, 9, CU_AD_FORMAT_UNSIGNED_INT8, 2}};
    volume.randomise(3);
    CUDA_TEXTURE_DESC sampling{
        {CU_TR_ADDRESS_MODE_MIRROR, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER}, linear, normalized};
    EXPECT_THAT(ask(newTexture(resourceOf(volume), sampling), "txq", queries),
                ElementsAre(20, 3, 9, 5, 1, 2, 0, 3, 0, 1, 1, 1, 3, 4, 0x10d2, 0x10b2));

    CUarray layers =
        newArray({7, 5, 4, CU_AD_FORMAT_SIGNED_INT16, 4, CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST});
    EXPECT_THAT(ask(newTexture(resourceOf(layers), {.flags = CU_TRSF_READ_AS_INTEGER}), "txq", queries),
                ElementsAre(7, 5, 1, 7, 5, 1, 4, 0, 0, 0, 0, 0, 0, 0, 0x10d8, 0x10b5));
    EXPECT_THAT(ask(newSurface(layers), "suq",
                    {"width", "height", "depth", "array_size", "memory_layout", "channel_data_type",
                     "channel_order"}),
                ElementsAre(7, 5, 1, 4, 0, 0x10d8, 0x10b5));
}

TEST_F(References, KeepWhatIsSet) {
    CUtexref reference = get(cuTexRefCreate);
    std::array<float, 4> color{1, 2, 3, 4};
    ASSERT_OK(cuTexRefSetFormat(reference, CU_AD_FORMAT_HALF, 2));
    ASSERT_OK(cuTexRefSetAddressMode(reference, 1, CU_TR_ADDRESS_MODE_BORDER));
    ASSERT_OK(cuTexRefSetFilterMode(reference, linear));
    ASSERT_OK(cuTexRefSetMipmapFilterMode(reference, linear));
    ASSERT_OK(cuTexRefSetMipmapLevelBias(reference, 0.5));
    ASSERT_OK(cuTexRefSetMipmapLevelClamp(reference, 1, 3));
    ASSERT_OK(cuTexRefSetMaxAnisotropy(reference, 4));
    ASSERT_OK(cuTexRefSetBorderColor(reference, color.data()));
    ASSERT_OK(cuTexRefSetFlags(reference, normalized));
    EXPECT_EQ(cuTexRefSetFormat(reference, CU_AD_FORMAT_FLOAT, 3), invalid);
    EXPECT_EQ(cuTexRefSetAddressMode(reference, 3, CU_TR_ADDRESS_MODE_CLAMP), invalid);
    EXPECT_EQ(cuTexRefSetAddressMode(reference, 1, CUaddress_mode(4)), invalid);
    EXPECT_EQ(cuTexRefSetFlags(reference, 1 << 20), invalid);

    int channels = 0;
    float highest = 0;
    color = {};
    EXPECT_EQ(get(cuTexRefGetFormat, &channels, reference), CU_AD_FORMAT_HALF);
    EXPECT_EQ(channels, 2);
    EXPECT_EQ(get(cuTexRefGetAddressMode, reference, 1), CU_TR_ADDRESS_MODE_BORDER);
    EXPECT_EQ(get(cuTexRefGetFilterMode, reference), linear);
    EXPECT_EQ(get(cuTexRefGetMipmapFilterMode, reference), linear);
    EXPECT_EQ(get(cuTexRefGetMipmapLevelBias, reference), 0.5);
    EXPECT_EQ(get(cuTexRefGetMipmapLevelClamp, &highest, reference), 1);
    EXPECT_EQ(highest, 3);
    EXPECT_EQ(get(cuTexRefGetMaxAnisotropy, reference), 4);
    ASSERT_OK(cuTexRefGetBorderColor(color.data(), reference));
    EXPECT_THAT(color, ElementsAre(1, 2, 3, 4));
    EXPECT_EQ(get(cuTexRefGetFlags, reference), normalized);

    ASSERT_OK(cuTexRefDestroy(reference));
}

TEST_F(References, AreBoundToArraysAndMipmaps) {
    Probe probe("tex.level.2d.v4.f32.f32 {%d0, %d1, %d2, %d3}, [image, {%x, %y}], %level;",
                ".global .texref image;");
    CUtexref reference = get(cuModuleGetTexRef, probe.module(), "image");
    EXPECT_EQ(get(cuModuleGetTexRef, probe.module(), "image"), reference);
    EXPECT_OK(cuParamSetTexRef(probe.function(), CU_PARAM_TR_DEFAULT, reference));
    EXPECT_EQ(cuParamSetTexRef(probe.function(), CU_PARAM_TR_DEFAULT, get(cuTexRefCreate)), invalid);
    EXPECT_THAT(probe.firsts(0), ElementsAre(0));

    CUarray array = floatArray({10, 20}, 2, 1);
    ASSERT_OK(cuTexRefSetArray(reference, array, CU_TRSA_OVERRIDE_FORMAT));
    EXPECT_EQ(get(cuTexRefGetArray, reference), array);
    const auto* before = probe.start(0, along({1.0F}), newStream(CU_STREAM_NON_BLOCKING));
    ASSERT_OK(cuTexRefSetFilterMode(reference, linear));
    ASSERT_OK(cuTexRefSetFlags(reference, normalized));
    ASSERT_OK(cuTexRefSetAddressMode(reference, 0, CU_TR_ADDRESS_MODE_BORDER));
    ASSERT_OK(cuTexRefSetBorderColor(reference, std::array<float, 4>{100}.data()));
    EXPECT_THAT(probe.firsts(0, along({0.5F, 1.0F})), ElementsAre(15, 60));
    EXPECT_EQ(std::bit_cast<float>((*before)[0]), 20) << "a launch keeps the state that it was made with";

    CUDA_ARRAY3D_DESCRIPTOR shape{2, 1, 0, CU_AD_FORMAT_FLOAT, 1};
    CUmipmappedArray mipmap = get(cuMipmappedArrayCreate, &shape, 2);
    writeArray(get(cuMipmappedArrayGetLevel, mipmap, 0), std::array{8.0F, 8.0F}.data());
    writeArray(get(cuMipmappedArrayGetLevel, mipmap, 1), std::array{16.0F}.data());
    ASSERT_OK(cuTexRefSetMipmappedArray(reference, mipmap, CU_TRSA_OVERRIDE_FORMAT));
    ASSERT_OK(cuTexRefSetMipmapFilterMode(reference, linear));
    ASSERT_OK(cuTexRefSetMipmapLevelBias(reference, 0.25));
    ASSERT_OK(cuTexRefSetMipmapLevelClamp(reference, 0, 0.75));
    EXPECT_THAT(probe.firsts(0, {{.at = {0.5}}, {.at = {0.5}, .level = 1}}), ElementsAre(10, 14));
    EXPECT_EQ(get(cuTexRefGetMipmappedArray, reference), mipmap);
    EXPECT_EQ(cuTexRefGetArray(&array, reference), invalid);

    ASSERT_OK(cuModuleUnload(probe.module()));
}

TEST_F(References, AreBoundToLinearMemory) {
    Probe probe("mov.u64 %t, image; tex.2d.v4.u32.s32 {%d0, %d1, %d2, %d3}, [%t, {%x, %layer}];",
                ".global .texref image;");
    CUtexref reference = get(cuModuleGetTexRef, probe.module(), "image");
    CUdeviceptr memory = upload(sequence(64, 0x50000));
    ASSERT_OK(cuTexRefSetFlags(reference, CU_TRSF_READ_AS_INTEGER));
    ASSERT_OK(cuTexRefSetFormat(reference, CU_AD_FORMAT_UNSIGNED_INT32, 1));
    EXPECT_EQ(get(cuTexRefSetAddress, reference, memory + 8, 8), 8);
    EXPECT_EQ(get(cuTexRefGetAddress, reference), memory);
    EXPECT_THAT(probe.firsts<uint32_t>(0, along({2, 3, 4})), ElementsAre(0x50002, 0x50003, 0));
    ASSERT_OK(cuTexRefSetFormat(reference, CU_AD_FORMAT_UNSIGNED_INT16, 1));
    EXPECT_EQ(cuTexRefSetAddress(nullptr, reference, memory + 8, 8), invalid);
    EXPECT_THAT(probe.firsts<uint32_t>(0, along({6, 7, 8})), ElementsAre(3, 5, 0));

    CUDA_ARRAY_DESCRIPTOR shape{3, 2, CU_AD_FORMAT_UNSIGNED_INT32, 1};
    ASSERT_OK(cuTexRefSetAddress2D(reference, &shape, memory, 128));
    EXPECT_EQ(cuTexRefSetAddress2D(reference, &shape, memory + 4, 128), invalid);
    EXPECT_THAT(probe.firsts<uint32_t>(0, {{.layer = 1}}), ElementsAre(0x50020));

    ASSERT_OK(cuTexRefSetAddress(nullptr, reference, 0, 0));
    EXPECT_EQ(cuTexRefGetAddress(&memory, reference), invalid);
}

TEST_F(References, ASurfaceIsBoundToAnArray) {
    Probe probe("sust.b.1d.b32.trap [canvas, {%x}], %x; suq.width.b32 %d0, [canvas];",
                ".global .surfref canvas;");
    CUsurfref reference = get(cuModuleGetSurfRef, probe.module(), "canvas");
    CUarray array = nullptr;
    EXPECT_EQ(cuSurfRefGetArray(&array, reference), invalid);
    EXPECT_EQ(cuSurfRefSetArray(reference, arrayOf(Words(3), 3), 0), invalid);
    array = arrayOf(Words(3), 3, 0, 0, CUDA_ARRAY3D_SURFACE_LDST);
    ASSERT_OK(cuSurfRefSetArray(reference, array, 0));
    EXPECT_EQ(get(cuSurfRefGetArray, reference), array);
    EXPECT_THAT(probe.firsts<uint32_t>(0, along({4, 8})), ElementsAre(3, 3));
    EXPECT_THAT(readArray(array), ElementsAre(0, 4, 8));

    CUtexref texture = nullptr;
    CUdeviceptr address = 0;
    EXPECT_EQ(cuModuleGetTexRef(&texture, probe.module(), "canvas"), CUDA_ERROR_NOT_FOUND);
    EXPECT_EQ(cuModuleGetSurfRef(&reference, probe.module(), "absent"), CUDA_ERROR_NOT_FOUND);
    EXPECT_EQ(cuModuleGetGlobal(&address, nullptr, probe.module(), "canvas"), CUDA_ERROR_NOT_FOUND);
}

TEST_F(References, SamplersAreIndependentOfTextures) {
    Probe probe(R"(tex.1d.v4.f32.f32 {%d0, _, _, _}, [image, smooth, {%x}];
                   tex.1d.v4.f32.f32 {%d1, _, _, _}, [image, plain, {%x}];
                   txq.force_unnormalized_coords.b32 %d2, [plain];
                   txq.addr_mode_0.b32 %d3, [smooth];)",
                R"(.global .texref image = {normalized_coords = 1};
                   .global .samplerref smooth = {filter_mode = linear, addr_mode_0 = clamp_ogl};
                   .global .samplerref plain = {force_unnormalized_coords = 1, addr_mode_0 = clamp_to_edge};)",
                ", texmode_independent");
    CUtexref reference = get(cuModuleGetTexRef, probe.module(), "image");
    ASSERT_OK(cuTexRefSetArray(reference, floatArray({10, 20}, 2), CU_TRSA_OVERRIDE_FORMAT));
    auto bits = std::bit_cast<uint32_t, float>;
    EXPECT_EQ(probe.run(0, along({0.5F, 7.0F})),
              (Results{{bits(15), bits(10), 1, 2}, {bits(10), bits(20), 1, 2}}));
}

TEST_F(References, KernelsTellTheirKindsApart) {
    Probe probe(R"(setp.eq.u32 %p, %i, 0; @%p mov.u64 %own, image;
                   setp.eq.u32 %p, %i, 1; @%p mov.u64 %own, sampler;
                   setp.eq.u32 %p, %i, 2; @%p mov.u64 %own, canvas;
                   istypep.texref %p, %own; selp.u32 %d0, 1, 0, %p;
                   istypep.samplerref %p, %own; selp.u32 %d1, 1, 0, %p;
                   istypep.surfref %p, %own; selp.u32 %d2, 1, 0, %p;)",
                ".global .texref image; .global .samplerref sampler; .global .surfref canvas;",
                ", texmode_independent");
    EXPECT_EQ(probe.run(0, std::vector<Lookup>(4)), (Results{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {}}));
}

TEST_F(References, MayBeParameters) {
    CUmodule module = loadModule(R"(
.visible .entry copy(.param .texref from, .param .u64 .ptr .surfref to) {
    .reg .b32 %r;
    .reg .b64 %s;
    ld.param.u64 %s, [to];
    tex.1d.v4.u32.s32 {%r, _, _, _}, [from, {1}];
    sust.b.1d.b32.trap [%s, {0}], %r;
    ret;
})");
    CUarray target = arrayOf({0}, 1, 0, 0, CUDA_ARRAY3D_SURFACE_LDST);
    ASSERT_OK(launch(functionOf(module, "copy"), {}, newTexture(resourceOf(arrayOf({4, 5}, 2))),
                     newSurface(target)));
    EXPECT_THAT(readArray(target), ElementsAre(5));
}

} // namespace
