// The nanoseconds from launching an empty kernel of one thread to knowing that it has ended.

#include "bench/overheads/driver.h"

using namespace heddle::bench;

int main() {
    return statusOf([] {
        enterContext();
        CUfunction empty = loadEmptyKernel();
        std::printf("%.0f\n", bestStep(20, 1000, [&](size_t) {
                        must(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
                        must(cuCtxSynchronize());
                    }));
    });
}
