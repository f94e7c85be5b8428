// A rewritten nest as Tungsten, in the forms that public programs for the vendor's compiler use.
#pragma once

#include "compiler/tungsten/front/program.h"

// Where in the source the text is to stand.
typedef struct Surroundings {
    GHashTable *words;    // every name in the source, which none that is made up may hide
    GHashTable *named;    // the names that mean here what they mean to the nest
    const char *indent;   // of the line
    const char *original; // the text of the loop that it replaces
} Surroundings;

// Appends the statements, a line each and one step further in. False if they use something that
// has no name there.
bool print_nest(GString *out, const Stmt *list, const Surroundings *surroundings);

// With no suffix, if the value can be written without one.
void print_literal(GString *out, ScalarType type, uint32_t bits, bool with_suffix);
