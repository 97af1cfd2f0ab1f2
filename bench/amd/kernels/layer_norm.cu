__device__ inline float sumOfWarp(float value) {
    for (int gap = 16; gap > 0; gap /= 2)
        value += __shfl_xor_sync(~0U, value, gap, 32);
    return value;
}

// A warp for each row, with 64-bit indices.
extern "C" __global__ void layer_norm(const float4* __restrict__ in, float4* __restrict__ out, int quads) {
    size_t row = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) / 32 * quads;
    float sum = 0;
    float squares = 0;
    for (int i = threadIdx.x % 32; i < quads; i += 32) {
        float4 v = in[row + i];
        sum += v.x + v.y + v.z + v.w;
        squares += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
    }
    float mean = sumOfWarp(sum) / (4 * quads);
    float scale = rsqrtf(sumOfWarp(squares) / (4 * quads) - mean * mean + 1e-5F);
    for (int i = threadIdx.x % 32; i < quads; i += 32) {
        float4 v = in[row + i];
        out[row + i] = make_float4((v.x - mean) * scale, (v.y - mean) * scale, (v.z - mean) * scale,
                                   (v.w - mean) * scale);
    }
}
