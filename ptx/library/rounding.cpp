// Directed rounding and small float formats, in software that runs in round-to-nearest.
//
// Results narrower than f64 are first computed as an f64 that is exact or rounded to odd. Its last bit then
// tells that something was lost, so that a second rounding gives what a single one would have.
#include "ptx/library/rounding.h"

#include "ptx/library/device.h"

using heddle::ptx::Rounding;

namespace {

constexpr u64 signBit = 1ULL << 63;
constexpr u64 hiddenBit = 1ULL << 52;
constexpr u64 infinity = 0x7ffULL << 52;

bool awayFromZero(Rounding mode, bool negative) {
    return mode == (negative ? Rounding::Down : Rounding::Up);
}

bool overflowsToInfinity(Rounding mode, bool negative) {
    return mode == Rounding::NearestEven || mode == Rounding::NearestAway || awayFromZero(mode, negative);
}

/// `value >> shift`, rounded. The shift is at least 1, and the value's top bit is clear.
template <class T>
T shiftRounding(T value, u32 shift, Rounding mode, bool negative) {
    T half = T{1} << (shift - 1);
    T bias = awayFromZero(mode, negative) ? half + (half - 1) : 0;
    if (mode == Rounding::NearestEven)
        bias = half - 1 + ((value >> shift) & 1);
    if (mode == Rounding::NearestAway)
        bias = half;
    return (value + bias) >> shift;
}

/// A finite number other than zero: significand * 2^exponent, with the significand's top bit at bit 52.
struct Unpacked {
    u64 significand;
    int exponent;

    explicit Unpacked(double value) {
        int biased = static_cast<int>(bitsOf(value) >> 52) & 0x7ff;
        u64 bits = (bitsOf(value) & (hiddenBit - 1)) | (biased != 0 ? hiddenBit : 0);
        int shift = __builtin_clzll(bits) - 11;
        significand = bits << shift;
        exponent = larger(biased, 1) - 1075 - shift;
    }
};

u128 shiftSticky(u128 value, int shift) {
    shift = smaller(shift, 127);
    return (value >> shift) | ((value & ((u128{1} << shift) - 1)) != 0);
}

/// significand * 2^exponent as an f64. The significand is not zero, and its top bit is clear.
double pack(bool negative, u128 significand, int exponent, Rounding mode) {
    auto high = static_cast<u64>(significand >> 64);
    int zeros = high != 0 ? __builtin_clzll(high) : 64 + __builtin_clzll(static_cast<u64>(significand));
    int biased = exponent + 127 - zeros + 1023;
    // Leaves ten bits below the result's last.
    auto bits = static_cast<u64>(shiftSticky(significand << (zeros - 1), 64 + larger(1 - biased, 0)));
    u64 magnitude = (static_cast<u64>(smaller(larger(biased, 1), 2047) - 1) << 52) +
                    shiftRounding(bits, 10, mode, negative);
    magnitude = smaller(magnitude, overflowsToInfinity(mode, negative) ? infinity : infinity - 1);
    return doubleOf(magnitude | (negative ? signBit : 0));
}

/// `nearest` * 2^exponent, where `error` has the sign of what the positive `nearest` falls short by.
double correct(bool negative, double nearest, double error, int exponent, Rounding mode) {
    Unpacked value(nearest);
    u64 nudged = (value.significand << 8) + (error > 0) - (error < 0);
    return pack(negative, nudged, value.exponent - 8 + exponent, mode);
}

bool isOrdinary(double value) {
    return (bitsOf(value) & ~signBit) - 1 < infinity - 1;
}

/// For sums that are exact anyway. Only the sign of a zero depends on the mode.
double exactFma(double a, double b, double c, Rounding mode) {
    return mode == Rounding::Down ? doubleOf(bitsOf(__builtin_fma(-a, b, -c)) ^ signBit)
                                  : __builtin_fma(a, b, c);
}

/// The bits of a + b rounded to odd, given their `sum` rounded to nearest.
template <class Real>
auto sumToOdd(Real a, Real b, Real sum) {
    Real taken = sum - a;
    Real error = (a - (sum - taken)) + (b - taken); // Knuth's two-sum
    bool inexact = __builtin_islessgreater(error, Real{0});
    bool overshot = (bitsOf(sum) ^ bitsOf(error)) >> (8 * sizeof(Real) - 1);
    return inexact ? (bitsOf(sum) - overshot) | 1 : bitsOf(sum);
}

/// `.sat`: NaN becomes zero.
template <class Real>
Real saturate(Real value) {
    return value > 0 ? smaller<Real>(value, 1) : 0;
}

} // namespace

