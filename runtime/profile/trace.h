// What each thread did and when, as Chrome trace JSON for Perfetto.
#pragma once

#include "runtime/profile/timeline.h"

enum { MAX_TRACE_EVENTS = 200000 };

typedef struct TraceWindow {
    uint64_t x, y, width, height;
    uint64_t from, until; // cycles
} TraceWindow;

typedef struct Trace Trace;

// Past `most_events`, the window's end is brought forward, so the trace is whole as far as it goes.
Trace *trace_new(const Image *image, TraceWindow window, size_t most_events);
void trace_free(Trace *trace);

void trace_add(Trace *trace, const Stretch *stretch);

// Warns if the window had to be cut.
bool trace_write(Trace *trace, const char *path, Diagnostics *diagnostics);
