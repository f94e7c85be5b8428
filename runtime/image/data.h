// A symbol's values as the host has them: numbers in memory, a list, or a file. If any value does
// not fit the symbol's type, none is written.
#pragma once

#include "runtime/image/transfer.h"

// `numbers` holds one for each of the symbol's values.
bool symbol_write_numbers(const Store *store, const Selection *selection, NumberFormat format,
                          const void *numbers, Diagnostics *diagnostics);

// Whether the text is numbers, such as 1,2,3, and not the name of a file, such as 1.bin.
bool is_number_list(const char *text);
bool symbol_write_list(const Store *store, const Selection *selection, const char *list,
                       Diagnostics *diagnostics);

// The file is a .npy array, a table of text or raw words, as its name says.
bool symbol_load(const Store *store, const Selection *selection, const char *path,
                 Diagnostics *diagnostics);
bool symbol_can_be_saved(const Selection *selection, const char *path, Diagnostics *diagnostics);
bool symbol_save(const Selection *selection, const uint16_t *words, const char *path,
                 Diagnostics *diagnostics);
