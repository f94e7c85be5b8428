// What loops' bounds and branches' conditions say about values. A scope holds only what stays true
// throughout its statement, so it may be used anywhere inside.
#pragma once

#include "compiler/tungsten/loops/analysis/linear.h"

// One thing that holds throughout a piece of a nest, and then all else that does. NULL is nothing.
typedef struct Scope {
    const struct Scope *outer;
    enum {
        KNOWN_RANGE, // of `atom`
        KNOWN_INDEX, // the same of a loop's index
        KNOWN_SIGN,  // `sum`, of several atoms, is at least 0
    } kind;
    bool relates; // this or an outer one is a KNOWN_SIGN
    const Expr *atom;
    Interval range;
    double typical, spread; // of an index: its middle value, and how far its values lie apart
    const Linear *sum;
} Scope;

// In the body of a loop, where the index is typically `fraction` of the way through its range.
const Scope *scope_in_round(Tuner *tuner, const Scope *scope, const Stmt *loop, double fraction);
static inline const Scope *scope_in_loop(Tuner *tuner, const Scope *scope, const Stmt *loop) {
    return scope_in_round(tuner, scope, loop, 0.5);
}
const Scope *scope_in_arm(Tuner *tuner, const Scope *scope, const Stmt *branch, bool holds);

// Tests the statement and all that are inside it, each with its scope.
typedef bool ScopedTest(const Scope *scope, const Stmt *stmt, void *context);
bool any_in_scope(Tuner *tuner, const Scope *scope, const Stmt *stmt, ScopedTest *test,
                  void *context);

Interval atom_range(Tuner *tuner, const Scope *scope, const Expr *atom);
Interval sum_range(Tuner *tuner, const Scope *scope, const Linear *sum);
Interval expr_range(Tuner *tuner, const Scope *scope, const Expr *expr);
bool is_exact(Tuner *tuner, const Scope *scope, const Linear *sum);
// For an xp `first - second`: false if either may wrap.
bool exact_difference(Tuner *tuner, const Scope *scope, const Expr *first, const Expr *second,
                      Linear *difference);

// Whether `sign * sum` is sure to be at least `least`.
bool proves(Tuner *tuner, const Scope *scope, int sign, const Linear *sum, int64_t least);
// Whether `first + margin <= second` is sure.
bool proves_order(Tuner *tuner, const Scope *scope, const Expr *first, const Expr *second,
                  int margin);
// Whether it may be evaluated where the program would not have.
bool is_safe(Tuner *tuner, const Scope *scope, const Expr *expr);

int most_rounds(Tuner *tuner, const Scope *scope, const Stmt *loop);
int constant_rounds(const Stmt *loop); // or UNSET
// The list, to be run only if the loop has a round.
const Stmt *if_it_runs(Tuner *tuner, const Scope *scope, const Stmt *loop, const Stmt *list);

// An xp `/` or `%`, however it is spelled, of sums that are exact as far as that matters.
typedef struct Division {
    Linear dividend, divisor;
    bool is_remainder;
} Division;
bool as_division(Tuner *tuner, const Scope *scope, const Expr *expr, Division *division);
// All that it can give if the divisor is constant, and otherwise those of a wrapped subscript.
Interval likely_quotients(Tuner *tuner, const Scope *scope, const Division *division);
