#define TILE 32
#define ROWS 8

KERNEL transpose(global const float* RESTRICT in, global float* RESTRICT out, int size) {
    local float staged[TILE][TILE + 1];
    INDEX x = get_local_id(0);
    INDEX y = get_local_id(1);
    INDEX left = get_group_id(0) * TILE;
    INDEX top = get_group_id(1) * TILE;
    UNROLL
    for (int j = 0; j < TILE; j += ROWS)
        staged[y + j][x] = in[(top + y + j) * size + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int j = 0; j < TILE; j += ROWS)
        out[(left + y + j) * size + top + x] = staged[x][y + j];
}
