// Sines, cosines and the arc tangent, for `math`.

import math_bits;

// sin(r + tail) and cos(r + tail), for an r within π/4 of zero and a tail below its last place.
// z is the square of r.
inline function math_near_sine(sp r, sp z, sp tail) -> sp {
    sp p = math_step(0.0083320979, z, -0.000195060231);
    p = math_step(-0.166666538, z, p);
    return r + math_step(tail, r * z, p);
}

inline function math_near_cosine(sp r, sp z, sp tail) -> sp {
    sp p = math_step(-0.00138871302, z, 2.44120802e-5);
    p = math_step(0.0416666418, z, p);
    p = math_step(-0.5, z, p);
    return 1.0 - math_step(r * tail, -z, p);
}

// The sine of an angle plus quarters * π/2, from the angle's own sine and cosine.
inline function math_turn(sp sine, sp cosine, xp quarters) -> sp {
    sp chosen = math_choose(math_is_negative(math_from_high_word(quarters << 15)), cosine, sine);
    return math_flip(chosen, bitcast(u32, math_from_high_word(quarters << 14)));
}

// sin(r + tail + quarters * π/2), for those same r and tail.
inline function math_sine_of_parts(sp r, sp tail, xp quarters) -> sp {
    sp z = r * r;
    if (math_may_branch) {
        sp size = quarters & 1 ? math_near_cosine(r, z, tail) : math_near_sine(r, z, tail);
        return quarters & 2 ? -size : size;
    }
    return math_turn(math_near_sine(r, z, tail), math_near_cosine(r, z, tail), quarters);
}

// Each of the next two gives sin(x + quarters * π/2), for an x on its side of this and not negative.
sp const MATH_LARGE_ANGLE = 32768.0;

// π/2 is taken off in three parts, and what each rounding loses goes into the tail.
inline function math_moderate_sine(sp x, xp quarters) -> sp {
    sp rounded = math_step(MATH_ROUNDER, x, 0.636619747);
    sp k = rounded - MATH_ROUNDER;
    x <+- k * -1.57079637;
    sp middle = k * 4.37113883e-8;
    sp r = x + middle;
    sp tail = math_step(x - r, k, 4.37113883e-8); // the difference is exact
    return math_sine_of_parts(r, math_step(tail, k, 1.71512451e-15), quarters + (xp)bitcast(u32, rounded));
}

// This multiplies x by 2/π exactly, in 16-bit digits, and skips those of 2/π that only add whole turns.
function math_large_sine(sp x, xp quarters) -> sp {
    if (x > MATH_LARGEST) return bitcast(sp, MATH_NAN);
    u16 two_over_pi[15] = {0, 0, 0xa2f9, 0x836e, 0x4e44, 0x1529, 0xfc27, 0x57d1,
                           0xf534, 0xddc0, 0xdb62, 0x9599, 0x3c43, 0x9041, 0xfe51};
    u32 bits = bitcast(u32, x);
    xp exponent = (xp)(bits >> 23) - 134; // of the last place, plus 16
    u32 mantissa = (bits & 0x007fffff:u32) | 0x00800000:u32;
    u16 digits[3];
    digits[0] = (u16)(mantissa << (exponent & 15));
    mantissa = mantissa >> (16 - (exponent & 15));
    digits[1] = (u16)mantissa;
    digits[2] = (u16)(mantissa >> 16);

    u16 product[6] = {0}; // the whole part, then five digits of fraction
    i in [0, 3) {
        u32 carry = 0;
        j in [0, 6) {
            u16 factor = two_over_pi[(exponent >> 4) + i + 5 - j];
            carry <+- (u32)digits[i] * (u32)factor + (u32)product[5 - j];
            product[5 - j] = (u16)carry;
            carry = carry >> 16;
        }
    }

    // Past a half, the next k is nearer, and the fraction is the negative of its complement.
    u16 past_half = product[1] >> 15;
    sp weight = past_half ? -1.0 : 1.0;
    sp high = 0.0, low = 0.0;
    j in [1, 6) {
        weight = weight * (1.0 / 65536.0);
        sp term = (sp)(product[j] ^ (0 - past_half)) * weight;
        sp sum = high + term;
        low <+- term - (sum - high);
        high = sum;
    }
    sp r = high * 1.57079637;
    sp tail = math_step(-r, high, 1.57079637) + math_step(low * 1.57079637, high, -4.37113883e-8);
    return math_sine_of_parts(r, tail, quarters + (xp)(product[0] + past_half));
}

