#include "compiler/tungsten/front/check/constant.h"

#include "lib/machine/numbers.h"

#include <stdio.h>

#include <mpfr.h>

// Over twice a double's precision, so rounding to this and then to a type is rounding once.
enum { WORKING_BITS = 128 };

struct Constant {
    bool is_float;
    union {
        mpz_t whole;
        mpfr_t real;
    };
};

// Exponents are MPFR's: a value lies in [2^(e-1), 2^e).
typedef struct FloatFormat {
    int precision, least_exponent, most_exponent;
} FloatFormat;

static FloatFormat float_format_of(ScalarType type) {
    switch (type) {
    case SCALAR_HP: return (FloatFormat){11, -13, 16};
    case SCALAR_EP: return (FloatFormat){11, -125, 128};
    case SCALAR_SP: return (FloatFormat){24, -125, 128};
    default: return (FloatFormat){53, -1021, 1024};
    }
}

static bool is_float_type(ScalarType type) {
    return type == UNSUFFIXED_FLOAT || scalar_info[type].is_float;
}

// Moves `value` into the arena, and clears it.
static const Constant *keep_whole(Arena *arena, mpz_t value) {
    Constant *constant = ARENA_NEW(arena, Constant, 1);
    size_t size = mpz_size(value);
    mpz_roinit_n(constant->whole,
                 arena_copy(arena, mpz_limbs_read(value), size * sizeof(mp_limb_t)),
                 (mp_size_t)size * mpz_sgn(value));
    mpz_clear(value);
    return constant;
}

static Constant *new_float(Arena *arena) {
    Constant *constant = ARENA_NEW(arena, Constant, 1);
    constant->is_float = true;
    void *limbs = arena_alloc(arena, mpfr_custom_get_size(WORKING_BITS));
    (mpfr_custom_init_set)(constant->real, MPFR_ZERO_KIND, 0, WORKING_BITS, limbs);
    return constant;
}

// After rounding toward zero: an odd last bit records that something was lost.
static void make_sticky(mpfr_t value, int inexact) {
    if (!inexact || !mpfr_regular_p(value) || mpfr_min_prec(value) == WORKING_BITS) return;
    if (mpfr_signbit(value))
        mpfr_nextbelow(value);
    else
        mpfr_nextabove(value);
}

static void round_to_format(mpfr_t value, FloatFormat format) {
    if (!mpfr_regular_p(value)) return;
    long last_place = MAX(mpfr_get_exp(value), format.least_exponent) - format.precision;
    mpfr_mul_2si(value, value, -last_place, MPFR_RNDN);
    mpfr_roundeven(value, value);
    mpfr_mul_2si(value, value, last_place, MPFR_RNDN);
    if (mpfr_regular_p(value) && mpfr_get_exp(value) > format.most_exponent)
        mpfr_set_inf(value, mpfr_signbit(value) ? -1 : 1);
}

static void set_rounded(mpfr_t result, const Constant *constant, ScalarType type) {
    if (constant->is_float)
        mpfr_set(result, constant->real, MPFR_RNDN);
    else
        make_sticky(result, mpfr_set_z(result, constant->whole, MPFR_RNDZ));
    round_to_format(result, float_format_of(type));
}

static const Constant *parse_whole(Arena *arena, const char *digits, int base, bool negative) {
    mpz_t value;
    mpz_init_set_str(value, digits, base);
    if (negative) mpz_neg(value, value);
    return keep_whole(arena, value);
}

static bool consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}

const Constant *constant_parse(Arena *arena, const char *text) {
    const char *digits = text + (*text == '-' || *text == '+');
    if (consists_of(digits, "0123456789")) return parse_whole(arena, digits, 10, *text == '-');
    if (g_ascii_strncasecmp(digits, "0x", 2) == 0 &&
        consists_of(digits + 2, "0123456789abcdefABCDEF"))
        return parse_whole(arena, digits + 2, 16, *text == '-');
    if (!consists_of(digits, "0123456789.eE+-")) return NULL;
    Constant *constant = new_float(arena);
    char *end = NULL;
    make_sticky(constant->real, mpfr_strtofr(constant->real, text, &end, 10, MPFR_RNDZ));
    return *end ? NULL : constant;
}

