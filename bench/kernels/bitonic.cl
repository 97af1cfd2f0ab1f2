#define BLOCK_SIZE 256

KERNEL bitonic(global const uint* RESTRICT in, global uint* RESTRICT out) {
    local uint keys[BLOCK_SIZE];
    INDEX thread = get_local_id(0);
    INDEX i = get_global_id(0);
    keys[thread] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int run = 2; run <= BLOCK_SIZE; run *= 2) {
        UNROLL
        for (int gap = run / 2; gap > 0; gap /= 2) {
            INDEX partner = thread ^ gap;
            if (partner > thread) {
                uint a = keys[thread];
                uint b = keys[partner];
                if ((a > b) == ((thread & run) == 0)) {
                    keys[thread] = b;
                    keys[partner] = a;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[i] = keys[thread];
}
