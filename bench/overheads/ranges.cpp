// Without arguments: the nanoseconds of a push and a pop, and of two calls that do nothing.
// With a number: makes that many events, for a trace.

#include "bench/overheads/measure.h"

#include <nvtx3/nvToolsExt.h>

extern "C" int doNothing(const char* text);

using namespace heddle::bench;

int main(int count, char** arguments) {
    auto range = [](size_t) { nvtxRangePushA("range"), nvtxRangePop(); };
    if (count > 1)
        std::printf("%.1f\n", bestStep(1, std::stoul(arguments[1]) / 2, range) / 2);
    else
        std::printf("%.2f %.2f\n", bestStep(30, 1'000'000, range),
                    bestStep(30, 1'000'000, [](size_t) { doNothing("range"), doNothing(nullptr); }));
}
