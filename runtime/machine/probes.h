// Reading PEs as they run. A probe takes no simulated time and changes nothing, and lanes stay in
// their gangs. So each PE is read when it gets there, by the host thread that runs it, and in no
// order with the other PEs.
#pragma once

#include "runtime/machine/machine.h"

// What to read on the PEs of one kernel.
typedef struct ProbeSite {
    int kernel;
    uint32_t instruction; // to read before; not used with a period
    Operand place;        // memory, a register or a constant; with a period, plain memory
    uint32_t words;
} ProbeSite;

// Of some PEs at once, each a lane. It lasts only for the call that gives it.
typedef struct Reading {
    const ProbeSite *site;
    uint32_t first, count;  // of the site's words
    int worker;             // the host thread, below MOST_HOST_THREADS
    uint64_t lanes;         // a set
    const uint32_t *places; // for each lane: x in the low half, and y in the high
    const uint32_t *times;  // for each lane, after `cycle`; NULL if all are at that
    uint64_t cycle;

    // For reading_copy
    const uint16_t *plane; // if the site has at most two words: lane 0's, with each next two later
    const struct Gang *gang;
    int slot;
} Reading;

static inline uint64_t reading_cycle(const Reading *reading, int lane) {
    return reading->cycle + (reading->times ? reading->times[lane] : 0);
}

void reading_gather(const Reading *reading, int lane, uint32_t first, uint32_t count,
                    uint16_t *words);

// Copies `count` of a lane's words, from `first` of the site's.
static inline void reading_copy(const Reading *reading, int lane, uint32_t first, uint32_t count,
                                uint16_t *words) {
    if (!reading->plane) return reading_gather(reading, lane, first, count, words);
    words[0] = reading->plane[2 * lane + first];
    words[count - 1] = reading->plane[2 * lane + first + count - 1];
}

typedef struct Probe {
    // With a period, memory is read as it is when each multiple of that begins, up to the end of
    // the run. Words may be given again for the same cycle, and then the later are right; and a
    // reading for a cycle that the run has not reached is to be ignored.
    uint64_t period;
    const GArray *sites;

    void *context;
    void (*take)(void *context, const Reading *reading);
    // The run begins a leg, in which it may have to go back. If it does, this is called `again`,
    // and the readings of that leg are to be forgotten.
    void (*begin_leg)(void *context, bool again);
} Probe;

// Whether this rank runs a row, and so has its readings.
bool machine_has_row(const Machine *machine, uint32_t y);
