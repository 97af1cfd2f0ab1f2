// Loads a module and makes first use of some kernels. It prints the peak resident KiB of this process and of
// the largest compiler.
//
//     bench_first_use FILE launch NAME      launches a copy of bench/kernels/sgemm.cu, and checks the product
//     bench_first_use FILE load [NAME...]   has each kernel compiled, from one thread for each core

#include "bench/overheads/driver.h"
#include "support/file.h"
#include "support/parallel.h"

#include <sys/resource.h>

#include <cstring>
#include <span>
#include <vector>

using namespace heddle::bench;

namespace {

void multiply(CUfunction sgemm) {
    int size = 16;
    std::vector<float> values(size * size, 3);
    size_t bytes = std::span(values).size_bytes();
    CUdeviceptr factor = 0;
    CUdeviceptr product = 0;
    must(cuMemAlloc(&factor, bytes));
    must(cuMemAlloc(&product, bytes));
    must(cuMemcpyHtoD(factor, values.data(), bytes));
    void* arguments[] = {&factor, &factor, &product, &size};
    must(cuLaunchKernel(sgemm, 1, 1, 1, size, size, 1, 0, nullptr, arguments, nullptr));
    must(cuMemcpyDtoH(values.data(), product, bytes));
    if (std::ranges::count(values, 3 * 3 * size) != std::ssize(values))
        throw std::runtime_error("the product is wrong");
}

/// getrusage would count what the parent held before this program began.
long ownPeak() {
    std::string status = heddle::File::open("/proc/self/status").read();
    return std::stol(status.substr(status.find("VmHWM:") + std::strlen("VmHWM:")));
}

long childrensPeak() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss;
}

} // namespace

int main(int count, char** words) {
    return statusOf([&] {
        if (count < 3)
            throw std::runtime_error("usage: bench_first_use FILE launch|load NAME...");
        CUcontext context = enterContext();
        CUmodule module = nullptr;
        must(cuModuleLoad(&module, words[1]));
        heddle::forEachInParallel(count - 3, [&](size_t index) {
            CUfunction function = nullptr;
            must(cuCtxSetCurrent(context));
            must(cuModuleGetFunction(&function, module, words[3 + index]));
            if (words[2] == std::string_view("launch"))
                multiply(function);
            else
                must(cuFuncLoad(function));
        });
        std::printf("%ld %ld\n", ownPeak(), childrensPeak());
    });
}
