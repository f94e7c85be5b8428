// Roots, exponentials and logarithms, for `math`.

import math_bits;

// 32 if x is so small that it should first be multiplied by 2^64, and else 0.
inline function math_root_shift(sp x) -> xp {
    return ((math_high_word(x) & 0x7fff) - 0x2000) x>> 15 & 32;
}

// 1 / sqrt(x) to 16 bits, for a normal x. Halving the bits of x roughly halves its logarithm.
inline function math_rsqrt_estimate(sp x) -> sp {
    sp y = math_from_high_word(0x5f37 - ((math_high_word(x) & 0x7fff) >> 1));
    y = y * math_step(1.5, x * y, -0.5 * y);
    return y * math_step(1.5, x * y, -0.5 * y);
}

// Whether x is finite, and so far above zero that it needs no such shift.
inline function math_is_ordinary(sp x) -> u1 { return (u16)(math_high_word(x) - 0x2000) < 0x5f80; }

inline function math_ordinary_sqrt(sp x) -> sp {
    sp y = math_rsqrt_estimate(x);
    sp root = x * y;
    return math_step(root, math_step(x, -root, root), 0.5 * y);
}

inline function sqrt(sp x) -> sp {
    if (math_may_branch) {
        u1 is_ordinary = math_is_ordinary(x);
        if (is_ordinary) return math_ordinary_sqrt(x);
    }
    xp shift = math_root_shift(x);
    sp scaled = x * math_power_of_two(shift + shift);
    sp finite = min(scaled, MATH_LARGEST);
    sp root = math_ordinary_sqrt(finite) * math_power_of_two(-shift);
    // The last term is +0, unless x is infinite.
    return math_nan_if_negative(x, root - (finite - scaled));
}

inline function math_ordinary_rsqrt(sp x) -> sp {
    sp y = math_rsqrt_estimate(x);
    return math_step(y, math_step(1.0, -(x * y), y), 0.5 * y);
}

inline function rsqrt(sp x) -> sp {
    if (math_may_branch) {
        u1 is_ordinary = math_is_ordinary(x);
        if (is_ordinary) return math_ordinary_rsqrt(x);
    }
    xp shift = math_root_shift(x);
    sp y = math_ordinary_rsqrt(x * math_power_of_two(shift + shift));
    // Zero and infinity are each other's answer.
    sp edge = bitcast(sp, bitcast(u32, x) ^ MATH_INFINITY);
    u32 is_edge = math_is_zero(min(abs(x), abs(edge)));
    return math_nan_if_negative(x, math_choose(is_edge, edge, y * math_power_of_two(shift)));
}

// exp(x) is 2^k * exp(r), where x = k * ln 2 + r and r is small. This gives k + MATH_ROUNDER.
inline function math_doublings(sp x) -> sp { return math_step(MATH_ROUNDER, x, 1.44269502); }

// exp(r) - 1, where `tail` is a small correction to x.
inline function math_exp_rest(sp x, sp tail) -> sp {
    sp k = math_doublings(x) - MATH_ROUNDER;
    sp r = math_step(x, k, -0.693147182) + math_step(tail, k, 1.90465421e-9);
    sp p = math_step(0.008368674, r, 0.0013821136);
    p = math_step(0.041668262, r, p);
    p = math_step(0.16666521, r, p);
    p = math_step(0.49999994, r, p);
    p = r * r * p;
    return r + p;
}

// x * 2^k, in two halves, as 2^k itself may be out of range.
inline function math_scale(sp x, xp k) -> sp {
    xp half = k x>> 1;
    return x * math_power_of_two(half) * math_power_of_two(k - half);
}

inline function math_exp(sp x, sp tail) -> sp {
    x = math_clamp(x, -104.0, 89.0);
    return math_scale(1.0 + math_exp_rest(x, tail), (xp)bitcast(u32, math_doublings(x)));
}

inline function exp(sp x) -> sp { return math_exp(x, 0.0); }

// exp(x), for x from -87 to 88.
inline function math_moderate_exp(sp x) -> sp {
    return (1.0 + math_exp_rest(x, 0.0)) * math_power_of_two((xp)bitcast(u32, math_doublings(x)));
}

// A positive x is 2^k * (1 + f), where 1 + f is between √½ and √2. These three find k and f, given
// the `shift` that x needs.
u32 const MATH_ROOT_HALF = 0x3f3504f3;

inline function math_above_root_half(sp x, xp shift) -> u32 {
    return bitcast(u32, x * math_power_of_two(shift + shift)) - MATH_ROOT_HALF;
}

