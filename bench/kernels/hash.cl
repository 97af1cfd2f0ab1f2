KERNEL hash(global const uint* RESTRICT keys, global uint* RESTRICT hashes, int rounds, int count) {
    INDEX i = get_global_id(0);
    if (i < count) {
        uint h = keys[i];
        for (int step = 0; step < rounds; ++step) {
            h = (h ^ (h >> 16)) * 0x85ebca6bU;
            h = (h << 13 | h >> 19) + step;
        }
        hashes[i] = h;
    }
}
