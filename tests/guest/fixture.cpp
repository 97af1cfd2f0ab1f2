#include "tests/guest/fixture.h"

#include <unistd.h>

void runAndExit(const std::function<void()>& scenario) {
    alarm(120);
    scenario();
    std::exit(0);
}

void check(bool holds, const char* text, int line) {
    if (holds)
        return;
    std::fprintf(stderr, "line %d: this is false: %s\n", line, text);
    std::_Exit(EXIT_FAILURE);
}

void startCuda() {
    must(cuInit(0));
    must(cuCtxSetCurrent(get(cuDevicePrimaryCtxRetain, 0)));
}

bool onCpuDevice() {
    const char* device = std::getenv("HEDDLE_DEVICE");
    return device && std::string_view(device) == "cpu";
}

bool kernelWorks() {
    CUmodule module = loadModule(addKernel);
    CUdeviceptr words = upload(sequence(64));
    must(launch(functionOf(module, "add"), {2, 32}, words, 5U));
    bool right = download(words, 64) == sequence(64, 5);
    must(cuMemFree(words));
    must(cuModuleUnload(module));
    return right;
}

CUstream startEndlessKernel() {
    CUmodule module = loadModule(R"(
        .visible .entry count(.param .u64 counter) {
            .reg .u64 %a;
            ld.param.u64 %a, [counter];
        AGAIN:
            red.relaxed.sys.global.add.u32 [%a], 1;
            bra AGAIN;
        })");
    uint32_t* counter = pinned({0});
    CUstream stream = newStream(CU_STREAM_NON_BLOCKING);
    must(launch(functionOf(module, "count"), {.stream = stream}, counter));
    while (std::atomic_ref(*counter) == 0)
        usleep(1000);
    return stream;
}

bool isFullRun() {
    return std::getenv("HEDDLE_TEST_FULL") != nullptr;
}
