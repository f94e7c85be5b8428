// Scalars that count, and the `while` loops that they end.
#pragma once

#include "compiler/tungsten/loops/analysis/scope.h"

// What an assignment adds to a 16-bit scalar. False if it does something else.
bool find_step(const Stmt *stmt, Linear *step);

// A `while` that runs as `while (low < high)` would, and whose last statement brings the two one
// closer.
typedef struct Countdown {
    const Expr *low, *high;
} Countdown;

bool find_countdown(Tuner *tuner, const Stmt *stmt, Countdown *countdown);

static inline bool is_counted_while(Tuner *tuner, const Stmt *stmt) {
    return find_countdown(tuner, stmt, &(Countdown){0});
}
