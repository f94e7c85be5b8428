// One kernel, run by the evaluator and by the whole toolchain.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum Verdict {
    // The toolchain does as predicted
    VERDICT_FINISHES,
    VERDICT_DEADLOCKS,
    VERDICT_SPINS, // until the cap
    VERDICT_FAULTS,
    VERDICT_IS_REFUSED,
    VERDICT_IS_CAUGHT, // by `check`

    VERDICT_UNDEFINED, // the language promises nothing about it

    // It does not
    VERDICT_INVALID,   // the front end refuses it, or at the wrong line
    VERDICT_NOT_BUILT, // something after the front end refuses it
    VERDICT_NOT_REFUSED,
    VERDICT_WRONG_ENDING, // or at the wrong line
    VERDICT_WRONG_VALUE,
    VERDICT_CRASHES, // or hangs
    VERDICT_COUNT,
} Verdict;

static inline bool verdict_agrees(Verdict verdict) { return verdict < VERDICT_UNDEFINED; }
static inline bool verdict_fails(Verdict verdict) { return verdict > VERDICT_UNDEFINED; }

enum { WAY_NAME_SIZE = 32 };
#define NO_C_COMPILER "none"

// Compiles with `opt=0` and with the optimiser, and then in one more way that `variant` picks,
// through files in `folder`. `way_name` always says which is under way. Appends the reason to
// `report`, unless the verdict agrees. With a `c_compiler`, a kernel that is to run does so only as
// C; with NO_C_COMPILER, none does.
Verdict judge_kernel(const char *text, guint32 variant, const char *c_compiler, const char *folder,
                     char *way_name, GString *report);
