// What each thread did and when, as Chrome trace JSON for Perfetto.
#pragma once

#include "runtime/data/tiling.h"
#include "runtime/machine/observe.h"

enum { MAX_TRACE_EVENTS = 200000 };

typedef struct TraceWindow {
    Area area;
    uint64_t from, until; // cycles
} TraceWindow;

typedef struct Trace Trace;

// Past `most_events`, the window's end is brought forward, so the trace is whole as far as it goes.
Trace *trace_new(const Image *image, TraceWindow window, size_t most_events);
void trace_free(Trace *trace);

// Names a thread of a PE.
uint32_t trace_track(const Trace *trace, const ThreadPlace *place);

// A thread's time on one instruction, from the place's cycle. Time spent at a `join`, or while
// another task has its turn, is in no span.
typedef struct TraceSpan {
    ThreadPlace place;
    uint64_t waiting, working;
    bool sending; // it waited for room, not for wavelets
} TraceSpan;

// Each thread's spans must come in order.
void trace_add(Trace *trace, const TraceSpan *span);

// Warns if the window had to be cut.
bool trace_write(Trace *trace, const char *path, Diagnostics *diagnostics);
