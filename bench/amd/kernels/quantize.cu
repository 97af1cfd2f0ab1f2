// Rounds floats to bytes, four to a word, and counts by bucket those that did not fit.
extern "C" __global__ void quantize(const float4* in, int* clipped, char4* out, float scale) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 v = in[i];
    auto byte = [&](float value) {
        return static_cast<char>(max(-127, min(127, __float2int_rn(value * scale))));
    };
    out[i] = make_char4(byte(v.x), byte(v.y), byte(v.z), byte(v.w));
    if (fmaxf(fmaxf(fabsf(v.x), fabsf(v.y)), fmaxf(fabsf(v.z), fabsf(v.w))) * scale > 127)
        atomicAdd(&clipped[static_cast<int>(fabsf(v.x) * 7)], 1);
}
