constexpr int blockSize = 256;

extern "C" __global__ void scan(const float* values, float* sums) {
    __shared__ float partial[blockSize];
    int thread = threadIdx.x;
    int i = blockIdx.x * blockSize + thread;
    partial[thread] = values[i];
    __syncthreads();
    for (int gap = 1; gap < blockSize; gap *= 2) {
        float before = thread >= gap ? partial[thread - gap] : 0;
        __syncthreads();
        partial[thread] += before;
        __syncthreads();
    }
    sums[i] = partial[thread];
}
