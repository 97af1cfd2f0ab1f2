// The driver runs over AMD's real HIP runtime, and each of its calls to that is made to fail in turn.
#include "device/discovery.h"
#include "device/hip/discovery.h"
#include "tests/faults/workload.h"

#include <atomic>
#include <set>

namespace {

using heddle::device::hip::Function;
using heddle::device::hip::Library;
using heddle::device::hip::Status;

/// How many more calls succeed before one fails. Negative for no end.
std::atomic<long> callsLeft = -1;
std::atomic<Status> injected;
std::atomic<const char*> failedFunction;

const Library& real() {
    static const Library library = Library::open(Library::candidates());
    return library;
}

template <auto Member, class... Parameters>
void intercept(Function<Parameters...>& function) {
    function.address = [](Parameters... arguments) {
        const auto& original = real().*Member;
        if (callsLeft-- != 0)
            return original.address(arguments...);
        failedFunction = original.name;
        // Where a real wait fails, the work is over all the same.
        if (std::string_view(original.name).ends_with("Synchronize"))
            original.address(arguments...);
        return injected.load();
    };
}

/// Returns HIP's functions whose failure reached the program.
std::set<std::string> failEachCall(Status status, CUresult expected) {
    must(cuInit(0));
    EXPECT_FALSE(runWorkload());
    injected = status;
    std::set<std::string> functions;
    for (long index = 0;; ++index) {
        callsLeft = index;
        std::optional<Failure> failure = runWorkload([] { callsLeft = -1; });
        const char* function = failedFunction.exchange(nullptr);
        if (!function) {
            EXPECT_FALSE(failure);
            return functions;
        }
        if (failure) {
            EXPECT_EQ(failure->code, expected) << failure->call << ", in " << function;
            functions.insert(function);
        }
    }
}

const std::array mainFunctions{"hipHostMalloc", "hipModuleLoadData", "hipMemcpyAsync",
                               "hipModuleLaunchKernel", "hipEventRecord"};

TEST(Hip, ALackOfMemoryIsCudas) {
    std::set<std::string> functions = failEachCall(Status{2}, CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_THAT(functions, testing::IsSupersetOf(mainFunctions));
    EXPECT_FALSE(functions.contains("hipMalloc")) << "it is tried again, once the pools have made room";
}

TEST(Hip, AnotherErrorNamesTheFunction) {
    testing::internal::CaptureStderr();
    std::set<std::string> functions = failEachCall(Status{719}, CUDA_ERROR_LAUNCH_FAILED);
    std::string messages = testing::internal::GetCapturedStderr();
    EXPECT_THAT(functions, testing::IsSupersetOf(mainFunctions));
    EXPECT_TRUE(functions.contains("hipMalloc"));
    for (const std::string& function : functions)
        EXPECT_THAT(messages, testing::HasSubstr(function + " failed with hipErrorLaunchFailure"));
}

} // namespace

std::vector<std::unique_ptr<heddle::device::Device>> heddle::device::openDevices() {
    Library library = real();
#define INTERCEPT(name, ...) intercept<&Library::name>(library.name);
    HEDDLE_HIP_FUNCTIONS(INTERCEPT)
    return hip::openDevices(library);
}
