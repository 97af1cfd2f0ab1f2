// What each version does with structures and codes of its own.

#include "tests/conformance/runtime/fixture.h"

#include <thread>

namespace runtime {
namespace {

using Version = Test;

/// A result with bytes after it that a call must leave alone.
template <class T>
struct Guarded {
    Guarded() = default;
    Guarded(const Guarded&) = delete;
    Guarded& operator=(const Guarded&) = delete;
    ~Guarded() { EXPECT_THAT(after, testing::Each(0)); }

    T value{};
    std::array<uint8_t, 400> after{};
};

TEST_F(Version, IsThatOfTheHeaders) {
    EXPECT_EQ(get(cudaRuntimeGetVersion), CUDART_VERSION);
    EXPECT_GE(get(cudaDriverGetVersion), 13000);
}

TEST_F(Version, ErrorsHaveNamesAndTexts) {
    EXPECT_STREQ(cudaGetErrorName(cudaSuccess), "cudaSuccess");
    EXPECT_STREQ(cudaGetErrorName(cudaErrorInvalidDevice), "cudaErrorInvalidDevice");
    EXPECT_STREQ(cudaGetErrorString(cudaSuccess), "no error");
    EXPECT_STREQ(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory");
    EXPECT_STREQ(cudaGetErrorString(cudaErrorInvalidConfiguration), "invalid configuration argument");
    EXPECT_STREQ(cudaGetErrorString(cudaErrorNoDevice), "no CUDA-capable device is detected");
    EXPECT_STREQ(cudaGetErrorString(cudaErrorIllegalAddress), "an illegal memory access was encountered");
    EXPECT_STREQ(cudaGetErrorString(cudaErrorLaunchFailure), "unspecified launch failure");
    EXPECT_STREQ(cudaGetErrorString(cudaErrorInvalidResourceHandle), "invalid resource handle");
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
    EXPECT_STREQ(cudaGetErrorString(static_cast<cudaError_t>(12345)), "unrecognized error code");
}

TEST_F(Version, TheLastErrorBelongsToAThreadUntilItIsRead) {
    EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
    EXPECT_DONE(cudaDeviceSynchronize());
    std::jthread([] { EXPECT_DONE(cudaPeekAtLastError()); }).join();
    EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
    EXPECT_DONE(cudaPeekAtLastError());
}

TEST_F(Version, PropertiesAgreeWithAttributes) {
    Guarded<cudaDeviceProp> guarded;
    const cudaDeviceProp& is = guarded.value;
    must(cudaGetDeviceProperties(&guarded.value, secondDevice()));
    auto attribute = [](cudaDeviceAttr which) { return get(cudaDeviceGetAttribute, which, secondDevice()); };
    EXPECT_STRNE(is.name, "");
    EXPECT_EQ(is.warpSize, 32);
    EXPECT_THAT(is.maxThreadsDim, testing::ElementsAre(1024, 1024, 64));
    EXPECT_EQ(is.major, attribute(cudaDevAttrComputeCapabilityMajor));
    EXPECT_EQ(is.multiProcessorCount, attribute(cudaDevAttrMultiProcessorCount));
    EXPECT_EQ(is.maxTexture3D[2], attribute(cudaDevAttrMaxTexture3DDepth));
    EXPECT_EQ(is.sharedMemPerBlockOptin, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    EXPECT_EQ(is.maxBlocksPerMultiProcessor, attribute(cudaDevAttrMaxBlocksPerMultiprocessor));
#if CUDART_VERSION < 13000
    EXPECT_EQ(is.clockRate, attribute(cudaDevAttrClockRate));
#endif
#if CUDART_VERSION >= 12000
    EXPECT_EQ(is.memoryPoolsSupported, attribute(cudaDevAttrMemoryPoolsSupported));
#endif
    EXPECT_EQ(get(cudaChooseDevice, &is), 0) << "the first of equals";
    EXPECT_REFUSED(cudaGetDeviceProperties(&guarded.value, get(cudaGetDeviceCount)), cudaErrorInvalidDevice);
}

TEST_F(Version, PointersTellWhatTheyAre) {
    auto describe = [](const void* pointer) {
        Guarded<cudaPointerAttributes> guarded;
        must(cudaPointerGetAttributes(&guarded.value, pointer));
        return guarded.value;
    };
    must(cudaSetDevice(secondDevice()));
    uint32_t* words = upload({1, 2});
    EXPECT_EQ(describe(words + 1).type, cudaMemoryTypeDevice);
    EXPECT_EQ(describe(words + 1).device, secondDevice());
    EXPECT_EQ(describe(words + 1).devicePointer, words + 1);
    EXPECT_EQ(describe(words).hostPointer, nullptr);
    uint32_t* host = pinned({1});
    EXPECT_EQ(describe(host).type, cudaMemoryTypeHost);
    EXPECT_EQ(describe(host).hostPointer, host);
    EXPECT_EQ(describe(get(cudaMallocManaged, 4, cudaMemAttachGlobal)).type, cudaMemoryTypeManaged);
    EXPECT_EQ(describe(static_cast<void*>(&words)).type, cudaMemoryTypeUnregistered);
}

TEST_F(Version, KernelsRunAndHaveAttributes) {
    uint32_t* words = upload({1, 2, 3, 4});
    must(launch(&device::add, {2, 2}, words, 10));
    EXPECT_EQ(download(words, 4), (Words{11, 12, 13, 14}));

    std::array<void*, 2> arguments{static_cast<void*>(&words), static_cast<void*>(words = pinned({5}))};
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
    cudaLaunchConfig_t configuration{1, 1, 0, nullptr, &attribute, 1};
    must(cudaLaunchKernelExC(&configuration, &device::add, arguments.data()));
    must(cudaDeviceSynchronize());
    EXPECT_EQ(*words, 10);

    must(cudaFuncSetAttribute(&device::add, cudaFuncAttributeMaxDynamicSharedMemorySize, 1000));
    Guarded<cudaFuncAttributes> guarded;
    must(cudaFuncGetAttributes(&guarded.value, &device::add));
    EXPECT_EQ(guarded.value.maxThreadsPerBlock, 1024);
    EXPECT_EQ(guarded.value.ptxVersion, 75);
    EXPECT_EQ(guarded.value.maxDynamicSharedSizeBytes, 1000);
    EXPECT_REFUSED(launch(&device::add, {.sharedBytes = 1001}, words, 1), cudaErrorInvalidValue);
}

TEST_F(Version, ImpossibleShapesAreRefused) {
    cudaError_t code = CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
    uint32_t* words = upload({0});
    EXPECT_REFUSED(launch(&device::add, {0, 1}, words, 1), code);
    EXPECT_REFUSED(launch(&device::add, {1, 1025}, words, 1), code);
    EXPECT_REFUSED(launch(nullptr, {}), cudaErrorInvalidDeviceFunction);
}

TEST_F(Version, AFaultSticksUntilAReset) {
    must(cudaMemcpyToSymbol(&device::table, Words{9}.data(), 4));
    must(launch(&device::stop, {}));
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, 4), cudaErrorLaunchFailure);
    EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
    must(cudaDeviceReset());
    EXPECT_EQ(download(get(cudaGetSymbolAddress, &device::table), 4), (Words{1, 2, 3, 4}));
}

TEST_F(Version, TextureObjectsSampleAndDescribeThemselves) {
    cudaResourceDesc resource{.resType = cudaResourceTypeArray};
    resource.res.array.array = arrayOf(std::array{1.F, 3.F, 5.F, 7.F}.data(), 2, 2, oneFloat);
    cudaTextureDesc sampling{.addressMode = {cudaAddressModeWrap, cudaAddressModeClamp},
                             .filterMode = cudaFilterModeLinear,
                             .normalizedCoords = 1};
    cudaResourceViewDesc view{.format = cudaResViewFormatFloat1, .width = 2, .height = 2};
    cudaTextureObject_t texture = get(cudaCreateTextureObject, &resource, &sampling, &view);
    EXPECT_EQ(sampled(&device::sampleObject, texture, 0.5F, 0.5F), 4);
    EXPECT_EQ(sampled(&device::sampleObject, texture, 1.25F, 9.F), 5);

    Guarded<cudaResourceDesc> itsResource;
    Guarded<cudaTextureDesc> itsSampling;
    Guarded<cudaResourceViewDesc> itsView;
    must(cudaGetTextureObjectResourceDesc(&itsResource.value, texture));
    must(cudaGetTextureObjectTextureDesc(&itsSampling.value, texture));
    must(cudaGetTextureObjectResourceViewDesc(&itsView.value, texture));
    EXPECT_EQ(itsResource.value.res.array.array, resource.res.array.array);
    EXPECT_EQ(itsSampling.value.addressMode[1], cudaAddressModeClamp);
    EXPECT_EQ(itsSampling.value.normalizedCoords, 1);
    EXPECT_EQ(itsSampling.value.readMode, cudaReadModeElementType);
    EXPECT_EQ(itsView.value.format, cudaResViewFormatFloat1);
    must(cudaDestroyTextureObject(texture));
    EXPECT_NE(cudaGetTextureObjectResourceDesc(&itsResource.value, texture), cudaSuccess);
    cudaGetLastError();
}

TEST_F(Version, TexturesOverMemoryFollowTheirReadMode) {
    size_t pitch = 0;
    void* bytes = get(cudaMallocPitch, &pitch, 4, 1);
    must(cudaMemset(bytes, 51, 4));
    cudaResourceDesc resource{.resType = cudaResourceTypePitch2D};
    resource.res.pitch2D = {bytes, cudaCreateChannelDesc(8, 0, 0, 0, cudaChannelFormatKindUnsigned), 4, 1,
                            pitch};
    cudaTextureDesc sampling{.readMode = cudaReadModeNormalizedFloat};
    cudaTextureObject_t texture = get(cudaCreateTextureObject, &resource, &sampling, nullptr);
    EXPECT_FLOAT_EQ(sampled(&device::sampleObject, texture, 1.F, 0.F), 0.2F);
    EXPECT_EQ(get(cudaGetTextureObjectTextureDesc, texture).readMode, cudaReadModeNormalizedFloat);
    EXPECT_EQ(get(cudaGetTextureObjectResourceDesc, texture).res.pitch2D.desc.x, 8);

    sampling = {.filterMode = cudaFilterModeLinear};
    EXPECT_REFUSED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr),
                   cudaErrorInvalidFilterSetting);
    sampling = {.readMode = cudaReadModeNormalizedFloat};
    resource.res.pitch2D.desc = oneWord;
    EXPECT_REFUSED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr),
                   cudaErrorInvalidNormSetting);
    sampling = {.readMode = cudaReadModeElementType};
    resource = {.resType = cudaResourceTypeArray};
    uint32_t texel = 0;
    resource.res.array.array =
        arrayOf(&texel, 1, 1, {8, 8, 8, 8, cudaChannelFormatKindUnsignedNormalized8X4});
    EXPECT_REFUSED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr),
                   cudaErrorInvalidNormSetting);
}

