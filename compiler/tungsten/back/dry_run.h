// Finds the cycles that statements take in a finished kernel, by running it in the compiler.
#pragma once

#include "compiler/tungsten/back/back.h"

typedef struct Tally {
    double cycles;
    double guesses; // branches and vector lengths that made-up data has decided
} Tally;

// Gives a Tally for the statement at each Span, with all that it calls, and then one for the whole
// kernel; or NULL if the run would take too long. The caller frees it. Needs addresses.
Tally *dry_run(const Assembly *assembly, const GArray *spans);
