constexpr int blockSize = 256;

extern "C" __global__ void bitonic(const unsigned* in, unsigned* out) {
    __shared__ unsigned keys[blockSize];
    int thread = threadIdx.x;
    int i = blockIdx.x * blockSize + thread;
    keys[thread] = in[i];
    __syncthreads();
    for (int run = 2; run <= blockSize; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            int partner = thread ^ gap;
            if (partner > thread) {
                unsigned a = keys[thread];
                unsigned b = keys[partner];
                if ((a > b) == ((thread & run) == 0)) {
                    keys[thread] = b;
                    keys[partner] = a;
                }
            }
            __syncthreads();
        }
    }
    out[i] = keys[thread];
}
