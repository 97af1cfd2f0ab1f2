#include "histogram.h"

constexpr unsigned values = 256;

__global__ void count(const unsigned char* bytes, unsigned size, unsigned* counts) {
    __shared__ unsigned ofBlock[values];
    ofBlock[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
        atomicAdd(&ofBlock[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], ofBlock[threadIdx.x]);
}

int histogram(const unsigned char* bytes, unsigned size, unsigned* counts) {
    unsigned char* deviceBytes = nullptr;
    unsigned* deviceCounts = nullptr;
    cudaMalloc(&deviceBytes, size);
    cudaMalloc(&deviceCounts, values * sizeof *counts);
    cudaMemcpy(deviceBytes, bytes, size, cudaMemcpyHostToDevice);
    cudaMemset(deviceCounts, 0, values * sizeof *counts);
    count<<<16, values>>>(deviceBytes, size, deviceCounts);
    cudaMemcpy(counts, deviceCounts, values * sizeof *counts, cudaMemcpyDeviceToHost);
    cudaFree(deviceBytes);
    cudaFree(deviceCounts);
    return cudaGetLastError();
}
