// A kernel as C: built by the host's compiler, and run on each PE of a bench.
#pragma once

#include "tests/oracle/evaluate.h"

// Builds with `compiler`, a command with its options, in `folder`. Appends its complaint to
// `report`.
bool build_native(const GString *text, const char *compiler, const char *folder, GString *report);

typedef struct NativeRun {
    bool crashed; // in some other way than by a fault
    Ending ending;
    bool matches; // the evaluator's values, if it finished
} NativeRun;

// Runs what was built, in a process of its own. Appends what that printed to `account`.
NativeRun run_native(const Program *program, const Bench *bench, const Evaluation *evaluation,
                     const char *folder, GString *account);