TEST_F(Version, SurfaceObjectsWriteTheirArray) {
    cudaResourceDesc resource{.resType = cudaResourceTypeArray};
    cudaArray_t array = resource.res.array.array = arrayOf(Words{1, 2}.data(), 2, 1);
    cudaSurfaceObject_t surface = get(cudaCreateSurfaceObject, &resource);
    must(launch(&device::paintObject, {}, surface, 9));
    EXPECT_EQ(contentsOf(array), (Words{1, 9}));
    EXPECT_EQ(get(cudaGetSurfaceObjectResourceDesc, surface).res.array.array, array);
    EXPECT_DONE(cudaDestroySurfaceObject(surface));
}

TEST_F(Version, PoolsTakeTheirProperties) {
    cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                .location = {cudaMemLocationTypeDevice, secondDevice()}};
    void* memory = get(cudaMallocFromPoolAsync, 4, get(cudaMemPoolCreate, &properties), nullptr);
    EXPECT_EQ(get(cudaPointerGetAttributes, memory).device, secondDevice());
    EXPECT_DONE(cudaFreeAsync(memory, nullptr));
}

TEST_F(Version, WhatIsNotAHandleOfAnotherApiIsRefused) {
    cudaExternalMemory_t memory = nullptr;
    cudaExternalMemoryHandleDesc ofMemory{cudaExternalMemoryHandleTypeOpaqueFd, {.fd = -1}, 4096};
    EXPECT_REFUSED(cudaImportExternalMemory(&memory, &ofMemory), cudaErrorInvalidValue);
    cudaExternalSemaphore_t semaphore = nullptr;
    cudaExternalSemaphoreHandleDesc ofSemaphore{cudaExternalSemaphoreHandleTypeOpaqueFd, {.fd = -1}};
    EXPECT_NE(cudaImportExternalSemaphore(&semaphore, &ofSemaphore), cudaSuccess);

    void* buffer = nullptr;
    cudaExternalMemoryBufferDesc part{0, 4096};
    cudaExternalSemaphoreSignalParams signal{};
    cudaExternalSemaphoreWaitParams wait{};
    constexpr auto invalid = cudaErrorInvalidResourceHandle;
    EXPECT_REFUSED(cudaExternalMemoryGetMappedBuffer(&buffer, memory, &part), invalid);
    EXPECT_REFUSED(cudaDestroyExternalMemory(memory), invalid);
    EXPECT_REFUSED(cudaSignalExternalSemaphoresAsync(&semaphore, &signal, 1), invalid);
    EXPECT_REFUSED(cudaWaitExternalSemaphoresAsync(&semaphore, &wait, 1), invalid);
    EXPECT_REFUSED(cudaDestroyExternalSemaphore(semaphore), invalid);
}

} // namespace
} // namespace runtime
