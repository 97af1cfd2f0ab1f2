constexpr int blockSize = 128;

// A block for each row.
extern "C" __global__ void softmax(const float* in, float* out, int columns) {
    __shared__ float partial[blockSize];
    int thread = threadIdx.x;
    int row = blockIdx.x * columns;

    float largest = -INFINITY;
    for (int i = thread; i < columns; i += blockSize)
        largest = fmaxf(largest, in[row + i]);
    partial[thread] = largest;
    __syncthreads();
    for (int gap = blockSize / 2; gap > 0; gap /= 2) {
        if (thread < gap)
            partial[thread] = fmaxf(partial[thread], partial[thread + gap]);
        __syncthreads();
    }
    largest = partial[0];
    __syncthreads();

    float sum = 0;
    for (int i = thread; i < columns; i += blockSize) {
        out[row + i] = expf(in[row + i] - largest);
        sum += out[row + i];
    }
    partial[thread] = sum;
    __syncthreads();
    for (int gap = blockSize / 2; gap > 0; gap /= 2) {
        if (thread < gap)
            partial[thread] += partial[thread + gap];
        __syncthreads();
    }

    float scale = 1 / partial[0];
    for (int i = thread; i < columns; i += blockSize)
        out[row + i] *= scale;
}
