// A sum for each block, by shuffles.
__device__ inline float sumOfWarp(float value) {
    for (int gap = 16; gap > 0; gap /= 2)
        value += __shfl_down_sync(~0U, value, gap, 32);
    return value;
}

extern "C" __global__ void warp_sum(const float* values, float* sums, int count) {
    __shared__ float partial[32];
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        sum += values[i];
    sum = sumOfWarp(sum);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = sumOfWarp(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            sums[blockIdx.x] = sum;
    }
}