// Over an array, vectors take every angle to be moderate, and a scalar loop then puts right the rest.
function sin(sp x) -> sp {
    sp size = abs(x);
    sp sine = math_moderate_sine(size, 0);
    if (size >= MATH_LARGE_ANGLE) sine = math_large_sine(size, 0);
    return math_flip(sine, bitcast(u32, x));
}

function cos(sp x) -> sp {
    sp size = abs(x);
    sp cosine = math_moderate_sine(size, 1);
    if (size >= MATH_LARGE_ANGLE) cosine = math_large_sine(size, 1);
    return cosine;
}

// sin(π * size + quarters * π/2). Whole turns come off exactly, so no size needs a case of its own.
inline function math_sine_of_half_turns(sp size, xp quarters) -> sp {
    sp turns = min(0.5 * size, MATH_WHOLE);
    sp x = min(size, 2.0 * MATH_WHOLE) - 2.0 * math_nearest(turns);
    sp rounded = (x + x) + MATH_ROUNDER;
    sp r = x - 0.5 * (rounded - MATH_ROUNDER);
    quarters = quarters + (xp)bitcast(u32, rounded);
    sp z = r * r;
    sp p = math_step(2.5498197, z, -0.5895761);
    p = math_step(-5.1677094, z, p);
    sp sine = math_step(r * math_step(-8.742278e-8, z, p), r, 3.1415927);
    p = math_step(-1.3347362, z, 0.22875473);
    p = math_step(4.0586963, z, p);
    p = math_step(-4.934802, z, p);
    // The last term makes a zero positive, and gives NaN for an infinite size.
    return math_turn(sine, math_step(1.0, z, p), quarters) + (size - size);
}

inline function sinpi(sp x) -> sp {
    return math_flip(math_sine_of_half_turns(abs(x), 0), bitcast(u32, x));
}

inline function cospi(sp x) -> sp { return math_sine_of_half_turns(abs(x), 1); }

// least / most, without `/`, whose last bits differ between compilers. Both are scaled to bring `most`
// near 1, where negating its bits gives a rough reciprocal. An infinite `most` is scaled by 0.
inline function math_ratio(sp least, sp most) -> sp {
    sp scale = math_from_high_word(0x7f80 - max(math_high_word(most) & 0x7f80, 0x80));
    least = least * scale;
    most = max(min(most, MATH_LARGEST) * scale, 1.0e-7);
    sp inverse = math_from_high_word(0x7ef3 - math_high_word(most));
    inverse = inverse * math_step(2.0, -inverse, most);
    inverse = inverse * math_step(2.0, -inverse, most);
    sp ratio = least * inverse;
    return math_step(ratio, math_step(least, -ratio, most), inverse);
}

// Finds the angle within the first octant, and then reflects it.
inline function atan2(sp y, sp x) -> sp {
    sp const INFINITY = bitcast(sp, MATH_INFINITY);
    sp least = min(abs(x), abs(y)), most = max(abs(x), abs(y));
    // Two zeros give 0, and two infinities give 1.
    sp q = math_choose(math_is_below(MATH_LARGEST, least), 1.0, math_ratio(least, most));
    sp z = q * q;
    sp p = math_step(0.010899693, z, -0.001790404);
    p = math_step(-0.031148935, z, p);
    p = math_step(0.05792723, z, p);
    p = math_step(-0.08401582, z, p);
    p = math_step(0.10951506, z, p);
    p = math_step(-0.14264102, z, p);
    p = math_step(0.19998534, z, p);
    p = math_step(-0.333333, z, p);
    sp angle = math_step(q, q * z, p);

    u32 is_steep = math_is_below(abs(x), abs(y)), is_behind = math_is_negative(x);
    sp quarters = math_choose(is_steep, 1.0, bitcast(sp, is_behind & bitcast(u32, 2.0)));
    angle = math_step(math_flip(angle, is_steep ^ is_behind), quarters, -4.371139e-8);
    angle = math_flip(math_step(angle, quarters, 1.5707964), bitcast(u32, y));
    return math_nan_if(math_is_below(INFINITY, abs(x)) | math_is_below(INFINITY, abs(y)), angle);
}
