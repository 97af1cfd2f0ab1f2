// A library that works with CUDA while it is opened and closed, when the dynamic loader holds its lock.

#include "../programs/check.h"

namespace {

__device__ int counter = 0;

__global__ void count(int* total) {
    *total = ++counter;
}

__global__ void countForEver(unsigned* total) {
    while (true)
        atomicAdd_system(total, 1);
}

int countOnce() {
    int* total = nullptr;
    int result = 0;
    cudaStream_t stream = nullptr;
    CUDA_CHECK(cudaStreamCreate(&stream));
    CUDA_CHECK(cudaMalloc(&total, sizeof *total));
    count<<<1, 1, 0, stream>>>(total);
    CUDA_CHECK(cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaMemsetAsync(total, 0, sizeof *total, stream));
    CUDA_CHECK(cudaFree(total));
    CUDA_CHECK(cudaStreamDestroy(stream));
    return result;
}

struct Resident {
    Resident() {
        countOnce();
        CUDA_CHECK(cudaMalloc(&memory, 4));
    }
    Resident(const Resident&) = delete;
    Resident& operator=(const Resident&) = delete;
    ~Resident() {
        if (cudaStreamQuery(nullptr) != cudaErrorNotReady) // CUDA's free would wait for an endless kernel
            cudaFree(memory);
    }

    void* memory = nullptr;
} resident; // NOLINT(bugprone-throwing-static-initialization)

} // namespace

extern "C" int countOnceMore() {
    return countOnce();
}

extern "C" int startEndlessKernel() {
    unsigned* total = nullptr;
    CUDA_CHECK(cudaMallocHost(&total, sizeof *total));
    *total = 0;
    countForEver<<<1, 1>>>(total);
    CUDA_CHECK(cudaGetLastError());
    while (*static_cast<volatile unsigned*>(total) == 0) {
    }
    return 0;
}
