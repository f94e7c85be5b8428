// Runs a row of test.rc in its folder, and keeps its result.
#pragma once

#include "runtime/rows/rows.h"

typedef struct Project {
    const char *make, *makefile;
    const char *const *overridden; // the variables that make's own command line sets
} Project;

// Prints the row's PASS or FAIL line, and after FAIL the end of its log. Returns false only if the
// row could not be started.
bool row_run(const Row *row, const Project *project, Diagnostics *diagnostics);

// Whether its last run passed.
bool row_passed(const Row *row);

// Removes the results, and each folder that row_run made.
bool rows_clean(Diagnostics *diagnostics);
