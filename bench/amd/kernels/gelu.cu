// An activation and a wave, by the maths library and by its fast intrinsics.
extern "C" __global__ void gelu(const float* in, float* out, int count) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        float x = in[i];
        float smooth = 0.5F * x * (1 + tanhf(0.7978845608F * (x + 0.044715F * x * x * x)));
        out[i] = smooth + __fdividef(__sinf(x), 1 + __expf(-x));
    }
}
