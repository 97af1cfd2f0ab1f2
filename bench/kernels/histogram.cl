#define BINS 256 // and as many items in a group

KERNEL histogram(global const uint* RESTRICT values, global uint* RESTRICT totals, int count) {
    local uint own[BINS];
    INDEX thread = get_local_id(0);
    own[thread] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (INDEX i = get_global_id(0); i < count; i += get_global_size(0))
        atomic_add(&own[values[i] % BINS], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&totals[thread], own[thread]);
}
