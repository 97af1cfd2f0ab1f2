#include "tests/conformance/fixture.h"

#include <unistd.h>

#include <cstring>
#include <fstream>

namespace {

using Module = InContext;
using Library = InContext;
using testing::HasSubstr;

/// `gather(uint32_t* out)` stores what it reads through each kind of variable, and then counts its run.
const char* const variables = R"(
.visible .const .align 4 .u32 table[4] = {10, 20, 30};
.visible .global .align 1024 .u32 runs;
.visible .global .align 4 .u32 pair[2] = {5, 6};
.visible .global .align 8 .u64 second = generic(pair) + 4;
.visible .global .attribute(.managed) .align 4 .u32 common = 40;
.visible .global .attribute(.managed) .align 8 .u64 first = generic(pair);

.visible .entry gather(.param .u64 out) {
    .reg .u32 %r<5>;
    .reg .u64 %a<3>;
    ld.param.u64 %a0, [out];
    ld.const.u32 %r0, [table + 4];
    ld.global.u32 %r1, [runs];
    ld.global.u64 %a1, [second];
    ld.u32 %r2, [%a1];
    ld.global.u32 %r3, [common];
    ld.global.u64 %a2, [first];
    ld.u32 %r4, [%a2];
    st.global.v4.u32 [%a0], {%r0, %r1, %r2, %r3};
    st.global.u32 [%a0 + 16], %r4;
    red.global.add.u32 [runs], 1;
    red.global.add.u32 [common], 1;
    ret;
})";

const char* const threeKernels = R"(
.visible .entry one() { ret; }
.visible .entry two() { ret; }
.visible .entry three(.param .u8 a, .param .u64 b, .param .align 16 .b8 c[20]) { ret; })";

Words gather(CUfunction function) {
    CUdeviceptr out = upload(Words(5));
    must(launch(function, {}, out));
    return download(out, 5);
}

CUlibrary loadLibrary(const std::string& body) {
    return get(cuLibraryLoadData, ptx(body).c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
}

CUfunction asFunction(CUkernel kernel) {
    return reinterpret_cast<CUfunction>(kernel);
}

void expectToAdd(CUfunction add) {
    CUdeviceptr word = upload({1});
    ASSERT_OK(launch(add, {}, word, 2));
    EXPECT_EQ(download(word, 1), Words{3});
}

/// A file of PTX for the length of a test.
struct PtxFile {
    std::string path = testing::TempDir() + "conformance-" + std::to_string(getpid()) + ".ptx";

    explicit PtxFile(const char* body) { std::ofstream(path) << ptx(body); }
    ~PtxFile() { unlink(path.c_str()); }
};

/// A load whose error log has `capacity` bytes.
struct LoggedLoad {
    CUresult result;
    std::string errors, information;
    size_t reportedBytes = 0;
    float milliseconds = -1;

    LoggedLoad(const std::string& text, size_t capacity) : errors(capacity + 1, '?'), information(100, '?') {
        std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                           CU_JIT_INFO_LOG_BUFFER,  CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                           CU_JIT_WALL_TIME,        CU_JIT_TARGET_FROM_CUCONTEXT};
        std::array<void*, 6> values{errors.data(), reinterpret_cast<void*>(capacity), information.data(),
                                    reinterpret_cast<void*>(information.size())};
        CUmodule module = nullptr;
        result = cuModuleLoadDataEx(&module, text.c_str(), options.size(), options.data(), values.data());
        reportedBytes = reinterpret_cast<size_t>(values[1]);
        std::memcpy(&milliseconds, static_cast<void*>(&values[4]), sizeof milliseconds);
    }
};

