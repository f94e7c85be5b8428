// A line on the terminal that shows how a long run is going.
#pragma once

#include "runtime/machine/machine.h"

typedef struct Progress {
    gint64 started, next_due; // in microseconds
    bool shown;
} Progress;

// Has the machine report to it, if standard error is a terminal.
void progress_attach(Progress *progress, MachineOptions *options);
void progress_start(Progress *progress);
void progress_erase(Progress *progress);
