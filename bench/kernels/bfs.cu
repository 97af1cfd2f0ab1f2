// One step of a breadth-first search. A vertex that has not been reached has the depth -1.
extern "C" __global__ void bfs(const int* offsets, const int* neighbours, const int* depths, int* next,
                               int depth, int vertices) {
    int vertex = blockIdx.x * blockDim.x + threadIdx.x;
    if (vertex < vertices && depths[vertex] == depth) {
        for (int edge = offsets[vertex]; edge < offsets[vertex + 1]; ++edge) {
            int neighbour = neighbours[edge];
            if (depths[neighbour] < 0)
                next[neighbour] = depth + 1;
        }
    }
}
