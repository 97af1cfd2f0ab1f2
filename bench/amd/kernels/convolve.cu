constexpr int taps = 9;
__constant__ float weights[taps] = {1, 2, 3, 4, 5, 4, 3, 2, 1};

// The window starts in shared memory, or in global memory if it would pass the end of the block's part.
extern "C" __global__ void convolve(const float* in, float* out) {
    __shared__ float staged[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = in[i];
    __syncthreads();
    const float* window = threadIdx.x + taps <= blockDim.x ? &staged[threadIdx.x] : &in[i];
    float sum = 0;
    for (int tap = 0; tap < taps; ++tap)
        sum += weights[tap] * window[tap];
    out[i] = sum;
}
