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

// NULL if it is refused.
Image *build_bench(const Bench *bench, const char *folder, Way way, Diagnostics *diagnostics);
Machine *load_bench(const Image *image, Way way, Diagnostics *diagnostics);

// The words of an exported symbol on one PE, or NULL if there is none. The caller frees them.
uint16_t *read_symbol(Machine *machine, const Image *image, int pe, const char *name);
