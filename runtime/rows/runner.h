// Runs a row of test.rc in its folder, and keeps its result.
#pragma once

#include "runtime/rows/rows.h"

typedef struct MakeProject {
    const char *make, *makefile;
    const char *const *overridden; // the variables that make's own command line sets
} MakeProject;

// Prints the row's PASS or FAIL line, and after FAIL the end of its log. Returns false only if the
// row could not be started.
bool row_run(const TestRow *row, const MakeProject *project, Diagnostics *diagnostics);

// Whether its last run passed.
bool row_passed(const TestRow *row);

// Removes the results, and each folder that row_run made.
bool rows_clean(Diagnostics *diagnostics);
