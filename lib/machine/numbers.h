// The arithmetic that the instruction table is written in. Floats round in the host's current
// mode, which the simulator sets to the PE's. The helpers have no branches that a compiler cannot
// turn into selects, so loops over them vectorise.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __F16C__
#include <immintrin.h>
#endif

static inline uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

enum { FLOAT_EXPONENT = 0x7f800000, FLOAT_QUIET = 0x00400000, SHORT_FRACTION_GAP = 13 };
#define FLOAT_SIGN 0x80000000U

// Rounds away the low 13 bits of a float that is not NaN. Its fraction is put between 1 and 2,
// where adding 2^13 makes the host round it in the current mode, and the change is carried back.
static inline uint32_t round_short(uint32_t bits) {
    float scaled = bits_float((bits & ~FLOAT_EXPONENT) | float_bits(1));
    float shifter = copysignf(0x1p13F, scaled);
    return bits + (float_bits((scaled + shifter) - shifter) - float_bits(scaled));
}

static inline float half_to_float(uint16_t half) {
#ifdef __F16C__
    return _cvtsh_ss(half);
#else
    uint32_t sign = (uint32_t)(half & 0x8000) << 16;
    uint32_t rest = (uint32_t)(half & 0x7fff) << SHORT_FRACTION_GAP;
    if ((half & 0x7c00) != 0x7c00) return bits_float(sign | rest) * 0x1p112F;
    return bits_float(sign | FLOAT_EXPONENT | rest | (half & 0x3ff ? FLOAT_QUIET : 0));
#endif
}

static inline uint16_t float_to_half(float value) {
#ifdef __F16C__
    return _cvtss_sh(value, _MM_FROUND_CUR_DIRECTION);
#else
    uint32_t bits = float_bits(value), sign = bits >> 16 & 0x8000;
    if (isnan(value)) return sign | 0x7e00 | (bits >> SHORT_FRACTION_GAP & 0x3ff);
    // Next to 0.5, a float's spacing is that of the subnormal halves.
    if (fabsf(value) < 0x1p-14F) return sign | (float_bits(value + copysignf(0.5F, value)) & 0x7ff);
    // At the top of float's range, a value too large for a half overflows as the mode says.
    uint32_t top = round_short(float_bits(value * 0x1p112F));
    if (isinf(bits_float(top))) return sign | 0x7c00;
    return sign | (((top & ~FLOAT_SIGN) >> SHORT_FRACTION_GAP) - (224 << 10));
#endif
}

// An `ep` is stored like an `sp`; operations ignore the low fraction bits of their inputs.
static inline float ep_to_float(uint32_t bits) {
    return bits_float(bits >> SHORT_FRACTION_GAP << SHORT_FRACTION_GAP);
}

static inline uint32_t float_to_ep(float value) {
    uint32_t bits = float_bits(value);
    return value != value ? (bits | FLOAT_QUIET) >> SHORT_FRACTION_GAP << SHORT_FRACTION_GAP
                          : round_short(bits);
}

// Rounds `sum`, whose true value is `sum + error`, to odd. A later rounding to fewer bits is then
// the only one that shows.
static inline float round_to_odd(float sum, float error) {
    uint32_t bits = float_bits(sum), inexact = (error < 0) | (error > 0);
    uint32_t too_large = (bits ^ float_bits(error)) >> 31;
    return bits_float((bits - (inexact & too_large)) | inexact);
}

// a + b * c, ready to be rounded once to a half. The product of two halves is an exact float. The
// sum's error can show only if it is a half, or midway between two; then it moves one float that
// way, which takes fewer steps than round_to_odd. As a rare branch, it stays off the path of a
// running sum.
static inline float half_multiply_add(float a, float b, float c) {
    float product = b * c, sum = a + product, part = sum - a;
    float error = (a - (sum - part)) + (product - part);
    uint32_t bits = float_bits(sum), low = (1 << (SHORT_FRACTION_GAP - 1)) - 1;
    if (__builtin_expect((fabsf(error) > 0) & !(bits & low), 0))
        return bits_float(bits + ((int32_t)(bits ^ float_bits(error)) >> 31 | 1));
    return sum;
}

// A choice that the compiler cannot turn back into a branch.
static inline float float_if(int condition, float value, float otherwise) {
    uint32_t mask = -(uint32_t)condition;
    return bits_float((float_bits(value) & mask) | (float_bits(otherwise) & ~mask));
}

// The product of two `ep` is an exact float unless it is this small. Then it is exact if both are
// first multiplied by TINY_SCALE.
static inline int is_tiny(float product) { return fabsf(product) <= 0x1p-126F; }
#define TINY_SCALE 0x1p24F

// These are ready to be rounded once to an `ep`. Next to 2^-113, a float's spacing is that of the
// tiny ones.
static inline float ep_multiply(float a, float b) {
    float product = a * b, shifter = copysignf(0x1p-113F, product);
    return float_if(is_tiny(product), copysignf(fmaf(a, b, shifter) - shifter, product), product);
}

// Taking the sum from the larger of its terms is exact, and adding the other then gives its error.
static inline float ep_multiply_add(float a, float b, float c) {
    float sum = fmaf(b, c, a), scale = float_if(is_tiny(b * c), TINY_SCALE, 1);
    int a_first = is_tiny(b * c) | (fabsf(a) >= fabsf(b * c));
    float rest = (float_if(a_first, a, 0) - sum) * (scale * scale);
    return round_to_odd(sum, fmaf(b * scale, c * scale, rest) + float_if(a_first, 0, a));
}

// Without an instruction for it, the compiler's rintf would round negative numbers the wrong way up
// or down. From 2^23 on, every float is whole.
static inline float round_whole(float value) {
#ifdef __SSE4_1__
    return rintf(value);
#else
    float shifter = copysignf(float_if(fabsf(value) < 0x1p23F, 0x1p23F, 0), value);
    return (value + shifter) - shifter;
#endif
}

// Rounds to a whole number and saturates. NaN gives 0.
static inline float whole_between(float value, float least, float most) {
    float whole = round_whole(value);
    whole = float_if(whole < least, least, whole);
    return float_if(value == value, float_if(whole > most, most, whole), 0);
}

// The largest of these integers is not a float, so the low bits that it lacks are added.
static inline int32_t float_to_s32(float value) {
    return (int32_t)whole_between(value, -0x1p31F, 0x1.fffffep30F) | (-(value >= 0x1p31F) & 0xff);
}

static inline uint32_t float_to_u32(float value) {
    return (uint32_t)whole_between(value, 0, 0x1.fffffep31F) | (-(value >= 0x1p32F) & 0xff);
}

// value * 2^power, for a power that is clamped to the exponents of normal floats.
static inline float scale_by_power(float value, int32_t power) {
    power = power < -126 ? -126 : power;
    return value * bits_float((uint32_t)((power > 127 ? 127 : power) + 127) << 23);
}

static inline int32_t shift_count(int32_t count, int32_t most) {
    return count < most ? count : most;
}

// The divisor is never zero here. A double holds each quotient closely enough to floor it.
static inline int32_t floor_divide16(int32_t a, int32_t b) {
    int32_t quotient = (int32_t)((double)a / b);
    return quotient - (quotient * b != a && (a ^ b) < 0);
}

static inline int64_t floor_divide32(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a ^ b) < 0);
}
