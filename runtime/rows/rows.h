// test.rc: one test a line, written `label... KEY=VALUE...`.
#pragma once

#include "lib/base/arena.h"
#include "lib/base/diagnostics.h"

typedef struct TestRow {
    int number, line; // from 1
    GPtrArray *labels, *settings;

    // Once it is chosen: it runs in test-NAME, and its Makefile sees `test` as TEST.
    const char *name, *test;
} TestRow;

// An array of TestRow, which the arena owns; or NULL.
GArray *rows_parse(Arena *arena, const Source *source, Diagnostics *diagnostics);

// One line alone, so its number is not set.
bool row_parse(Arena *arena, const Source *source, int line, TestRow *row,
               Diagnostics *diagnostics);

// Chooses the rows that the words of `selection` name, by label, number or wildcard; all, if there
// is no word. Refuses a word that names none, unless it is `optional`.
bool rows_choose(Arena *arena, GArray *rows, const char *selection, bool optional,
                 Diagnostics *diagnostics);
