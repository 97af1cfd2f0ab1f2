// Each thread goes down a column of the cube.
extern "C" __global__ void stencil3d(const float* in, float* out, int size) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int plane = size * size;
    if (x > 0 && y > 0 && x < size - 1 && y < size - 1) {
        for (int z = 1; z < size - 1; ++z) {
            int i = z * plane + y * size + x;
            out[i] = 0.4F * in[i] + 0.1F * (in[i - 1] + in[i + 1] + in[i - size] + in[i + size] +
                                            in[i - plane] + in[i + plane]);
        }
    }
}
