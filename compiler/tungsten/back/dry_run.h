// Finds the cycles that statements take in a finished kernel, by running it in the compiler.
#pragma once

#include "compiler/tungsten/back/back.h"

// How far a value can be trusted.
typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_MADE_UP, // it comes from data that is made up, alike for each compilation of a kernel
    DOUBT_SAMPLED, // or from a loop that has skipped rounds, so that compilations differ
} Doubt;

typedef struct Tally {
    double cycles;
    double safeguards; // the branches of run-time tests that it has come to
    Doubt doubt;     // the greatest in what has decided its branches and the lengths of its vectors
    bool is_sampled; // some of its rounds have stood for others
} Tally;

// The integers that are made up lie in this range.
typedef struct MadeUpRange {
    int least, most;
} MadeUpRange;

// Gives a Tally for the whole kernel, and then one for the statement at each Span, with all that it
// calls; or NULL if the run would take too long. The caller frees it. Needs addresses.
Tally *dry_run(const Assembly *assembly, const GArray *spans, MadeUpRange integers);
