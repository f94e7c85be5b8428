// 16-bit expressions as sums of multiples.
//
// An atom is any expression that is not itself such a sum, read as an xp. A sum always equals its
// expression modulo 2^16. It is *exact* where it is known not to wrap, and only then do its
// comparisons say anything.
#pragma once

#include "compiler/tungsten/loops/analysis/solver.h"
#include "compiler/tungsten/loops/tree.h"

enum { MAX_ATOMS = 8 };

typedef struct Multiple {
    const Expr *atom;
    int64_t times;
} Multiple;

typedef struct Linear {
    int64_t constant;
    int count;
    bool lost; // it has too many atoms, and stands for any value
    Multiple terms[MAX_ATOMS];
} Linear;

#define EACH_TERM(term, sum)                                                                       \
    for (const Multiple *term = (sum)->terms; term < (sum)->terms + (sum)->count; term++)

Linear linear_of(const Expr *expr);
Linear address_of(const Place *place); // in words from the start of its variable
void linear_add(Linear *sum, const Linear *other, int64_t times);
Linear linear_difference(const Expr *first, const Expr *second);
static inline bool linear_is_constant(const Linear *sum) { return !sum->count && !sum->lost; }
// Takes the multiple of a scalar out of the sum, and gives its coefficient.
int64_t take_term(Linear *sum, const Variable *variable);
const Expr *expr_of(Tuner *tuner, const Linear *sum); // an xp; the sum must not be lost
const Expr *plus(Tuner *tuner, const Expr *expr, int64_t constant);
const Expr *minus(Tuner *tuner, const Expr *first, const Expr *second);
