#include "tests/conformance/fixture.h"

#include <cudaProfiler.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <utility>

namespace {

using Process = InContext;

struct Answer {
    void* address = nullptr;
    CUdriverProcAddressQueryResult status{};
};

Answer lookUp(const char* name, int version, cuuint64_t flags = CU_GET_PROC_ADDRESS_DEFAULT) {
    Answer answer{&answer};
    must(cuGetProcAddress(name, &answer.address, version, flags, &answer.status));
    return answer;
}

void* exported(const char* symbol) {
    void* address = dlsym(RTLD_DEFAULT, symbol);
    EXPECT_NE(address, nullptr) << symbol;
    return address;
}

/// Runs `scenario` in a fresh process, which must then exit normally with the status 0.
void inFreshProcess(void (*scenario)()) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((scenario(), std::exit(0)), testing::ExitedWithCode(0), "");
}

/// Uses CUDA from its destructor, and ends the process if that neither works nor says that it is too late.
struct LateUser {
    CUcontext context = nullptr;

    ~LateUser() {
        CUdeviceptr address = 0;
        for (CUresult result : {cuCtxSetCurrent(context), cuMemAlloc(&address, 64),
                                cuMemsetD8Async(address, 1, 64, CU_STREAM_PER_THREAD), cuMemFree(address)})
            if (result != CUDA_SUCCESS && result != CUDA_ERROR_DEINITIALIZED)
                std::_Exit(result);
    }
};

/// Adds to the error log.
void askForMissingDevice() {
    CUdevice device = 0;
    ASSERT_EQ(cuDeviceGet(&device, 99), CUDA_ERROR_INVALID_DEVICE);
}

std::string dumpLog(CUlogIterator* iterator, size_t size = 25600) {
    std::string text(size, '?');
    must(cuLogsDumpToMemory(iterator, text.data(), &size, 0));
    EXPECT_EQ(text.find('\0'), size);
    return text.substr(0, size);
}

TEST(FreshProcess, RefusesCallsUntilItIsInitialised) {
    inFreshProcess([] {
        int count = 0;
        must(cuDriverGetVersion(&count));
        if (cuDeviceGetCount(&count) != CUDA_ERROR_NOT_INITIALIZED || cuInit(1) != CUDA_ERROR_INVALID_VALUE)
            std::_Exit(1);
        must(cuInit(0));
        must(cuDeviceGetCount(&count));
    });
}

TEST(FreshProcess, AllowsCallsFromStaticAndThreadLocalDestructors) {
    inFreshProcess([] {
        static LateUser process; // made before the driver starts, so destroyed after the driver's own statics
        must(cuInit(0));
        process.context = newContext();
        std::thread([] {
            thread_local LateUser thread{process.context};
            must(cuCtxSetCurrent(thread.context));
            must(cuStreamSynchronize(CU_STREAM_PER_THREAD));
        }).join();
    });
}

