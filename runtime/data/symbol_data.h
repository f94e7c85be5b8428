// A symbol's values as the host has them: numbers in memory, a list, or a file. If any value does
// not fit the symbol's type, none is written.
//
// Where there is a `field`, it is the symbol's own, and the host's values are in its order; with
// NULL they are in the selection's.
#pragma once

#include "runtime/data/symbol_copy.h"
#include "runtime/data/tiling.h"

// `numbers` holds one for each of the symbol's values.
bool symbol_write_numbers(const Memories *memories, const Selection *selection, const Tiling *field,
                          NumberFormat format, const void *numbers, Diagnostics *diagnostics);
bool symbol_read_field(const Memories *memories, const Selection *selection, const Tiling *field,
                       uint16_t *words, Diagnostics *diagnostics);

// Whether an input may be a whole field; and if so, which it is taken for where its shape cannot
// tell.
typedef enum Fields { FIELDS_NEVER, FIELDS_SECOND, FIELDS_FIRST } Fields;

bool symbol_write_list(const Memories *memories, const Selection *selection, const char *text,
                       Fields fields, Diagnostics *diagnostics);
// The file is a .npy array, a table of text or raw words, as its name says.
bool symbol_load(const Memories *memories, const Selection *selection, const char *path,
                 Fields fields, Diagnostics *diagnostics);

// Text has two axes, so tiles that have two are best written as their field. NULL for any others.
Tiling *field_for_text(const Image *image, const Selection *selection);

bool symbol_can_be_saved(const Selection *selection, const char *path, Diagnostics *diagnostics);
bool symbol_save(const Selection *selection, const Tiling *field, const uint16_t *words,
                 const char *path, Diagnostics *diagnostics);
