// A libcuda with one device and next to no functions, whose cuInit misbehaves as FAULT says.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#pragma GCC visibility push(default)

extern "C" int cuInit(unsigned) {
    const char* chosen = std::getenv("FAULT");
    std::string_view fault = chosen ? chosen : "";
    if (fault == "crash")
        std::raise(SIGSEGV);
    if (fault == "hang")
        pause();
    if (fault == "exit")
        std::exit(EXIT_SUCCESS);
    if (fault == "babble")
        std::fputs("]]></failure> & \"\x01\xff\n", stderr);
    return 0;
}

extern "C" int cuDeviceGetCount(int* count) {
    *count = 1;
    return 0;
}

extern "C" int cuCtxCreate_v4(void**, void*, unsigned, int) {
    return 0;
}

extern "C" int cuCtxGetCurrent(void** context) {
    *context = nullptr;
    return 0;
}

extern "C" int cuCtxDestroy_v2(void*) {
    return 0;
}
