// Turns what an Observer is told into stretches of time, each spent by a thread on one instruction.
#pragma once

#include "runtime/machine/observe.h"

// Cycles of threads. Threads of one PE can overlap, so a PE's may add up to more than the run's.
typedef struct Cycles {
    uint64_t computing;
    uint64_t sending, receiving; // stalled on a full or an empty queue
} Cycles;

static inline uint64_t cycles_stalled(Cycles cycles) { return cycles.sending + cycles.receiving; }
static inline uint64_t cycles_total(Cycles cycles) {
    return cycles.computing + cycles_stalled(cycles);
}

static inline void cycles_add(Cycles *sum, Cycles more) {
    *sum = (Cycles){sum->computing + more.computing, sum->sending + more.sending,
                    sum->receiving + more.receiving};
}

// Time spent at a `join`, or while another task has its turn, is in no stretch.
typedef struct Stretch {
    const ThreadPlace *place;
    uint64_t start; // in place of the place's own cycle
    Cycles cycles;
} Stretch;

// Each thread's stretches come in order.
typedef void StretchSink(void *context, const Stretch *stretch);

typedef struct Timeline Timeline;

Timeline *timeline_new(const Image *image, Machine *machine, StretchSink *sink, void *context);
void timeline_free(Timeline *timeline);

// Has the machine report only what takes a varying time, except on the PEs that are heeded. The
// other instructions then make no stretches, and the machine counts them.
void timeline_skip_scalars(const Timeline *timeline);

void timeline_instruction(Timeline *timeline, const ThreadPlace *place);
void timeline_transfer(Timeline *timeline, const ThreadPlace *place, uint64_t end, uint64_t working,
                       bool sending);

// Ends what was still under way when the run stopped, at cycle `end`.
void timeline_close(Timeline *timeline, uint64_t end);