inline function math_exponent(sp x, xp shift) -> sp {
    return (sp)(((xp)(math_above_root_half(x, shift) >> 16) x>> 7) - shift - shift);
}

inline function math_fraction(sp x, xp shift) -> sp {
    return bitcast(sp, (math_above_root_half(x, shift) & 0x007fffff) + MATH_ROOT_HALF) - 1.0;
}

inline function math_positive_log(sp x, xp shift) -> sp {
    sp k = math_exponent(x, shift), f = math_fraction(x, shift);
    sp p = math_step(0.12764892, f, -0.0763854906);
    p = math_step(-0.131601483, f, p);
    p = math_step(0.142012626, f, p);
    p = math_step(-0.166233167, f, p);
    p = math_step(0.200012505, f, p);
    p = math_step(-0.250008225, f, p);
    p = math_step(0.333333313, f, p);
    p = math_step(-0.5, f, p);
    p = f + math_step(k * -1.90465421e-9, f * f, p);
    return math_step(p, k, 0.693147182);
}

inline function log(sp x) -> sp {
    if (math_may_branch) {
        u1 is_ordinary = math_is_ordinary(x);
        if (is_ordinary) return math_positive_log(x, 0);
    }
    // This is +0, unless x is zero or infinite.
    sp edge = bitcast(sp, math_is_zero(abs(x)) & MATH_INFINITY) + (min(x, MATH_LARGEST) - x);
    return math_nan_if_negative(x, math_positive_log(x, math_root_shift(x)) - edge);
}

// exp(y * log(x)), for a finite x above zero. The logarithm needs 32 bits, so each large term has
// a `_low` part that holds what its rounding lost. log(1 + f) is 2s + 2s³/3 + ..., for s = f / (2 + f).
inline function math_positive_power(sp x, sp y) -> sp {
    xp shift = math_root_shift(x);
    sp k = math_exponent(x, shift), f = math_fraction(x, shift);
    sp divisor = 2.0 + f;
    sp inverse = math_step(0.12813348, f, -0.05713511);
    inverse = math_step(0.49995695, f, math_step(-0.25038621, f, inverse));
    inverse <+- inverse * math_step(1.0, -inverse, divisor);
    sp s = f * inverse;
    sp s_low = math_step(math_step(f, -s, divisor), s, (divisor - 2.0) - f) * inverse;
    sp square = s * s;
    sp cube = square * s;
    sp cube_low = math_step(math_step(-cube, square, s), math_step(-square, s, s), s);
    sp third = cube * 0.6666667;
    sp p = math_step(0.28547093, square, 0.23419517);
    p = math_step(0.40000153, square, p);
    sp low = math_step(-third, cube, 0.6666667);
    low <+- cube * math_step(-1.9868216e-8, square, p);
    low <+- cube_low * 0.6666667;
    low <+- s_low * math_step(2.0, square, 2.0);

    sp series = (s + s) + third;
    low = low + (third - (series - (s + s)));
    sp octaves = k * 0.693145752; // exact, as the constant has 15 bits
    sp sum = octaves + series;
    low = math_step(low + (series - (sum - octaves)), k, 1.42860677e-6);
    sp high = sum + low;
    low = low - (high - sum);

    y = math_clamp(y, -1.0e11, 1.0e11);
    sp product = y * high;
    sp tail = math_step(math_step(-product, y, high), y, low);
    return math_exp(product, math_clamp(tail, -0.001, 0.001));
}

inline function math_has_fraction(sp size) -> u32 {
    size = min(size, MATH_WHOLE);
    return math_is_below(0.0, abs(size - math_nearest(size)));
}

inline function pow(sp x, sp y) -> sp {
    sp const INFINITY = bitcast(sp, MATH_INFINITY);
    u32 is_huge = math_is_below(MATH_LARGEST, abs(x));
    u32 is_edge = math_is_zero(abs(x)) | is_huge;
    sp edge = bitcast(sp, (is_huge ^ math_is_negative(y)) & MATH_INFINITY);
    sp size = math_choose(is_edge, edge, math_positive_power(abs(x), y));

    u32 is_fraction = math_has_fraction(abs(y));
    u32 is_odd = math_has_fraction(0.5 * abs(y)) & (is_fraction ^ 0xffffffff);
    u32 is_nan = (math_is_negative(x) & is_fraction & (is_edge ^ 0xffffffff))
                 | math_is_below(INFINITY, abs(x)) | math_is_below(INFINITY, abs(y));
    u32 is_one = math_is_zero(abs(y)) | math_is_zero(abs(x - 1.0));
    return math_choose(is_one, 1.0, math_nan_if(is_nan, math_flip(size, bitcast(u32, x) & is_odd)));
}
