// The normal distribution, by Abramowitz and Stegun's formula 26.2.17.
__device__ inline float normal(float x) {
    float t = 1 / (1 + 0.2316419F * fabsf(x));
    float series =
        t * (0.31938153F + t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F))));
    float tail = 0.39894228F * expf(-0.5F * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

extern "C" __global__ void black_scholes(const float* prices, const float* strikes, const float* years,
                                         float* calls, float rate, float volatility, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        float spread = volatility * sqrtf(years[i]);
        float d =
            (logf(prices[i] / strikes[i]) + (rate + 0.5F * volatility * volatility) * years[i]) / spread;
        calls[i] = prices[i] * normal(d) - strikes[i] * expf(-rate * years[i]) * normal(d - spread);
    }
}
