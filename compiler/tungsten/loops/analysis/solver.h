// Whether linear constraints have a solution in integers, by the Omega test: equations are solved
// exactly, and inequalities by Fourier and Motzkin's elimination, with each rounded to integers.
// That is exact wherever one of the two coefficients that meet is 1, as it nearly always is in
// subscripts and bounds. Otherwise, and past the limits below, it may find a solution too many.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_UNKNOWNS = 23, MAX_CONSTRAINTS = 96 };

// `constant` plus the multiples of the unknowns is 0, or at least 0.
typedef struct Constraint {
    int64_t constant;
    int64_t coefficients[MAX_UNKNOWNS];
} Constraint;

typedef struct System {
    int unknowns, count;
    int equations; // so many of the first constraints
    Constraint constraints[MAX_CONSTRAINTS];
} System;

// Uses the system up.
bool system_may_hold(System *system);

int64_t common_divisor(int64_t a, int64_t b);

static inline int64_t floor_quotient(int64_t a, int64_t b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
