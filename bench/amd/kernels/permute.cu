// Swaps the first and last of three axes, by divisions.
extern "C" __global__ void permute(const float* in, float* out, int width, int height, int depth) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < width * height * depth) {
        int x = i % width;
        int y = i / width % height;
        int z = i / width / height;
        out[(x * height + y) * depth + z] = in[i];
    }
}
