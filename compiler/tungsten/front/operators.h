#pragma once

#include "compiler/tungsten/front/program.h"

// As the source writes it, or as a function's name where the source has no symbol for it.
static inline const char *operator_spelling(Operator op) {
    static const char *const spellings[] = {
        [OPERATOR_NEGATE] = "-",
        [OPERATOR_NOT] = "~",
        [OPERATOR_CONVERT] = "convert",
        [OPERATOR_BITCAST] = "bitcast",
        [OPERATOR_ADD] = "+",
        [OPERATOR_SUBTRACT] = "-",
        [OPERATOR_MULTIPLY] = "*",
        [OPERATOR_DIVIDE] = "/",
        [OPERATOR_REMAINDER] = "%",
        [OPERATOR_MIN] = "min",
        [OPERATOR_MAX] = "max",
        [OPERATOR_AND] = "&",
        [OPERATOR_OR] = "|",
        [OPERATOR_XOR] = "^",
        [OPERATOR_SHIFT_LEFT] = "<<",
        [OPERATOR_SHIFT_RIGHT] = ">>",
        [OPERATOR_SHIFT_ARITHMETIC] = "x>>",
        [OPERATOR_EQUAL] = "==",
        [OPERATOR_NOT_EQUAL] = "!=",
        [OPERATOR_LESS] = "<",
        [OPERATOR_LESS_EQUAL] = "<=",
        [OPERATOR_GREATER] = ">",
        [OPERATOR_GREATER_EQUAL] = ">=",
        [OPERATOR_MULTIPLY_ADD] = "multiply_add",
        [OPERATOR_SELECT] = "select",
    };
    return spellings[op];
}

static inline bool operator_shifts(Operator op) {
    return op >= OPERATOR_SHIFT_LEFT && op <= OPERATOR_SHIFT_ARITHMETIC;
}

static inline bool operator_is_bitwise(Operator op) {
    return op == OPERATOR_NOT || (op >= OPERATOR_AND && op <= OPERATOR_XOR);
}

static inline bool operator_needs_integers(Operator op) {
    return operator_shifts(op) || operator_is_bitwise(op) || op == OPERATOR_REMAINDER;
}
