// What the functions of `math` are made of. A vector instruction cannot branch or compare, so they
// compute every case and choose by masks. `d <+- a * b` rounds once, and the accuracy depends on that.

u32 const MATH_SIGN = 0x80000000, MATH_INFINITY = 0x7f800000, MATH_NAN = 0x7fc00000;
sp const MATH_LARGEST = 3.4028235e38;
sp const MATH_WHOLE = 8388608.0; // 2^23: from here up, every sp is a whole number

// Adding this to a small value rounds it to a whole number, which is then the sum's low word.
sp const MATH_ROUNDER = 12582912.0;

// Scalar code can branch round the cases that it does not need. What this guards is such a shortcut,
// and gives the same bits as the code after it. The compiler leaves it out of a loop that is a vector.
u1 math_may_branch = 1;

// a + b * c, rounded once: a step of a polynomial.
inline function math_step(sp a, sp b, sp c) -> sp {
    a <+- b * c;
    return a;
}

inline function math_high_word(sp x) -> xp { return (xp)(bitcast(u32, x) >> 16); }
inline function math_from_high_word(xp word) -> sp { return bitcast(sp, (u32)(u16)word << 16); }

// 2 to the power n, for n from -126 to 127.
inline function math_power_of_two(xp n) -> sp { return math_from_high_word((n + 127) << 7); }

inline function abs(sp x) -> sp { return bitcast(sp, bitcast(u32, x) & 0x7fffffff); }

// x, negated if `sign` has its top bit set.
inline function math_flip(sp x, u32 sign) -> sp {
    return bitcast(sp, bitcast(u32, x) ^ (sign & MATH_SIGN));
}

inline function math_clamp(sp x, sp least, sp most) -> sp { return min(max(x, least), most); }

// A mask is all ones for true, and zero for false. This one tells the top bit.
inline function math_mask(u32 bits) -> u32 {
    u16 half = (u16)((xp)(bits >> 16) x>> 15);
    return (u32)half | (u32)half << 16;
}

inline function math_is_negative(sp x) -> u32 { return math_mask(bitcast(u32, x)); }

// For values without a sign. A NaN is above all others.
inline function math_is_below(sp a, sp b) -> u32 {
    return math_mask(bitcast(u32, a) - bitcast(u32, b));
}

inline function math_is_zero(sp size) -> u32 { return math_mask(bitcast(u32, size) - 1); }

inline function math_choose(u32 mask, sp yes, sp no) -> sp {
    return bitcast(sp, bitcast(u32, no) ^ ((bitcast(u32, yes) ^ bitcast(u32, no)) & mask));
}

inline function math_nan_if(u32 mask, sp x) -> sp { return bitcast(sp, bitcast(u32, x) | mask); }

// Adding zero takes the sign from -0.
inline function math_nan_if_negative(sp x, sp result) -> sp {
    return math_nan_if(math_is_negative(x + 0.0), result);
}

// The whole number nearest to a size of at most MATH_WHOLE.
inline function math_nearest(sp size) -> sp { return (size + MATH_WHOLE) - MATH_WHOLE; }