extern "C" {

/// The bits of `value` in a format with fewer bits. Its greatest finite number has the bits `largest`.
u32 heddle_narrow(double value, u32 exponentBits, u32 fractionBits, u32 largest, bool saturate,
                  Rounding mode) {
    bool negative = bitsOf(value) >> 63;
    u64 magnitude = bitsOf(value) & ~signBit;
    int source = static_cast<int>(magnitude >> 52);
    u64 significand = (magnitude & (hiddenBit - 1)) | (source != 0 ? hiddenBit : 0);
    int biased = source - 1023 + (1 << (exponentBits - 1)) - 1;

    u32 shift = smaller(52 - fractionBits + larger(1 - biased, 0), 62U);
    u64 bits = (static_cast<u64>(larger(biased, 1) - 1) << fractionBits) +
               shiftRounding(significand, shift, mode, negative);
    bool toInfinity = !saturate && (magnitude == infinity || overflowsToInfinity(mode, negative));
    bits = smaller<u64>(bits, largest + toInfinity);
    u32 sign = 1U << (exponentBits + fractionBits);
    return magnitude > infinity ? sign - 1 : static_cast<u32>(bits) | (negative ? sign : 0);
}

/// a * b + c, rounded to odd. The product must be exact, as it is for operands that came from f32.
double heddle_fma_to_odd(double a, double b, double c, Rounding mode) {
    return doubleOf(sumToOdd(a * b, c, exactFma(a, b, c, mode)));
}

float heddle_fma_f32(float a, float b, float c, Rounding mode) {
    return floatOf(heddle_narrow(heddle_fma_to_odd(a, b, c, mode), 8, 23, 0x7f7fffff, false, mode));
}

/// a * b + c for operands that came from f16, as an f32 that rounds to the nearest f16 of the exact result.
float heddle_fma_f16(float a, float b, float c) {
    return floatOf(sumToOdd(a * b, c, a * b + c));
}

/// `.ftz`: a subnormal becomes a zero of its sign.
float heddle_flush_f32(float value) {
    u32 magnitude = bitsOf(value) & 0x7fffffff;
    return floatOf(bitsOf(value) ^ (magnitude < 0x800000 ? magnitude : 0));
}

float heddle_saturate_f32(float value) {
    return saturate(value);
}

double heddle_saturate_f64(double value) {
    return saturate(value);
}

/// Rounded to odd at 42 bits or more.
double heddle_u64_to_odd(u64 value) {
    u64 sticky = ((value & 0x7ff) + 0x7ff) & 0x800;
    return static_cast<double>(value >> 53 != 0 ? (value & ~0x7ffULL) | sticky : value);
}

float heddle_from_f16(u16 half) {
    u32 magnitude = (half & 0x7fffU) << 13;
    u32 bits = magnitude >= 0x7c00 << 13 ? magnitude | 0x7f800000 : bitsOf(floatOf(magnitude) * 0x1p112F);
    return floatOf(bits | (half & 0x8000U) << 16);
}

u16 heddle_to_f16(float value) {
    return heddle_narrow(value, 5, 10, 0x7bff, false, Rounding::NearestEven);
}

u16 heddle_to_bf16(float value) {
    return __builtin_isnan(value) ? 0x7fff : shiftRounding(bitsOf(value), 16, Rounding::NearestEven, false);
}

// The functions below are too long to repeat for each use, so the CPU calls them lane by lane.

[[gnu::noinline]] double heddle_fma_f64(double a, double b, double c, Rounding mode) {
    if (!isOrdinary(a) || !isOrdinary(b) || !__builtin_isfinite(c))
        return exactFma(a, b, c, mode);
    Unpacked x(a);
    Unpacked y(b);
    bool negative = (bitsOf(a) ^ bitsOf(b)) >> 63;
    u128 product = u128{x.significand} * y.significand << 20;
    int exponent = x.exponent + y.exponent - 20;
    if (c == 0)
        return pack(negative, product, exponent, mode);

    Unpacked z(c);
    int common = larger(exponent, z.exponent - 73);
    u128 addend = shiftSticky(u128{z.significand} << 73, common - (z.exponent - 73));
    product = shiftSticky(product, common - exponent);
    if (negative == (c < 0))
        return pack(negative, product + addend, common, mode);
    if (product == addend)
        return mode == Rounding::Down ? -0.0 : 0.0;
    return pack(negative == (product > addend), larger(product, addend) - smaller(product, addend), common,
                mode);
}

[[gnu::noinline]] double heddle_div_f64(double a, double b, Rounding mode) {
    if (!isOrdinary(a) || !isOrdinary(b))
        return a / b;
    Unpacked x(a);
    Unpacked y(b);
    auto dividend = static_cast<double>(x.significand);
    auto divisor = static_cast<double>(y.significand);
    double quotient = dividend / divisor;
    return correct((a < 0) != (b < 0), quotient, __builtin_fma(-quotient, divisor, dividend),
                   x.exponent - y.exponent, mode);
}

[[gnu::noinline]] double heddle_sqrt_f64(double a, Rounding mode) {
    if (!isOrdinary(a) || a < 0)
        return __builtin_sqrt(a);
    Unpacked x(a);
    auto square = static_cast<double>(x.significand << (x.exponent & 1));
    double root = __builtin_sqrt(square);
    return correct(false, root, __builtin_fma(-root, root, square), x.exponent >> 1, mode);
}

} // extern "C"
