// The tuning of one nest.
#pragma once

#include "compiler/tungsten/loops/rewrites/rewrites.h"

// The statement with only declarations, assignments, branches and counted loops in it, and no calls
// but of pure functions. It lies in `depth` loops of its function. NULL if that grows too large.
const Stmt *prepare_nest(Tuner *tuner, const Stmt *stmt, int depth);

// Turns the loop into a STMT_BLOCK that holds its best form, or its own with marks for the
// vectoriser. If it stays a loop, those inside it are yet to be tuned.
void tune_nest(Tuner *tuner, const KnownValues *values, Stmt *stmt, int depth);
