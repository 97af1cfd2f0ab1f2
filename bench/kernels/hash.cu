extern "C" __global__ void hash(const unsigned* keys, unsigned* hashes, int rounds, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        unsigned h = keys[i];
        for (int step = 0; step < rounds; ++step) {
            h = (h ^ (h >> 16)) * 0x85ebca6bU;
            h = (h << 13 | h >> 19) + step;
        }
        hashes[i] = h;
    }
}