TEST_F(Module, LoadsFromMemoryOrAFile) {
    expectToAdd(functionOf(get(cuModuleLoadFatBinary, ptx(addKernel).c_str()), "add"));
    PtxFile file(addKernel);
    expectToAdd(functionOf(get(cuModuleLoad, file.path.c_str()), "add"));
    CUmoduleLoadingMode mode = CU_MODULE_EAGER_LOADING;
    ASSERT_OK(cuModuleGetLoadingMode(&mode));
    EXPECT_THAT(mode, testing::AnyOf(CU_MODULE_LAZY_LOADING, CU_MODULE_EAGER_LOADING));

    CUmodule module = nullptr;
    EXPECT_EQ(cuModuleLoad(&module, (file.path + ".absent").c_str()), CUDA_ERROR_FILE_NOT_FOUND);
    EXPECT_EQ(cuModuleLoadData(&module, nullptr), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Module, LogsWhereItsPtxIsInvalid) {
    std::string invalid = ptx(".visible .entry broken() {\n    ret ret;\n}");
    LoggedLoad roomy(invalid, 500);
    EXPECT_EQ(roomy.result, CUDA_ERROR_INVALID_PTX);
    EXPECT_THAT(roomy.errors, HasSubstr("line 5"));
    EXPECT_EQ(roomy.reportedBytes, roomy.errors.find('\0'));

    LoggedLoad cramped(invalid, 4);
    EXPECT_EQ(cramped.errors, roomy.errors.substr(0, 3) + '\0' + '?');
}

TEST_F(Module, LogsNoErrorForValidPtx) {
    LoggedLoad load(ptx(addKernel), 100);
    EXPECT_OK(load.result);
    EXPECT_EQ(load.errors[0], '\0');
    EXPECT_THAT(load.information, testing::Contains('\0'));
    EXPECT_GT(load.milliseconds, 0);
}

TEST_F(Module, TakesTuningOptionsThatMakeSense) {
    std::array options{CU_JIT_THREADS_PER_BLOCK, CU_JIT_OPTIMIZATION_LEVEL, CU_JIT_TARGET};
    auto number = [](uintptr_t value) { return reinterpret_cast<void*>(value); };
    std::array values{number(128), number(2), number(CU_TARGET_COMPUTE_75)};
    CUmodule module = nullptr;
    auto load = [&](unsigned count) {
        return cuModuleLoadDataEx(&module, ptx(addKernel).c_str(), count, options.data(), values.data());
    };
    ASSERT_OK(load(2));
    EXPECT_GE(addressOf(values[0]), 128);
    expectToAdd(functionOf(module, "add"));

    EXPECT_EQ(load(3), CUDA_ERROR_INVALID_VALUE);
    values[1] = number(5);
    EXPECT_EQ(load(2), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Module, RefusesPtxFromTheFuture) {
    CUmodule module = nullptr;
    EXPECT_EQ(cuModuleLoadData(&module, ".version 99.0\n.target sm_75\n.address_size 64\n"),
              CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

TEST_F(Module, ListsAndDescribesItsFunctions) {
    CUmodule module = loadModule(threeKernels);
    std::vector<CUfunction> functions(get(cuModuleGetFunctionCount, module));
    ASSERT_OK(cuModuleEnumerateFunctions(functions.data(), functions.size(), module));
    CUfunction three = functionOf(module, "three");
    EXPECT_THAT(functions,
                testing::UnorderedElementsAre(functionOf(module, "one"), functionOf(module, "two"), three));
    EXPECT_STREQ(get(cuFuncGetName, three), "three");
    EXPECT_EQ(get(cuFuncGetModule, three), module);

    size_t offset = 0;
    size_t size = 0;
    ASSERT_OK(cuFuncGetParamInfo(three, 2, &offset, &size));
    EXPECT_EQ(offset, 16);
    EXPECT_EQ(size, 20);
    EXPECT_EQ(cuFuncGetParamInfo(three, 3, &offset, &size), CUDA_ERROR_INVALID_VALUE);

    ASSERT_OK(cuFuncLoad(three));
    EXPECT_EQ(get(cuFuncIsLoaded, three), CU_FUNCTION_LOADING_STATE_LOADED);
    EXPECT_EQ(cuModuleGetFunction(&three, module, "four"), CUDA_ERROR_NOT_FOUND);
}

TEST_F(Module, InitialisesVariablesThatTheHostCanChange) {
    CUmodule module = loadModule(variables);
    CUfunction function = functionOf(module, "gather");
    EXPECT_EQ(gather(function), (Words{20, 0, 6, 40, 5}));

    CUdeviceptr table = 0;
    size_t bytes = 0;
    ASSERT_OK(cuModuleGetGlobal(&table, &bytes, module, "table"));
    EXPECT_EQ(bytes, 16);
    EXPECT_EQ(download(table, 4), (Words{10, 20, 30, 0}));
    ASSERT_OK(cuMemsetD32(table + 4, 21, 1));
    EXPECT_EQ(gather(function), (Words{21, 1, 6, 41, 5}));

    EXPECT_EQ(get(cuModuleGetGlobal, nullptr, module, "runs") % 1024, 0);
    EXPECT_EQ(*reinterpret_cast<uint32_t*>(get(cuModuleGetGlobal, nullptr, module, "common")), 42);
    EXPECT_EQ(get(cuFuncGetAttribute, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, function), 16);
    EXPECT_EQ(cuModuleGetGlobal(&table, &bytes, module, "gather"), CUDA_ERROR_NOT_FOUND);
    EXPECT_EQ(cuMemFree(table), CUDA_ERROR_INVALID_VALUE);

    EXPECT_EQ(gather(functionOf(loadModule(variables), "gather")), (Words{20, 0, 6, 40, 5}));
}

TEST_F(Module, FinishesItsWorkBeforeItIsUnloaded) {
    CUmodule module = loadModule(variables);
    CUfunction function = functionOf(module, "gather");
    ASSERT_OK(cuFuncLoad(function));
    CUdeviceptr table = get(cuModuleGetGlobal, nullptr, module, "table");
    CUdeviceptr out = upload(Words(5));
    Gate gate(nullptr);
    ASSERT_OK(launch(function, {}, out));
    gate.openSoon();
    ASSERT_OK(cuModuleUnload(module));

    EXPECT_EQ(download(out, 5), (Words{20, 0, 6, 40, 5}));
    EXPECT_EQ(cuMemsetD8(table, 0, 1), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Library, LoadsWithoutAContextAndLaunchesInAny) {
    PtxFile file(addKernel);
    ASSERT_OK(cuCtxPopCurrent(nullptr));
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    CUlibrary library =
        get(cuLibraryLoadFromFile, file.path.c_str(), nullptr, nullptr, 0, &option, nullptr, 1);
    CUkernel kernel = get(cuLibraryGetKernel, library, "add");
    EXPECT_EQ(get(cuKernelGetAttribute, CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel, 0), 75);
    CUfunction function = nullptr;
    EXPECT_EQ(cuKernelGetFunction(&function, kernel), CUDA_ERROR_INVALID_CONTEXT);

    ASSERT_OK(cuCtxPushCurrent(context));
    expectToAdd(asFunction(kernel));
    function = get(cuKernelGetFunction, kernel);
    expectToAdd(function);
    CUmodule module = get(cuLibraryGetModule, library);
    EXPECT_EQ(functionOf(module, "add"), function);
    EXPECT_EQ(cuModuleUnload(module), CUDA_ERROR_NOT_PERMITTED);

    ASSERT_OK(cuLibraryUnload(library));
}

TEST_F(Library, ListsAndDescribesItsKernels) {
    CUlibrary library = loadLibrary(threeKernels);
    EXPECT_EQ(get(cuLibraryGetKernelCount, library), 3);
    std::array<CUkernel, 3> kernels{};
    ASSERT_OK(cuLibraryEnumerateKernels(kernels.data(), 2, library));
    EXPECT_EQ(get(cuLibraryGetKernel, library, get(cuKernelGetName, kernels[1])), kernels[1]);
    EXPECT_EQ(kernels[2], nullptr);

    CUkernel three = get(cuLibraryGetKernel, library, "three");
    EXPECT_EQ(get(cuKernelGetLibrary, three), library);
    size_t offset = 0;
    ASSERT_OK(cuKernelGetParamInfo(three, 1, &offset, nullptr));
    EXPECT_EQ(offset, 8);
    EXPECT_EQ(cuLibraryGetKernel(&three, library, "four"), CUDA_ERROR_NOT_FOUND);
    void* unified = nullptr;
    EXPECT_EQ(cuLibraryGetUnifiedFunction(&unified, library, "three"), CUDA_ERROR_NOT_FOUND);
    EXPECT_OK(cuLibraryUnload(library));
}

TEST_F(Library, SharesOnlyManagedVariablesBetweenContexts) {
    CUlibrary library = loadLibrary(variables);
    CUfunction kernel = asFunction(get(cuLibraryGetKernel, library, "gather"));
    *reinterpret_cast<uint32_t*>(get(cuLibraryGetManaged, nullptr, library, "common")) = 70;
    EXPECT_EQ(gather(kernel), (Words{20, 0, 6, 70, 5}));

    CUcontext second = newContext();
    EXPECT_EQ(gather(kernel), (Words{20, 0, 6, 71, 5}));
    EXPECT_EQ(gather(kernel), (Words{20, 1, 6, 72, 5}));
    ASSERT_OK(cuCtxDestroy(second));

    EXPECT_EQ(download(get(cuLibraryGetGlobal, nullptr, library, "runs"), 1), Words{1});
    CUdeviceptr address = 0;
    EXPECT_EQ(cuLibraryGetManaged(&address, nullptr, library, "runs"), CUDA_ERROR_NOT_FOUND);
    EXPECT_OK(cuLibraryUnload(library));
}

TEST_F(Library, KernelAttributesYieldToThoseOfAFunction) {
    constexpr auto attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    CUlibrary library = loadLibrary(addKernel);
    CUkernel kernel = get(cuLibraryGetKernel, library, "add");
    CUfunction function = get(cuKernelGetFunction, kernel);
    ASSERT_OK(cuKernelSetAttribute(attribute, 100, kernel, 0));
    EXPECT_EQ(get(cuFuncGetAttribute, attribute, function), 100);

    ASSERT_OK(cuFuncSetAttribute(function, attribute, 200));
    ASSERT_OK(cuKernelSetAttribute(attribute, 300, kernel, 0));
    EXPECT_EQ(get(cuFuncGetAttribute, attribute, function), 200);
    EXPECT_EQ(get(cuKernelGetAttribute, attribute, kernel, 0), 300);

    EXPECT_OK(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
    EXPECT_EQ(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 99), CUDA_ERROR_INVALID_DEVICE);
    EXPECT_OK(cuLibraryUnload(library));
}

} // namespace
