// The tuning of one nest.
#pragma once

#include "compiler/tungsten/loops/rewrites/rewrites.h"

// The statement with only declarations, assignments, branches and counted loops in it, and no calls
// but of pure functions. It lies in `depth` loops of its function. NULL if that grows too large.
const Stmt *prepare_nest(Tuner *tuner, const Stmt *stmt, int depth);

typedef struct Tuned {
    bool is_new;
    const Stmt *code;
    const char *rewrites; // NULL if it is only marked for the vectoriser
    bool stays_scalar;    // if it is not new
    bool is_speculative;
} Tuned;

Tuned tune_nest(Tuner *tuner, const KnownValues *values, const Stmt *stmt, int depth);
