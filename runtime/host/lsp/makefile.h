// The variables of a Makefile, as far as reading it can tell. Nothing is ever run: opening a file
// in an editor must be safe.
#pragma once

#include "lib/base/arena.h"
#include "lib/base/diagnostics.h"

typedef struct MakeVariable {
    const char *value; // not yet expanded; NULL if it depends on a conditional or a function
    Span span;         // of its name, where it was last set
    bool is_fixed;     // as on make's command line
} MakeVariable;

// `variables` maps names to MakeVariables, which the arena owns.
void makefile_read(Arena *arena, const Source *source, GHashTable *variables);

// NULL if the result depends on something that is not known.
const char *makefile_expand(Arena *arena, GHashTable *variables, const char *text);
