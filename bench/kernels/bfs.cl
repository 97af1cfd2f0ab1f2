// One step of a breadth-first search. A vertex that has not been reached has the depth -1.
KERNEL bfs(global const int* RESTRICT offsets, global const int* RESTRICT neighbours,
           global const int* RESTRICT depths, global int* RESTRICT next, int depth, int vertices) {
    INDEX vertex = get_global_id(0);
    if (vertex < vertices && depths[vertex] == depth) {
        for (int edge = offsets[vertex]; edge < offsets[vertex + 1]; ++edge) {
            int neighbour = neighbours[edge];
            if (depths[neighbour] < 0)
                next[neighbour] = depth + 1;
        }
    }
}
