#define BLOCK_SIZE 128

// A group for each row.
KERNEL softmax(global const float* RESTRICT in, global float* RESTRICT out, int columns) {
    local float partial[BLOCK_SIZE];
    INDEX thread = get_local_id(0);
    INDEX row = get_group_id(0) * columns;

    float largest = -INFINITY;
    for (INDEX i = thread; i < columns; i += BLOCK_SIZE)
        largest = fmax(largest, in[row + i]);
    partial[thread] = largest;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int gap = BLOCK_SIZE / 2; gap > 0; gap /= 2) {
        if (thread < gap)
            partial[thread] = fmax(partial[thread], partial[thread + gap]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    largest = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (INDEX i = thread; i < columns; i += BLOCK_SIZE) {
        out[row + i] = NATIVE(exp)(in[row + i] - largest);
        sum += out[row + i];
    }
    partial[thread] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int gap = BLOCK_SIZE / 2; gap > 0; gap /= 2) {
        if (thread < gap)
            partial[thread] += partial[thread + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    float scale = 1 / partial[0];
    for (INDEX i = thread; i < columns; i += BLOCK_SIZE)
        out[row + i] *= scale;
}
