// Elementary functions of sp values, each within 2 units in the last place when the PE rounds to
// nearest. `d <+- a * b` rounds once, and the accuracy depends on that.

function math_infinity() -> sp { return bitcast(sp, 0x7f800000:u32); }
function math_nan() -> sp { return bitcast(sp, 0x7fc00000:u32); }

// 2 to the power n, for n from -126 to 127.
function math_power_of_two(xp n) -> sp { return bitcast(sp, (u32)((n + 127) << 7) << 16); }

// Adding this to a small value rounds it to a whole number, which is then the sum's low word.
sp const MATH_ROUNDER = 12582912.0;

// 1 / sqrt(x) to 17 bits, for a normal x. Halving the bits of x roughly halves its logarithm.
function math_rsqrt_estimate(sp x) -> sp {
    sp y = bitcast(sp, 0x5f375a86:u32 - (bitcast(u32, x) >> 1));
    sp factor = 1.5;
    factor <+- (x * y) * (-0.5 * y);
    y = y * factor;
    factor = 1.5;
    factor <+- (x * y) * (-0.5 * y);
    return y * factor;
}

function sqrt(sp x) -> sp {
    if (!(x > 0.0 && x <= 3.4028235e38)) {
        if (x < 0.0) return math_nan();
        return x;
    }
    sp scale = 1.0;
    if (x < 1.0e-20) {
        x = x * 18446744073709551616.0; // 2^64
        scale = 1.0 / 4294967296.0;
    }
    sp y = math_rsqrt_estimate(x);
    sp root = x * y;
    x <+- -root * root;
    root <+- x * (0.5 * y);
    return root * scale;
}

function rsqrt(sp x) -> sp {
    if (!(x > 0.0 && x <= 3.4028235e38)) {
        if (x == 0.0) return bitcast(sp, bitcast(u32, x) | 0x7f800000:u32);
        if (x > 0.0) return 0.0;
        return math_nan();
    }
    sp scale = 1.0;
    if (x < 1.0e-20) {
        x = x * 18446744073709551616.0; // 2^64
        scale = 4294967296.0;
    }
    sp y = math_rsqrt_estimate(x);
    sp error = 1.0;
    error <+- -(x * y) * y;
    y <+- error * (0.5 * y);
    return y * scale;
}

// a + b * c, rounded once: a step of a polynomial.
inline function math_step(sp a, sp b, sp c) -> sp {
    a <+- b * c;
    return a;
}

// exp(x) is 2^k * exp(r), where x = k * ln 2 + r and r is small.
function exp(sp x) -> sp {
    if (x > 89.0) return math_infinity();
    if (x < -104.0) return 0.0;
    sp rounded = math_step(MATH_ROUNDER, x, 1.44269502);
    sp k = rounded - MATH_ROUNDER;
    sp r = math_step(x, k, -0.693147182);
    r <+- k * 1.90465421e-9;
    sp p = math_step(0.0083686728, r, 0.00138209946);
    p = math_step(0.0416682623, r, p);
    p = math_step(0.166665211, r, p);
    p = math_step(0.49999994, r, p);
    p = 1.0 + math_step(r, r * r, p);
    // In two halves, as 2^k itself may be out of range.
    xp power = (xp)bitcast(u32, rounded);
    xp half = power x>> 1;
    return p * math_power_of_two(half) * math_power_of_two(power - half);
}

// log(x) is k * ln 2 + log(1 + f), where x = 2^k * (1 + f) and 1 + f is between √½ and √2.
function log(sp x) -> sp {
    if (!(x > 0.0 && x <= 3.4028235e38)) {
        if (x == 0.0) return -math_infinity();
        if (x < 0.0) return math_nan();
        return x;
    }
    sp k = 0.0;
    if (x < 1.0e-30) {
        x = x * 16777216.0;
        k = -24.0;
    }
    u32 above = bitcast(u32, x) - 0x3f3504f3:u32;
    k <+- (sp)((xp)(above >> 16) x>> 7);
    sp f = bitcast(sp, (above & 0x007fffff:u32) + 0x3f3504f3:u32) - 1.0;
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

function tanh(sp x) -> sp {
    sp z = x * x;
    if (z < 1.0e-9) return x;
    if (z < 0.765625) {
        sp p = math_step(0.00265065581, z, -0.000482287956);
        p = math_step(-0.00833155867, z, p);
        p = math_step(0.0216958355, z, p);
        p = math_step(-0.053937111, z, p);
        p = math_step(0.133330643, z, p);
        p = math_step(-0.333333254, z, p);
        return math_step(x, x * z, p);
    }
    sp size = 1.0 - 2.0 / (exp(2.0 * max(x, -x)) + 1.0);
    return x < 0.0 ? -size : size;
}

// For a finite x of 2^15 or more: gives k, modulo 4, and leaves in r the two parts of a small
// remainder, where x = k * π/2 + r[0] + r[1]. It multiplies x by 2/π exactly, in 16-bit digits,
// skipping those of 2/π that can only add whole turns.
function math_reduce_large(sp x, sp r[]) -> xp {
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
    r[0] = high * 1.57079637;
    r[1] = math_step(-r[0], high, 1.57079637) + math_step(low * 1.57079637, high, -4.37113883e-8);
    return (xp)(product[0] + past_half);
}

// sin(x + quarters * π/2), for an x that is not negative.
function math_sine(sp x, xp quarters) -> sp {
    sp r, tail;
    if (x < 32768.0) {
        sp rounded = math_step(MATH_ROUNDER, x, 0.636619747);
        sp k = rounded - MATH_ROUNDER;
        quarters <+- (xp)bitcast(u32, rounded);
        x <+- k * -1.57079637;
        // π/2 is taken off in three parts, and what each rounding loses goes into the tail.
        sp middle = k * 4.37113883e-8;
        r = x + middle;
        tail = ((x - r) + middle) + math_step(-middle, k, 4.37113883e-8);
        tail <+- k * 1.71512451e-15;
    } else {
        if (!(x <= 3.4028235e38)) return math_nan();
        sp parts[2];
        quarters <+- math_reduce_large(x, parts);
        r = parts[0];
        tail = parts[1];
    }
    sp z = r * r;
    sp p;
    if (quarters & 1) {
        p = math_step(-0.00138871302, z, 2.44120802e-5);
        p = math_step(0.0416666418, z, p);
        p = math_step(-0.5, z, p);
        p = 1.0 + math_step(-r * tail, z, p);
    } else {
        p = math_step(0.0083320979, z, -0.000195060231);
        p = math_step(-0.166666538, z, p);
        p = r + math_step(tail, r * z, p);
    }
    return quarters & 2 ? -p : p;
}

function sin(sp x) -> sp {
    u32 sign = bitcast(u32, x) & 0x80000000:u32;
    sp size = math_sine(bitcast(sp, bitcast(u32, x) ^ sign), 0);
    return bitcast(sp, bitcast(u32, size) ^ sign);
}

function cos(sp x) -> sp { return math_sine(bitcast(sp, bitcast(u32, x) & 0x7fffffff:u32), 1); }
