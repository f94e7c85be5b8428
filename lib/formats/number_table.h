// Numbers as text, as NumPy's savetxt and spreadsheets write them: a row on each line, between
// commas, semicolons or white space. Blank rows and what follows a '#' are skipped.
#pragma once

#include "lib/formats/npy.h"

// Whether the name ends in .csv, .tsv or .txt.
bool is_table_path(const char *path);
// What parts the numbers that we write to a file of that name.
char table_separator(const char *path);

typedef struct NumberTable NumberTable;

// NULL unless every row is as long as the first.
NumberTable *table_read(const char *path, Diagnostics *diagnostics);
void table_free(NumberTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NumberTable, table_free)

// Rows, then columns.
Shape table_shape(const NumberTable *table);

// The text of a number; they are counted row by row.
const char *table_cell(const NumberTable *table, size_t index);

// Stores every cell as a value of `type`, or reports the first that does not fit.
bool table_values(const NumberTable *table, ScalarType type, uint16_t *words,
                  Diagnostics *diagnostics);

bool table_write(const char *path, ScalarType type, size_t rows, size_t columns,
                 const uint16_t *words, Diagnostics *diagnostics);
// The same, for a table that is written in parts.
void table_append(FILE *stream, char separator, ScalarType type, size_t rows, size_t columns,
                  const uint16_t *words);
