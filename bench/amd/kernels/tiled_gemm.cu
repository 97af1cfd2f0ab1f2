constexpr int tile = 64;
constexpr int depth = 16;
constexpr int own = 4; // each thread keeps this many rows and columns in registers

extern "C" __global__ void __launch_bounds__(256)
    tiled_gemm(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int size) {
    __shared__ float left[depth][tile];
    __shared__ float right[depth][tile];
    int x = threadIdx.x % 16 * own;
    int y = threadIdx.x / 16 * own;
    float sums[own][own] = {};
    for (int start = 0; start < size; start += depth) {
        for (int i = threadIdx.x; i < depth * tile; i += 256) {
            left[i % depth][i / depth] = a[(blockIdx.y * tile + i / depth) * size + start + i % depth];
            right[i / tile][i % tile] = b[(start + i / tile) * size + blockIdx.x * tile + i % tile];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < depth; ++k)
            for (int i = 0; i < own; ++i)
                for (int j = 0; j < own; ++j)
                    sums[i][j] += left[k][y + i] * right[k][x + j];
        __syncthreads();
    }
    for (int i = 0; i < own; ++i)
        for (int j = 0; j < own; ++j)
            c[(blockIdx.y * tile + y + i) * size + blockIdx.x * tile + x + j] = sums[i][j];
}
