// A libcuda with one function, which misbehaves as FAULT says.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

extern "C" [[gnu::visibility("default")]] int cuInit(unsigned) {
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
