// A kernel taken through the whole toolchain, on one PE.
#pragma once

#include "tests/oracle/trial.h"

#include <stdbool.h>

typedef struct Way {
    const char *word; // for the compiler, or NULL
    bool exact_timing;
} Way;

// Fills `arrays` with the final words (GBytes) of each exported symbol, by name. Gives
// VERDICT_AGREES if the run finished, and otherwise appends the reason to `report`.
Verdict compile_and_run(const char *path, Way way, GHashTable *arrays, GString *report);
