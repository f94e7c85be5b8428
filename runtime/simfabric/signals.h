// The signals that ask a run to stop and keep its state.
#pragma once

#include <signal.h>
#include <stdbool.h>

// A handler can reach nothing but a global.
extern volatile sig_atomic_t stop_requested;

// From now on Ctrl-C sets stop_requested, and a second one ends the process at once.
void catch_ctrl_c(void);

// The same for those by which a batch system, or the loss of a terminal, ends a job.
void catch_batch_signals(void);
