// Each warp scans a row, and passes over rows that are not marked.
extern "C" __global__ void warp_scan(const int* marks, const int* values, int* sums, int rows, int columns) {
    int lane = threadIdx.x % 32;
    int warps = gridDim.x * blockDim.x / 32;
    for (int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32; row < rows; row += warps) {
        if (!marks[row])
            continue;
        int carry = 0;
        for (int start = 0; start < columns; start += 32) {
            int sum = values[row * columns + start + lane];
            for (int gap = 1; gap < 32; gap *= 2) {
                int before = __shfl_up_sync(~0U, sum, gap, 32);
                if (lane >= gap)
                    sum += before;
            }
            sums[row * columns + start + lane] = carry + sum;
            carry += __shfl_sync(~0U, sum, 31, 32);
        }
    }
}
