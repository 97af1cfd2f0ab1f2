// Each item goes down a column of the cube.
KERNEL stencil3d(global const float* RESTRICT in, global float* RESTRICT out, int size) {
    INDEX x = get_global_id(0);
    INDEX y = get_global_id(1);
    int plane = size * size;
    if (x > 0 && y > 0 && x < size - 1 && y < size - 1) {
        for (int z = 1; z < size - 1; ++z) {
            INDEX i = z * plane + y * size + x;
            out[i] = 0.4F * in[i] + 0.1F * (in[i - 1] + in[i + 1] + in[i - size] + in[i + size] +
                                            in[i - plane] + in[i + plane]);
        }
    }
}
