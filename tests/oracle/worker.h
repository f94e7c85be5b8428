// A child process that holds the trials, so that a crash or a hang is only one more verdict.
#pragma once

#include "tests/oracle/trial.h"

typedef struct Worker Worker;

Worker *worker_new(const char *c_compiler); // as for judge_kernel
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

// As `judge_kernel`. The process serves one kernel after another, and is replaced if it dies.
Verdict try_kernel(Worker *worker, const char *text, guint32 variant, GString *report);
