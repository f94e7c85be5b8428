// Elementary functions, each within 2 units in the last place when the PE rounds to nearest.

import assert;
import math_angles;
import math_bits;
import math_powers;

inline function floor(sp x) -> sp {
    sp size = min(abs(x), MATH_WHOLE);
    sp nearest = math_nearest(size);
    u32 sign = bitcast(u32, x);
    u32 rose = math_is_negative(math_flip(size, sign) - math_flip(nearest, sign));
    sp whole = math_flip(abs(x) + (nearest - size), sign);
    return whole - bitcast(sp, rose & bitcast(u32, 1.0));
}

inline function ceil(sp x) -> sp { return -floor(-x); }

// Halves go away from zero. The constant is the sp just below one half.
inline function round(sp x) -> sp { return math_flip(floor(abs(x) + 0.49999997), bitcast(u32, x)); }

// Away from zero, tanh is 1 - 2q / (1 + q) for a small q = exp(-2x), and a polynomial divides.
inline function math_far_tanh(sp size) -> sp {
    sp q = math_moderate_exp(-(size + size));
    sp far = math_step(-1.822068, q, 1.1409925);
    far = math_step(1.9807755, q, far);
    far = math_step(-1.9989264, q, far);
    far = math_step(1.9999722, q, far);
    far = math_step(-1.9999998, q, far);
    return math_step(1.0, q, far);
}

inline function math_near_tanh(sp size) -> sp {
    sp z = size * size;
    sp near = math_step(0.00265065581, z, -0.000482287956);
    near = math_step(-0.00833155867, z, near);
    near = math_step(0.0216958355, z, near);
    near = math_step(-0.053937111, z, near);
    near = math_step(0.133330643, z, near);
    near = math_step(-0.333333254, z, near);
    near = size * z * near;
    return size + near;
}

inline function tanh(sp x) -> sp {
    sp const FAR = 0.875;
    sp size = min(abs(x), 10.0);
    u32 sign = bitcast(u32, x);
    if (math_may_branch) {
        if (size < FAR) return math_flip(math_near_tanh(size), sign);
        return math_flip(math_far_tanh(size), sign);
    }
    sp far = math_far_tanh(size);
    return math_flip(math_choose(math_is_below(size, FAR), math_near_tanh(size), far), sign);
}

// 1 / (1 + e) or e / (1 + e), for e = exp(-|x|). One step corrects both a rough quotient and the
// rounding of 1 + e.
inline function sigmoid(sp x) -> sp {
    sp e = exp(-abs(x));
    sp inverse = math_step(-0.53285456, e, 0.15224357);
    inverse = math_step(0.8658916, e, inverse);
    inverse = math_step(-0.98483455, e, inverse);
    inverse = math_step(0.99970263, e, inverse);
    inverse = inverse * math_step(2.0, -inverse, 1.0 + e);
    sp top = math_choose(math_is_negative(x), e, 1.0);
    sp quotient = top * inverse;
    sp correction = math_step(top - quotient, -quotient, e) * inverse;
    return quotient + correction;
}

// From 1 up, a polynomial gives the logarithm of 1 - erf.
inline function erf(sp x) -> sp {
    sp size = min(abs(x), 4.0);
    sp t = size - 1.0;
    sp far = math_step(-0.0015061257, t, 9.6969015e-5);
    far = math_step(0.009484529, t, far);
    far = math_step(-0.041279294, t, far);
    far = math_step(-0.8431687, t, far);
    far = math_step(-2.638963, t, far);
    far = 1.0 - math_moderate_exp(math_step(-1.8496056, t, far));

    sp z = size * size;
    sp near = math_step(-0.0007997853, z, 7.806903e-5);
    near = math_step(0.005187162, z, near);
    near = math_step(-0.026853347, z, near);
    near = math_step(0.11283579, z, near);
    near = math_step(-0.37612626, z, near);
    near = math_step(size, size, math_step(0.12837917, z, near));
    return math_flip(math_choose(math_is_below(size, 1.0), near, far), bitcast(u32, x));
}

// The hp forms compute in sp, and round once more.
inline function abs_hp(hp x) -> hp { return bitcast(hp, bitcast(u16, x) & 0x7fff); }
inline function floor_hp(hp x) -> hp { return (hp)floor((sp)x); }
inline function ceil_hp(hp x) -> hp { return (hp)ceil((sp)x); }
inline function round_hp(hp x) -> hp { return (hp)round((sp)x); }
inline function sqrt_hp(hp x) -> hp { return (hp)sqrt((sp)x); }
inline function rsqrt_hp(hp x) -> hp { return (hp)rsqrt((sp)x); }
inline function exp_hp(hp x) -> hp { return (hp)exp((sp)x); }
inline function log_hp(hp x) -> hp { return (hp)log((sp)x); }
inline function sin_hp(hp x) -> hp { return (hp)sin((sp)x); }
inline function cos_hp(hp x) -> hp { return (hp)cos((sp)x); }
inline function sinpi_hp(hp x) -> hp { return (hp)sinpi((sp)x); }
inline function cospi_hp(hp x) -> hp { return (hp)cospi((sp)x); }
inline function tanh_hp(hp x) -> hp { return (hp)tanh((sp)x); }
inline function sigmoid_hp(hp x) -> hp { return (hp)sigmoid((sp)x); }
inline function erf_hp(hp x) -> hp { return (hp)erf((sp)x); }
inline function pow_hp(hp x, hp y) -> hp { return (hp)pow((sp)x, (sp)y); }
inline function atan2_hp(hp y, hp x) -> hp { return (hp)atan2((sp)y, (sp)x); }
