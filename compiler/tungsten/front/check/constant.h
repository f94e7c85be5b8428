// Compile-time numbers, and arithmetic on them by C's rules. Nothing here uses the host's floats.
#pragma once

#include "compiler/tungsten/front/program.h"

// A whole number of any size up to MAX_CONSTANT_BITS, or a float. Its arena owns it.
typedef struct Constant Constant;

enum { MAX_CONSTANT_BITS = 4096 };

// Where a float type is asked for, this stands for C's double: the type of an unsuffixed float.
#define UNSUFFIXED_FLOAT SCALAR_TYPE_COUNT

// Decimal, `0x` or float, with an optional sign; NULL for anything else. A float keeps enough bits
// to be rounded once, to any type.
const Constant *constant_parse(Arena *arena, const char *text);
const Constant *constant_integer(Arena *arena, int64_t value);

bool constant_is_float(const Constant *constant);
bool constant_is_zero(const Constant *constant);
bool constant_is_whole(const Constant *constant);
bool constant_is_finite(const Constant *constant);
// Rounded toward zero, and held to within 2^62. NaN gives 0.
int64_t constant_value(const Constant *constant);
const char *constant_text(Arena *arena, const Constant *constant);

// C's cast. Integers wrap; a float rounds to the nearest float, or toward zero to an integer type,
// where it saturates.
const Constant *constant_convert(Arena *arena, const Constant *constant, ScalarType type);
// The bits of `constant_convert`'s result.
uint32_t constant_bits(const Constant *constant, ScalarType type);

// NEGATE, or NOT of a whole number.
const Constant *constant_unary(Arena *arena, Operator op, const Constant *operand);

// Any binary operator, on two whole numbers or two floats. Whole results are exact, and float
// results are rounded to `type`. A comparison gives 0 or 1. Returns NULL, and says why in
// `*trouble`, when there is no result.
const Constant *constant_binary(Arena *arena, Operator op, const Constant *left,
                                const Constant *right, ScalarType type, const char **why_not);

// Frees what MPFR keeps for the calling thread, which may be about to end.
void constant_release_caches(void);
