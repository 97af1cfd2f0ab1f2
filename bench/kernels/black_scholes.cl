// The normal distribution, by Abramowitz and Stegun's formula 26.2.17.
float normal(float x) {
    float t = 1 / (1 + 0.2316419F * fabs(x));
    float series =
        t * (0.31938153F + t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F))));
    float tail = 0.39894228F * NATIVE(exp)(-0.5F * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

KERNEL black_scholes(global const float* RESTRICT prices, global const float* RESTRICT strikes,
                     global const float* RESTRICT years, global float* RESTRICT calls, float rate,
                     float volatility, int count) {
    INDEX i = get_global_id(0);
    if (i < count) {
        float spread = volatility * NATIVE(sqrt)(years[i]);
        float d = (NATIVE(log)(prices[i] / strikes[i]) + (rate + 0.5F * volatility * volatility) * years[i]) /
                  spread;
        calls[i] = prices[i] * normal(d) - strikes[i] * NATIVE(exp)(-rate * years[i]) * normal(d - spread);
    }
}
