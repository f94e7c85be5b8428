// The language's run-time operators, written from its rules alone. This shares nothing with the
// instruction table or the compiler's folders, so that it can judge them. Floats are MPFR's.
#pragma once

#include "compiler/tungsten/front/program.h"

// How much the language promises about a value. The sign and payload of a NaN are unspecified, and
// so is whatever is computed from those bits.
typedef enum Certainty {
    CERTAINTY_EXACT,
    CERTAINTY_SOME_NAN,
    CERTAINTY_NONE,
    CERTAINTY_ADDRESS, // the evaluator's own, which can be kept and given to `.base`, but no more
} Certainty;

typedef struct Datum {
    uint64_t bits;
    Certainty certainty;
} Datum;

// Any operator but OPERATOR_SELECT. An integer divisor is not zero. `rounding` is the low two bits
// of the float control register.
Datum apply_operator(const Expr *expr, const Datum operands[3], int rounding);

int64_t integer_of(ScalarType type, uint64_t bits);
bool is_nan(ScalarType type, uint64_t bits);
