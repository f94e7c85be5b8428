// A lone PE's task while it runs, as translated code sees it.
#pragma once

#include "runtime/machine/code/plan.h"

// What a tallied kernel's translation counts at one micro-operation of its fast code. How often
// each was run follows from these.
typedef struct Counter {
    int64_t events;   // how often a jump was taken; or the cycles of a moving sweep
    int64_t arrivals; // how often the code was entered here, less how often it was left
} Counter;

typedef struct Core {
    // The task's base time is `threshold - slack`. When the slack runs out, it must look at the
    // clock.
    int64_t slack, threshold;
    int64_t limit; // no instruction acts from then on
    void *file, *dsrs, *memory;
    Counter *counters;
    int32_t last_addresses[2]; // in that memory, of a word and of a pair
    uint32_t alone;            // 1 if the PE has no other transfer or task, so that some may inline
} Core;

// Makes a transfer that `inlines`, and takes its wait from the slack. False if it cannot, this
// time. The plan is the micro-operation's.
typedef bool InlineTransfer(Core *core, const Uop *uop, const Plan *plan);
typedef InlineTransfer *InlineTransferFor(const Uop *uop);

// Runs from a micro-operation that has an entry. Returns one that is the interpreter's to carry
// out; but if the slack has run out, the one that is next.
typedef const Uop *Translated(Core *core, const Uop *uop);
