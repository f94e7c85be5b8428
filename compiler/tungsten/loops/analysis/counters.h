// Scalars that count, and the `while` loops that they end.
#pragma once

#include "compiler/tungsten/loops/analysis/scope.h"

// What an assignment adds to a 16-bit scalar. False if it does something else.
bool find_step(const Stmt *stmt, Linear *step);

// A `while` each of whose rounds brings a counter one closer to a bound, and that ends there.
typedef struct Countdown {
    const Expr *counter, *bound;
    int step;      // 1 or -1
    bool may_wrap; // it tests only for inequality, so it also runs if it starts past the bound
} Countdown;

bool find_countdown(Tuner *tuner, const Stmt *stmt, Countdown *countdown);

static inline bool is_counted_while(Tuner *tuner, const Stmt *stmt) {
    return find_countdown(tuner, stmt, &(Countdown){0});
}
