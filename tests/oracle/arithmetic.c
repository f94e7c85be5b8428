#include "tests/oracle/arithmetic.h"

#include <mpfr.h>

typedef struct Format {
    int exponent_bits, fraction_bits;
    int padding; // unused bits below the fraction
} Format;

static Format format_of(ScalarType type) {
    return type == SCALAR_HP   ? (Format){5, 10, 0}
           : type == SCALAR_EP ? (Format){8, 10, 13}
                               : (Format){8, 23, 0};
}

static uint64_t ones(int count) { return ((uint64_t)1 << count) - 1; }

static int width_of(ScalarType type) {
    return type == SCALAR_U1 ? 1 : 16 * scalar_info[type].words;
}

bool is_nan(ScalarType type, uint64_t bits) {
    Format format = format_of(type);
    uint64_t infinity = ones(format.exponent_bits) << (format.fraction_bits + format.padding);
    return (bits & ones(width_of(type) - 1)) > infinity;
}

// Integers

static int64_t as_signed(uint64_t bits, int width) {
    return bits >> (width - 1) ? (int64_t)bits - ((int64_t)1 << width) : (int64_t)bits;
}

int64_t integer_of(ScalarType type, uint64_t bits) {
    return scalar_info[type].is_signed ? as_signed(bits, width_of(type)) : (int64_t)bits;
}

