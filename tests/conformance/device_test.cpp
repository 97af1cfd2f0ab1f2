#include "tests/conformance/fixture.h"

namespace {

using Device = InContext;

TEST_F(Device, IsFoundByOrdinal) {
    int count = get(cuDeviceGetCount);
    ASSERT_GE(count, 1);
    EXPECT_EQ(get(cuDeviceGet, count - 1), count - 1);
    CUdevice device = 0;
    EXPECT_EQ(cuDeviceGet(&device, count), CUDA_ERROR_INVALID_DEVICE);
    EXPECT_EQ(cuDeviceGet(&device, -1), CUDA_ERROR_INVALID_DEVICE);
}

TEST_F(Device, CutsItsNameToTheBuffer) {
    std::array<char, 256> whole{};
    ASSERT_OK(cuDeviceGetName(whole.data(), whole.size(), 0));
    std::string part = "??????";
    ASSERT_OK(cuDeviceGetName(part.data(), 4, 0));
    EXPECT_EQ(part, std::string(whole.data(), 3) + '\0' + "??");
    EXPECT_EQ(cuDeviceGetName(whole.data(), 0, 0), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Device, HasAUuidAndMemory) {
    EXPECT_THAT(get(cuDeviceGetUuid, 0).bytes, testing::Contains(testing::Ne(0)));
    size_t free = 0;
    size_t total = 0;
    ASSERT_OK(cuMemGetInfo(&free, &total));
    EXPECT_EQ(total, get(cuDeviceTotalMem, 0));
    EXPECT_GT(free, 0);
    EXPECT_LE(free, total);
}

TEST_F(Device, IsFoundByItsPciAddress) {
    std::array<char, 32> expected{};
    std::snprintf(expected.data(), expected.size(), "%04X:%02X:%02X.0",
                  deviceAttribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                  deviceAttribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                  deviceAttribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    std::array<char, 32> id{};
    ASSERT_OK(cuDeviceGetPCIBusId(id.data(), id.size(), 0));
    EXPECT_STRCASEEQ(id.data(), expected.data());

    CUdevice device = -1;
    EXPECT_OK(cuDeviceGetByPCIBusId(&device, id.data()));
    EXPECT_EQ(device, 0);
    EXPECT_EQ(cuDeviceGetByPCIBusId(&device, "fffe:fe:1e.0"), CUDA_ERROR_INVALID_DEVICE);
    EXPECT_EQ(cuDeviceGetByPCIBusId(&device, "nonsense"), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Device, AnswersEveryAttribute) {
    int value = 0;
    for (int attribute = 1; attribute < CU_DEVICE_ATTRIBUTE_MAX; ++attribute)
        EXPECT_OK(cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), 0)) << attribute;
    EXPECT_EQ(cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(255), 0),
              CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99), CUDA_ERROR_INVALID_DEVICE);
}

TEST_F(Device, HasCudasLimits) {
    EXPECT_EQ(deviceAttribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE), 32);
    EXPECT_EQ(deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), 0x7fffffff);
    EXPECT_GE(deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), 1);
    EXPECT_GE(deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR), 1024);

    CUdevprop properties = get(cuDeviceGetProperties, 0);
    EXPECT_EQ(properties.maxThreadsPerBlock, 1024);
    EXPECT_THAT(properties.maxThreadsDim, testing::ElementsAre(1024, 1024, 64));
    EXPECT_EQ(properties.sharedMemPerBlock, 48 << 10);
    EXPECT_EQ(properties.totalConstantMemory, 64 << 10);

    int major = 0;
    int minor = 0;
    ASSERT_OK(cuDeviceComputeCapability(&major, &minor, 0));
    EXPECT_GE(10 * major + minor, 75);
    EXPECT_EQ(minor, deviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

TEST_F(Device, ListsItsAtomicOperationsOnHostMemory) {
    std::array operations{CU_ATOMIC_OPERATION_INTEGER_ADD, CU_ATOMIC_OPERATION_CAS, CU_ATOMIC_OPERATION_MAX};
    std::array<unsigned, 3> forms{};
    EXPECT_EQ(cuDeviceGetHostAtomicCapabilities(forms.data(), operations.data(), 3, 0),
              CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuDeviceGetHostAtomicCapabilities(forms.data(), operations.data(), 0, 0),
              CUDA_ERROR_INVALID_VALUE);
    ASSERT_OK(cuDeviceGetHostAtomicCapabilities(forms.data(), operations.data(), 2, 0));

    bool native = deviceAttribute(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED) != 0 ||
                  deviceAttribute(CU_DEVICE_ATTRIBUTE_ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED) != 0;
    EXPECT_EQ((forms[0] & forms[1] & CU_ATOMIC_CAPABILITY_SCALAR_64) != 0, native);
}

TEST_F(Device, RefusesMemoryInsteadOfNotifyingOfAnOverdraft) {
    auto notify = [](CUasyncNotificationInfo*, void*, CUasyncCallbackHandle) { ADD_FAILURE(); };
    CUasyncCallbackHandle handle = nullptr;
    EXPECT_EQ(cuDeviceRegisterAsyncNotification(99, notify, nullptr, &handle), CUDA_ERROR_INVALID_DEVICE);
    EXPECT_EQ(cuDeviceRegisterAsyncNotification(0, nullptr, nullptr, &handle), CUDA_ERROR_INVALID_VALUE);
    ASSERT_OK(cuDeviceRegisterAsyncNotification(0, notify, nullptr, &handle));
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAlloc(&address, 4 * get(cuDeviceTotalMem, 0)), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_OK(cuDeviceUnregisterAsyncNotification(0, handle));
}

TEST_F(Device, PromisesAFeatureExactlyIfItsCallsWork) {
    auto agree = [](CUdevice_attribute attribute, CUresult result) {
        EXPECT_EQ(result, deviceAttribute(attribute) != 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED)
            << attribute;
    };
    CUmemoryPool pool = nullptr;
    agree(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, cuDeviceGetDefaultMemPool(&pool, 0));

    size_t granularity = 0;
    CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                   .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    agree(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
          cuMemGetAllocationGranularity(&granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));

    CUarray array = nullptr;
    CUDA_ARRAY_DESCRIPTOR shape{4, 4, CU_AD_FORMAT_FLOAT, 1};
    agree(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, cuArrayCreate(&array, &shape));

    CUipcEventHandle shared{};
    agree(CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED,
          cuIpcGetEventHandle(&shared, newEvent(CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING)));

    CUdeviceptr address = 0;
    agree(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, cuMemAllocManaged(&address, 8, CU_MEM_ATTACH_GLOBAL));
    agree(CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS,
          cuStreamWriteValue64(nullptr, upload({0, 0}), 1, 0));
}

} // namespace
