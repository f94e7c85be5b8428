// Finds the cycles that statements take in a finished kernel, by running it in the compiler.
#pragma once

#include "compiler/tungsten/back/back.h"

typedef struct Tally {
    double cycles;
    double safeguards; // the branches of run-time tests that it has come to
    bool is_guessed;   // made-up data has decided one of its branches, or the length of a vector
} Tally;

// The integers that are made up lie in this range.
typedef struct MadeUpRange {
    int least, most;
} MadeUpRange;

// Gives a Tally for the statement at each Span, with all that it calls, and then one for the whole
// kernel; or NULL if the run would take too long. The caller frees it. Needs addresses.
Tally *dry_run(const Assembly *assembly, const GArray *spans, MadeUpRange integers);
