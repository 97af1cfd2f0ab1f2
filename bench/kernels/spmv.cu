extern "C" __global__ void spmv(const int* offsets, const int* columns, const float* values, const float* x,
                                float* y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0;
        for (int i = offsets[row]; i < offsets[row + 1]; ++i)
            sum += values[i] * x[columns[i]];
        y[row] = sum;
    }
}
