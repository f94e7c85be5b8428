// A bench taken through Paint and the compiler.
#pragma once

#include "lib/formats/image.h"
#include "tests/oracle/bench.h"

// Paint reads files, so the bench is written to a folder first.
void write_bench(const Bench *bench, const char *folder);
void remove_bench(const char *folder);

// Sets the parameter that fills memory.
void fill_bench(Bench *bench, const char *folder);

// `word` is for the compiler, or NULL. Gives NULL if the bench is refused.
Image *build_bench(const Bench *bench, const char *folder, const char *word,
                   Diagnostics *diagnostics);

// An exported symbol, which is at the same address on every PE; or NULL.
const Symbol *find_exported(const Image *image, const char *name);
