// How often the commonest octal digit occurs in each key. The counts are an array with a varying index.
extern "C" __global__ void digits(const unsigned* keys, int* most, int bits) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned key = keys[i];
    int counts[8] = {};
    for (int shift = 0; shift < bits; shift += 3)
        ++counts[key >> shift & 7];
    int best = 0;
    for (int count : counts)
        best = max(best, count);
    most[i] = best;
}