static int64_t floored(int64_t a, int64_t b) {
    int64_t quotient = a / b;
    return quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

static bool compare(Operator op, bool less, bool equal, bool greater) {
    switch (op) {
    case OPERATOR_EQUAL: return equal;
    case OPERATOR_NOT_EQUAL: return !equal;
    case OPERATOR_LESS: return less;
    case OPERATOR_LESS_EQUAL: return less || equal;
    case OPERATOR_GREATER: return greater;
    default: return greater || equal;
    }
}

static uint64_t integer_operator(Operator op, ScalarType type, uint64_t first, uint64_t second) {
    int width = width_of(type), count = (int)MIN(second, (uint64_t)width);
    int64_t a = integer_of(type, first), b = integer_of(type, second & ones(width));
    switch (op) {
    case OPERATOR_NEGATE: return -a;
    case OPERATOR_NOT: return ~a;
    case OPERATOR_CONVERT: return a;
    case OPERATOR_ADD: return a + b;
    case OPERATOR_SUBTRACT: return a - b;
    case OPERATOR_MULTIPLY: return first * second;
    case OPERATOR_DIVIDE: return floored(a, b);
    case OPERATOR_REMAINDER: return a - b * floored(a, b);
    case OPERATOR_MIN: return MIN(a, b);
    case OPERATOR_MAX: return MAX(a, b);
    case OPERATOR_AND: return a & b;
    case OPERATOR_OR: return a | b;
    case OPERATOR_XOR: return a ^ b;
    case OPERATOR_SHIFT_LEFT: return first << count;
    case OPERATOR_SHIFT_RIGHT: return first >> count;
    case OPERATOR_SHIFT_ARITHMETIC: return floored(as_signed(first, width), (int64_t)1 << count);
    case OPERATOR_EQUAL:
    case OPERATOR_NOT_EQUAL:
    case OPERATOR_LESS:
    case OPERATOR_LESS_EQUAL:
    case OPERATOR_GREATER:
    case OPERATOR_GREATER_EQUAL: return compare(op, (a < b), a == b, (a > b));
    case OPERATOR_BITCAST:
    case OPERATOR_MULTIPLY_ADD:
    case OPERATOR_SELECT: break;
    }
    g_assert_not_reached();
}

// Floats

static void decode(mpfr_t value, ScalarType type, uint64_t bits) {
    if (!scalar_info[type].is_float) {
        mpfr_set_si(value, integer_of(type, bits), MPFR_RNDN);
        return;
    }
    Format format = format_of(type);
    bits >>= format.padding;
    long exponent = (long)(bits >> format.fraction_bits & ones(format.exponent_bits));
    long fraction = (long)(bits & ones(format.fraction_bits));
    long bias = (long)ones(format.exponent_bits - 1);
    if (exponent <= 2 * bias)
        mpfr_set_si_2exp(value, fraction + (exponent ? 1L << format.fraction_bits : 0),
                         MAX(exponent, 1) - bias - format.fraction_bits, MPFR_RNDN);
    else if (fraction)
        mpfr_set_nan(value);
    else
        mpfr_set_inf(value, 1);
    if (bits >> (format.exponent_bits + format.fraction_bits)) mpfr_neg(value, value, MPFR_RNDN);
}

// Brings a result, which has the format's precision already, into its range of exponents.
static void narrow(mpfr_t value, Format format, int inexact, mpfr_rnd_t mode) {
    mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
    long bias = (long)ones(format.exponent_bits - 1);
    mpfr_set_emin(2 - bias - format.fraction_bits);
    mpfr_set_emax(bias + 1);
    mpfr_subnormalize(value, mpfr_check_range(value, inexact, mode), mode);
    mpfr_set_emin(least);
    mpfr_set_emax(most);
}

static Datum encode(mpfr_t value, Format format) {
    uint64_t magnitude =
        mpfr_number_p(value) ? 0 : ones(format.exponent_bits) << format.fraction_bits;
    if (mpfr_nan_p(value))
        return (Datum){(magnitude | 1 << (format.fraction_bits - 1)) << format.padding,
                       CERTAINTY_SOME_NAN};
    uint64_t sign = mpfr_signbit(value) != 0;
    if (mpfr_regular_p(value)) {
        long bias = (long)ones(format.exponent_bits - 1);
        long exponent = MAX(mpfr_get_exp(value) - 1, 1 - bias);
        mpfr_mul_2si(value, value, format.fraction_bits - exponent, MPFR_RNDN);
        // The leading bit, which a subnormal lacks, adds the last 1 to the exponent.
        magnitude =
            ((exponent + bias - 1) << format.fraction_bits) + labs(mpfr_get_si(value, MPFR_RNDN));
    }
    return (Datum){(sign << (format.exponent_bits + format.fraction_bits) | magnitude)
                       << format.padding,
                   CERTAINTY_EXACT};
}

static int round_operator(mpfr_t result, Operator op, mpfr_t a, mpfr_t b, mpfr_t c,
                          mpfr_rnd_t mode) {
    switch (op) {
    case OPERATOR_NEGATE: return mpfr_neg(result, a, mode);
    case OPERATOR_ADD: return mpfr_add(result, a, b, mode);
    case OPERATOR_SUBTRACT: return mpfr_sub(result, a, b, mode);
    case OPERATOR_MULTIPLY: return mpfr_mul(result, a, b, mode);
    case OPERATOR_DIVIDE: return mpfr_div(result, a, b, mode);
    case OPERATOR_MIN: return mpfr_set(result, mpfr_less_p(b, a) ? b : a, mode);
    case OPERATOR_MAX: return mpfr_set(result, mpfr_greater_p(b, a) ? b : a, mode);
    case OPERATOR_MULTIPLY_ADD: return mpfr_fma(result, b, c, a, mode);
    case OPERATOR_CONVERT: return mpfr_set(result, a, mode);
    default: g_error("the evaluator has no '%s' of floats", operator_spelling(op));
    }
}

static uint64_t saturated(mpfr_t value, ScalarType type, mpfr_rnd_t mode) {
    int64_t most = (int64_t)ones(width_of(type) - scalar_info[type].is_signed);
    int64_t least = scalar_info[type].is_signed ? -most - 1 : 0;
    int64_t whole = mpfr_nan_p(value) ? 0 : mpfr_get_si(value, mode);
    return CLAMP(whole, least, most) & ones(width_of(type));
}

static Datum float_operator(const Expr *expr, const Datum operands[3], int rounding) {
    static const mpfr_rnd_t modes[] = {MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ};
    Operator op = expr->operation.op;
    ScalarType from = expr->operation.operands[0]->type;
    MPFR_DECL_INIT(a, 64);
    MPFR_DECL_INIT(b, 64);
    MPFR_DECL_INIT(c, 64);
    decode(a, from, operands[0].bits);
    decode(b, from, operands[1].bits);
    decode(c, from, operands[2].bits);
    if (operator_compares(op))
        return (Datum){compare(op, mpfr_less_p(a, b), mpfr_equal_p(a, b), mpfr_greater_p(a, b)),
                       CERTAINTY_EXACT};
    if (!scalar_info[expr->type].is_float)
        return (Datum){saturated(a, expr->type, modes[rounding]), CERTAINTY_EXACT};
    Format format = format_of(expr->type);
    mpfr_t result;
    mp_limb_t limb = 0;
    (mpfr_custom_init_set)(result, MPFR_ZERO_KIND, 0, format.fraction_bits + 1, &limb);
    narrow(result, format, round_operator(result, op, a, b, c, modes[rounding]), modes[rounding]);
    return encode(result, format);
}

Datum apply_operator(const Expr *expr, const Datum operands[3], int rounding) {
    Operator op = expr->operation.op;
    ScalarType from = expr->operation.operands[0]->type;
    for (int i = 0; i < operator_arity(op); i++)
        if (operands[i].certainty >= CERTAINTY_NONE) return (Datum){0, CERTAINTY_NONE};
    if (op == OPERATOR_BITCAST)
        return (Datum){operands[0].bits, operands[0].certainty ? CERTAINTY_NONE : CERTAINTY_EXACT};
    if (scalar_info[from].is_float || scalar_info[expr->type].is_float)
        return float_operator(expr, operands, rounding);
    return (Datum){integer_operator(op, from, operands[0].bits, operands[1].bits) &
                       ones(width_of(expr->type)),
                   CERTAINTY_EXACT};
}
