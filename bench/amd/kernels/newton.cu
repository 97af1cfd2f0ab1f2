// Cube roots in double precision.
extern "C" __global__ void newton(const float* in, float* roots, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double target = fabs(in[i]) + 1;
    double root = sqrt(target);
    for (int step = 0; step < steps; ++step)
        root -= (root * root * root - target) / (3 * root * root);
    roots[i] = root;
}
