constexpr int tile = 32;
constexpr int rows = 8;

extern "C" __global__ void transpose(const float* in, float* out, int size) {
    __shared__ float staged[tile][tile + 1];
    int x = threadIdx.x;
    int y = threadIdx.y;
    int left = blockIdx.x * tile;
    int top = blockIdx.y * tile;
    for (int j = 0; j < tile; j += rows)
        staged[y + j][x] = in[(top + y + j) * size + left + x];
    __syncthreads();
    for (int j = 0; j < tile; j += rows)
        out[(left + y + j) * size + top + x] = staged[x][y + j];
}
