constexpr int bins = 256; // and as many threads in a block

extern "C" __global__ void histogram(const unsigned* values, unsigned* totals, int count) {
    __shared__ unsigned own[bins];
    int thread = threadIdx.x;
    own[thread] = 0;
    __syncthreads();
    for (int i = blockIdx.x * bins + thread; i < count; i += gridDim.x * bins)
        atomicAdd(&own[values[i] % bins], 1);
    __syncthreads();
    atomicAdd(&totals[thread], own[thread]);
}
