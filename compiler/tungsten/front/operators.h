// What operators.def says of each operator.
#pragma once

#include <stdbool.h>
#include <string.h>

// A `switch` that forgets an operator must fail the build.
#pragma GCC diagnostic error "-Wswitch"

typedef enum Operator {
#define OPERATOR(id, ...) OPERATOR_##id,
#include "compiler/tungsten/front/operators.def"
} Operator;

typedef enum OperatorTrait {
    TRAIT_BUILTIN = 1,
    TRAIT_COMPARES = 2,
    TRAIT_SHIFTS = 4,
    TRAIT_BITWISE = 8,
    TRAIT_SIGNED = 16, // the same bits give another result as a signed type than as an unsigned one
} OperatorTrait;

static const struct {
    const char *spelling; // as the source writes it, or a name where the source has none
    int arity;
    unsigned traits;
} operator_table[] = {
#define OPERATOR(id, spelling, arity, traits, ...) {spelling, arity, traits},
#include "compiler/tungsten/front/operators.def"
};

enum { OPERATOR_COUNT = sizeof operator_table / sizeof *operator_table };

static inline const char *operator_spelling(Operator op) { return operator_table[op].spelling; }
static inline int operator_arity(Operator op) { return operator_table[op].arity; }
static inline bool operator_has(Operator op, unsigned traits) {
    return operator_table[op].traits & traits;
}
static inline bool operator_compares(Operator op) { return operator_has(op, TRAIT_COMPARES); }
static inline bool operator_shifts(Operator op) { return operator_has(op, TRAIT_SHIFTS); }
static inline bool operator_is_bitwise(Operator op) { return operator_has(op, TRAIT_BITWISE); }

static inline bool operator_needs_integers(Operator op) {
    return operator_has(op, TRAIT_SHIFTS | TRAIT_BITWISE) || op == OPERATOR_REMAINDER;
}

// The one builtin that is no operator: it marks what is sent, and has no value.
#define CONTROL_BUILTIN "control"

// False if no builtin operator has this name.
static inline bool builtin_named(const char *name, Operator *op) {
    for (int row = 0; row < OPERATOR_COUNT; row++) {
        *op = row;
        if (operator_has(*op, TRAIT_BUILTIN) && strcmp(name, operator_spelling(*op)) == 0)
            return true;
    }
    return false;
}
