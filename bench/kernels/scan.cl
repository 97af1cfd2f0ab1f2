#define BLOCK_SIZE 256

KERNEL scan(global const float* RESTRICT values, global float* RESTRICT sums) {
    local float partial[BLOCK_SIZE];
    INDEX thread = get_local_id(0);
    INDEX i = get_global_id(0);
    partial[thread] = values[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int gap = 1; gap < BLOCK_SIZE; gap *= 2) {
        float before = thread >= gap ? partial[thread - gap] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        partial[thread] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sums[i] = partial[thread];
}