TEST_F(Process, HasADriverAsNewAsItsHeader) {
    EXPECT_GE(get(cuDriverGetVersion), CUDA_VERSION);
    EXPECT_EQ(cuDriverGetVersion(nullptr), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Process, NamesAndDescribesErrors) {
    EXPECT_STREQ(getOf(cuGetErrorName, CUDA_SUCCESS), "CUDA_SUCCESS");
    EXPECT_STREQ(getOf(cuGetErrorName, CUDA_ERROR_UNKNOWN), "CUDA_ERROR_UNKNOWN");
    EXPECT_STREQ(getOf(cuGetErrorString, CUDA_SUCCESS), "no error");
    EXPECT_STREQ(getOf(cuGetErrorString, CUDA_ERROR_OUT_OF_MEMORY), "out of memory");

    for (auto* describe : {cuGetErrorName, cuGetErrorString}) {
        const char* text = "";
        EXPECT_EQ(describe(static_cast<CUresult>(CUDA_ERROR_UNKNOWN - 1), &text), CUDA_ERROR_INVALID_VALUE);
        EXPECT_EQ(text, nullptr);
    }
}

TEST_F(Process, GivesTheRevisionThatAVersionKnew) {
    EXPECT_EQ(lookUp("cuMemAlloc", 3010).address, exported("cuMemAlloc"));
    EXPECT_EQ(lookUp("cuMemAlloc", 3020).address, exported("cuMemAlloc_v2"));
    EXPECT_EQ(lookUp("cuCtxCreate", 11030).address, exported("cuCtxCreate_v2"));
    EXPECT_EQ(lookUp("cuCtxCreate", 12040).address, exported("cuCtxCreate_v3"));
    EXPECT_EQ(lookUp("cuCtxCreate", 13000).address, exported("cuCtxCreate_v4"));
    EXPECT_EQ(lookUp("cuCtxSynchronize", 12090).address, exported("cuCtxSynchronize"));
    EXPECT_EQ(lookUp("cuCtxSynchronize", 13000).address, exported("cuCtxSynchronize_v2"));
    EXPECT_EQ(lookUp("cuInit", 13000).status, CU_GET_PROC_ADDRESS_SUCCESS);

    auto older = reinterpret_cast<PFN_cuGetProcAddress_v11030>(lookUp("cuGetProcAddress", 11030).address);
    void* address = nullptr;
    EXPECT_OK(older("cuInit", &address, 11030, 0));
    EXPECT_EQ(address, exported("cuInit"));
}

TEST_F(Process, GivesPerThreadVariantsOnRequest) {
    constexpr auto perThread = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    EXPECT_EQ(lookUp("cuMemcpyHtoD", 13000, perThread).address, exported("cuMemcpyHtoD_v2_ptds"));
    EXPECT_EQ(lookUp("cuLaunchKernel", 13000, perThread).address, exported("cuLaunchKernel_ptsz"));
    EXPECT_EQ(lookUp("cuLaunchKernel", 13000, CU_GET_PROC_ADDRESS_LEGACY_STREAM).address,
              exported("cuLaunchKernel"));
    EXPECT_EQ(lookUp("cuMemAlloc", 13000, perThread).address, exported("cuMemAlloc_v2"));
}

TEST_F(Process, SaysWhyItHasNoSuchFunction) {
    Answer unknown = lookUp("cuNothing", 13000);
    EXPECT_EQ(unknown.address, nullptr);
    EXPECT_EQ(unknown.status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);

    Answer tooEarly = lookUp("cuLibraryLoadData", 11080);
    EXPECT_EQ(tooEarly.address, nullptr);
    EXPECT_EQ(tooEarly.status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);

    void* address = nullptr;
    EXPECT_EQ(cuGetProcAddress("cuInit", &address, 990000, 0, nullptr), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(cuGetProcAddress(nullptr, &address, 13000, 0, nullptr), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Process, GivesTheExportTableThatEveryRuntimeAsksFor) {
    CUuuid id{};
    std::memcpy(id.bytes, "\x6b\xd5\xfb\x6c\x5b\xf4\xe7\x4a\x89\x87\xd9\x39\x12\xfd\x9d\xf9",
                sizeof id.bytes);
    const auto* slots = static_cast<void* const*>(get(cuGetExportTable, &id));
    CUcontext primary = get(cuDevicePrimaryCtxRetain, 0);
    EXPECT_EQ(get(reinterpret_cast<CUresult (*)(CUcontext*, CUdevice)>(slots[2]), 0), primary);
    EXPECT_OK(cuDevicePrimaryCtxRelease(0));
}

TEST_F(Process, RefusesAnUnknownExportTable) {
    const void* table = nullptr;
    CUuuid id{};
    EXPECT_NE(cuGetExportTable(&table, &id), CUDA_SUCCESS);
    EXPECT_EQ(table, nullptr);
}

TEST_F(Process, SwitchesProfilingOnlyInAContext) {
    EXPECT_OK(cuProfilerStart());
    EXPECT_OK(cuProfilerStop());
    ASSERT_OK(cuCtxPopCurrent(nullptr));
    EXPECT_EQ(cuProfilerStart(), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(Process, DumpsEachErrorOnce) {
    CUlogIterator iterator = get(cuLogsCurrent, 0);
    CUlogIterator forFile = iterator;
    EXPECT_EQ(dumpLog(&iterator), "");
    askForMissingDevice();
    std::string text = dumpLog(&iterator);
    EXPECT_THAT(text, testing::MatchesRegex(R"(\[[0-9:.]{12}]\[[0-9]+]\[CUDA]\[E].*cuDeviceGet.*)"));
    EXPECT_EQ(dumpLog(&iterator), "");
    EXPECT_THAT(dumpLog(nullptr), testing::EndsWith(text));

    std::string path = testing::TempDir() + "conformance-" + std::to_string(getpid()) + ".log";
    ASSERT_OK(cuLogsDumpToFile(&forFile, path.c_str(), 0));
    EXPECT_EQ(forFile, iterator);
    std::string written;
    std::getline(std::ifstream(path), written, '\0');
    EXPECT_EQ(written, text);
    EXPECT_EQ(cuLogsDumpToFile(nullptr, (path + "/below").c_str(), 0), CUDA_ERROR_INVALID_VALUE);
    unlink(path.c_str());
}

TEST_F(Process, DumpsTheLatestErrorsThatFit) {
    CUlogIterator start = get(cuLogsCurrent, 0);
    for (int round = 0; round < 1000; ++round)
        askForMissingDevice();
    CUlogIterator last = get(cuLogsCurrent, 0);
    EXPECT_EQ(cuLogsCurrent(&start, 1), CUDA_ERROR_INVALID_VALUE);
    std::string latest = dumpLog(&last);
    EXPECT_THAT(latest, testing::HasSubstr("cuLogsCurrent"));

    for (size_t size : {500, 25600}) {
        CUlogIterator iterator = start;
        EXPECT_THAT(dumpLog(&iterator, size), testing::EndsWith(latest));
        EXPECT_EQ(iterator, last);
    }
    std::array<char, 4> cramped{};
    size_t size = cramped.size();
    EXPECT_EQ(cuLogsDumpToMemory(&start, cramped.data(), &size, 0), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(size, 0);
}

TEST_F(Process, GivesErrorsToACallbackUntilItIsUnregistered) {
    std::string heard;
    auto listen = [](void* kept, CUlogLevel level, char* message, size_t length) {
        EXPECT_EQ(level, CU_LOG_LEVEL_ERROR);
        static_cast<std::string*>(kept)->append(message, length);
    };
    CUlogsCallbackHandle handle = nullptr;
    ASSERT_OK(cuLogsRegisterCallback(listen, &heard, &handle));
    askForMissingDevice();
    ASSERT_OK(cuLogsUnregisterCallback(handle));
    EXPECT_THAT(std::exchange(heard, ""), testing::HasSubstr("cuDeviceGet"));
    askForMissingDevice();
    EXPECT_EQ(heard, "");
}

} // namespace
