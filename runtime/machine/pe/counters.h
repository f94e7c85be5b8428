// Tallies for a lone PE's translated code, which counts only the jumps that it takes.
#pragma once

#include "runtime/machine/pe/engine.h"

// Whether a tallied run should go on in translated code. Adding up the counts means a pass over
// the whole kernel, so the run must first have been as long as that.
static inline bool is_worth_counting(const Run *run) {
    const Program *program = run->gang->program;
    return run->uop->kind == UOP_STEP && run->may_count &&
           program->code[run->uop->instruction].fast->entry &&
           (run->counted || run->busy - run->settled >= program->fast_count);
}

// Runs it from a step of the stepped code, and returns the place there at which it stops.
const Uop *run_counted(Run *run);

// Adds the counts to the tallies, and to the run's `busy`.
void settle_counters(Run *run);
