KERNEL spmv(global const int* RESTRICT offsets, global const int* RESTRICT columns,
            global const float* RESTRICT values, global const float* RESTRICT x, global float* RESTRICT y,
            int rows) {
    INDEX row = get_global_id(0);
    if (row < rows) {
        float sum = 0;
        for (int i = offsets[row]; i < offsets[row + 1]; ++i)
            sum += values[i] * x[columns[i]];
        y[row] = sum;
    }
}
