// Turns what an Observer is told into the spans of a trace.
#pragma once

#include "runtime/profile/trace.h"

typedef struct Tracer Tracer;

// Has the machine heed the PEs in the area.
Tracer *tracer_new(const Image *image, Machine *machine, Trace *trace, Area area);
void tracer_free(Tracer *tracer);

// The observer's hooks. They pass over the other PEs.
void tracer_instruction(Tracer *tracer, const ThreadPlace *place);
void tracer_transfer(Tracer *tracer, const ThreadPlace *place, uint64_t end, uint64_t working,
                     bool sending);

// Ends what was still under way when the run stopped, at cycle `end`.
void tracer_close(Tracer *tracer, uint64_t end);
