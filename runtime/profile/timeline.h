// Turns what an Observer is told into the stretches of a trace.
#pragma once

#include "runtime/profile/trace.h"

typedef struct Timeline Timeline;

// Has the machine heed the PEs in the trace's window.
Timeline *timeline_new(const Image *image, Machine *machine, Trace *trace, TraceWindow window);
void timeline_free(Timeline *timeline);

// The observer's hooks. They pass over the other PEs.
void timeline_instruction(Timeline *timeline, const ThreadPlace *place);
void timeline_transfer(Timeline *timeline, const ThreadPlace *place, uint64_t end, uint64_t working,
                       bool sending);

// Ends what was still under way when the run stopped, at cycle `end`.
void timeline_close(Timeline *timeline, uint64_t end);
