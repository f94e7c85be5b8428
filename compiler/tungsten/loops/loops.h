// The loop-nest optimiser: from a checked program to one that gives the same bits sooner.
//
// A nest is a counted loop that only computes: it does not wait, return or touch a register, so
// nothing can see the order of its work. Each is rewritten in several ways, the timing model picks
// one, and the vectoriser then finds loops that suit it.
#pragma once

#include "compiler/tungsten/front/program.h"

typedef struct Tuning {
    // Each vector operation gets a loop of its own, for a compiler that would not part them itself.
    bool spells_out;
    int thrift; // divides the memory that rewriting would take; at least 1
    // Each of these may be NULL.
    GArray *cramped;       // gets the Span of each nest that is tuned less for want of memory
    GArray *nests;         // gets each TunedNest
    const GArray *audited; // those of an earlier tuning. What was withdrawn is not rewritten
} Tuning;

// The result lives in `arena`, and shares what is unchanged with `program`. A nest that was
// rewritten is a STMT_BLOCK with `rewrites`.
const Program *rewrite_loops(const Program *program, Arena *arena, Tuning tuning);

// Appends the source of `rewritten`: the text of the kernel, with each rewritten nest in the place
// of the loop that it came from.
void write_tuned_source(GString *out, const Program *rewritten);