const Constant *constant_integer(Arena *arena, int64_t value) {
    mpz_t whole;
    mpz_init_set_si(whole, value);
    return keep_whole(arena, whole);
}

bool constant_is_float(const Constant *constant) { return constant->is_float; }

bool constant_is_zero(const Constant *constant) {
    return constant->is_float ? mpfr_zero_p(constant->real) : mpz_sgn(constant->whole) == 0;
}

bool constant_is_whole(const Constant *constant) {
    return !constant->is_float || mpfr_integer_p(constant->real);
}

bool constant_is_finite(const Constant *constant) {
    return !constant->is_float || mpfr_number_p(constant->real);
}

int64_t constant_value(const Constant *constant) {
    const int64_t most = (int64_t)1 << 62;
    int64_t value = constant->is_float                  ? mpfr_get_si(constant->real, MPFR_RNDZ)
                    : mpz_fits_slong_p(constant->whole) ? mpz_get_si(constant->whole)
                                                        : mpz_sgn(constant->whole) * most;
    return CLAMP(value, -most, most);
}

const char *constant_text(Arena *arena, const Constant *constant) {
    char text[64];
    MPFR_DECL_INIT(real, WORKING_BITS);
    if (constant->is_float)
        mpfr_set(real, constant->real, MPFR_RNDN);
    else
        mpfr_set_z(real, constant->whole, MPFR_RNDN);
    mpfr_snprintf(text, sizeof text, "%.*Rg", constant->is_float ? 9 : 20, real);
    return arena_strdup(arena, text);
}

// The value that the constant has as an integer type.
static int64_t integer_value(const Constant *constant, ScalarType type) {
    if (type == SCALAR_U1) return !constant_is_zero(constant);
    int64_t modulus = (int64_t)1 << 16 * scalar_info[type].words;
    int64_t least = scalar_info[type].is_signed ? -modulus / 2 : 0, most = least + modulus - 1;
    int64_t value = constant->is_float ? constant_value(constant)
                                       : (int64_t)mpz_fdiv_ui(constant->whole, modulus);
    if (constant->is_float) return CLAMP(value, least, most);
    return value > most ? value - modulus : value;
}

const Constant *constant_convert(Arena *arena, const Constant *constant, ScalarType type) {
    if (!is_float_type(type)) return constant_integer(arena, integer_value(constant, type));
    Constant *result = new_float(arena);
    set_rounded(result->real, constant, type);
    return result;
}

uint32_t constant_bits(const Constant *constant, ScalarType type) {
    if (!is_float_type(type))
        return integer_value(constant, type) & (scalar_info[type].words == 1 ? 0xffff : UINT32_MAX);
    MPFR_DECL_INIT(rounded, WORKING_BITS);
    set_rounded(rounded, constant, type);
    float exact = mpfr_nan_p(rounded) ? NAN : mpfr_get_flt(rounded, MPFR_RNDN);
    return type == SCALAR_HP ? float_to_half(exact) : float_bits(exact);
}

const Constant *constant_unary(Arena *arena, Operator op, const Constant *operand) {
    if (operand->is_float) {
        Constant *result = new_float(arena);
        mpfr_neg(result->real, operand->real, MPFR_RNDN);
        return result;
    }
    mpz_t result;
    mpz_init(result);
    if (op == OPERATOR_NEGATE)
        mpz_neg(result, operand->whole);
    else
        mpz_com(result, operand->whole);
    return keep_whole(arena, result);
}

