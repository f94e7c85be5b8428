// One kernel, run by the evaluator and by the whole toolchain.
#pragma once

#include <glib.h>

typedef enum Verdict {
    VERDICT_AGREES,
    VERDICT_UNDEFINED, // the language promises nothing about it
    VERDICT_INVALID,   // the front end refuses it
    VERDICT_REFUSED,   // something after the front end refuses it
    VERDICT_DIFFERS,   // in a value, or in how the run ends
    VERDICT_CRASHES,   // or hangs
    VERDICT_COUNT,
} Verdict;

// Compiles with `opt=0` and with the optimiser, and then in one more way that `variant` picks. The
// work is done in a child process, and in files in `folder`. Appends the reason for any verdict but
// the first to `report`.
Verdict try_kernel(const char *text, guint32 variant, const char *folder, GString *report);
