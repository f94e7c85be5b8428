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

typedef struct Reading {
    uint32_t x, y;
    int worker; // the host thread, below MOST_HOST_THREADS
    uint64_t cycle;
    const ProbeSite *site;
    uint32_t first, count; // of the site's words

    const struct Gang *gang; // for reading_copy
    int lane, slot;
} Reading;

// Copies `count` of the site's words, from `first`. Only for the time of the call that gave it.
void reading_copy(const Reading *reading, uint32_t first, uint32_t count, uint16_t *words);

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