// -1, 0 or 1; or UNORDERED, for a NaN.
enum { UNORDERED = 2 };
static int order_of(const Constant *left, const Constant *right) {
    if (left->is_float && mpfr_unordered_p(left->real, right->real)) return UNORDERED;
    int order =
        left->is_float ? mpfr_cmp(left->real, right->real) : mpz_cmp(left->whole, right->whole);
    return (order > 0) - (order < 0);
}

static void shift_left(mpz_ptr result, mpz_srcptr value, mpz_srcptr count) {
    mpz_mul_2exp(result, value, mpz_get_ui(count));
}

static void shift_right(mpz_ptr result, mpz_srcptr value, mpz_srcptr count) {
    mpz_fdiv_q_2exp(result, value, mpz_get_ui(count));
}

static const char *why_undefined(Operator op, const Constant *right) {
    if ((op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER) && constant_is_zero(right))
        return "division by zero";
    if (!operator_shifts(op)) return NULL;
    if (constant_value(right) < 0) return "the shift count is negative";
    return constant_value(right) > MAX_CONSTANT_BITS ? "the shift count is too large" : NULL;
}

const Constant *constant_binary(Arena *arena, Operator op, const Constant *left,
                                const Constant *right, ScalarType type, const char **why_not) {
    void (*on_wholes)(mpz_ptr, mpz_srcptr, mpz_srcptr) = NULL;
    int (*on_floats)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t) = NULL;
    int order = order_of(left, right);
    switch (op) {
    case OPERATOR_EQUAL: return constant_integer(arena, order == 0);
    case OPERATOR_NOT_EQUAL: return constant_integer(arena, order != 0);
    case OPERATOR_LESS: return constant_integer(arena, order == -1);
    case OPERATOR_LESS_EQUAL: return constant_integer(arena, order <= 0);
    case OPERATOR_GREATER: return constant_integer(arena, order == 1);
    case OPERATOR_GREATER_EQUAL: return constant_integer(arena, order == 0 || order == 1);
    case OPERATOR_MIN: return order == 1 ? right : left;
    case OPERATOR_MAX: return order == -1 ? right : left;
    case OPERATOR_ADD: on_wholes = mpz_add, on_floats = mpfr_add; break;
    case OPERATOR_SUBTRACT: on_wholes = mpz_sub, on_floats = mpfr_sub; break;
    case OPERATOR_MULTIPLY: on_wholes = mpz_mul, on_floats = mpfr_mul; break;
    case OPERATOR_DIVIDE: on_wholes = mpz_tdiv_q, on_floats = mpfr_div; break;
    case OPERATOR_REMAINDER: on_wholes = mpz_tdiv_r; break;
    case OPERATOR_AND: on_wholes = mpz_and; break;
    case OPERATOR_OR: on_wholes = mpz_ior; break;
    case OPERATOR_XOR: on_wholes = mpz_xor; break;
    case OPERATOR_SHIFT_LEFT: on_wholes = shift_left; break;
    case OPERATOR_SHIFT_RIGHT:
    case OPERATOR_SHIFT_ARITHMETIC: on_wholes = shift_right; break;
    case OPERATOR_NEGATE:
    case OPERATOR_NOT:
    case OPERATOR_CONVERT:
    case OPERATOR_BITCAST:
    case OPERATOR_MULTIPLY_ADD:
    case OPERATOR_SELECT: g_assert_not_reached();
    }
    if (left->is_float) {
        Constant *result = new_float(arena);
        on_floats(result->real, left->real, right->real, MPFR_RNDN);
        round_to_format(result->real, float_format_of(type));
        return result;
    }
    *why_not = why_undefined(op, right);
    if (*why_not) return NULL;
    mpz_t result;
    mpz_init(result);
    on_wholes(result, left->whole, right->whole);
    if (mpz_sizeinbase(result, 2) <= MAX_CONSTANT_BITS) return keep_whole(arena, result);
    mpz_clear(result);
    *why_not = arena_printf(arena, "the result is past the limit of %d bits", MAX_CONSTANT_BITS);
    return NULL;
}

void constant_release_caches(void) { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
