// A bench taken through the whole toolchain.
#pragma once

#include "runtime/machine/machine.h"
#include "tests/oracle/bench.h"

typedef struct Way {
    const char *word; // for the compiler, or NULL
    bool exact_timing;
} Way;

// Paint reads files, so the bench is written to a folder first.
void write_bench(const Bench *bench, const char *folder);
void remove_bench(const char *folder);

// Sets the parameter that fills memory.
void fill_bench(Bench *bench, const char *folder);

// NULL if it is refused.
Image *build_bench(const Bench *bench, const char *folder, Way way, Diagnostics *diagnostics);
Machine *load_bench(const Image *image, Way way, Diagnostics *diagnostics);

// An exported symbol, which is at the same address on every PE; or NULL.
const Symbol *find_exported(const Image *image, const char *name);
