// A run over time, from a machine with MachineOptions.journal: where the cycles went in each slice
// of it, and what each thread and router did, as far back as the journal reaches.
#pragma once

#include "runtime/machine/observe.h"

// What slices count: each kind of Spent, and then, for each of a router's links, the cycles that
// wavelets waited for it: behind another color, as machine_link_waits counts, or another input.
enum { SLICED_LINKS = SPENT_KINDS, SLICED_KINDS = SLICED_LINKS + PORT_C };

// Cycles by time and place. A cell is a square of PEs, and one PE unless the mesh is large. Slices
// double in length whenever the run outgrows them.
typedef struct Slices {
    const Layout *layout;
    uint32_t side, columns, rows;   // of cells
    uint32_t *cell_of;              // a PE's column or row, from the fabric's corner, to its cell's
    uint64_t origin;                // the cycle at which the first slice starts
    uint32_t shift;                 // a slice is 1 << shift cycles
    uint32_t room, first, end;      // only those from `first` to `end` may have counts
    uint64_t *counts[SLICED_KINDS]; // by slice, row and column; NULL while all are zero
} Slices;

// Up to where the machine has stopped, with the waits that are not over. NULL without a journal.
Slices *machine_slices(Machine *machine);
void slices_free(Slices *slices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slices, slices_free)

// A transfer's doings are the kinds of Spent. A task has two more ways to wait.
typedef enum Doing {
    DOING_JOINING = SPENT_KINDS, // for a thread to finish
    DOING_QUEUING,               // for the task that has the processor
    DOING_KINDS
} Doing;

// What a queue is joined to: a color, or one of these.
enum { CONDUIT_FIFO = 32, NO_CONDUIT = 255 }; // FIFOs count up from the first

// A stretch of one thread's time, in which it waits for one thing or moves elements without a gap.
typedef struct Episode {
    uint64_t from, until;
    uint32_t instruction;
    int doing;             // a Spent or a Doing
    uint8_t input, output; // a transfer's conduits
    uint32_t period;       // from one of its elements to the next
    int awaited;           // the thread that ended a task's wait
} Episode;

// A task's cycles at one instruction.
typedef struct Cost {
    uint32_t instruction, cycles;
} Cost;

// Time in which a task ran instructions without waiting. Its costs are in the order in which their
// instructions were first reached, and last until the next query.
typedef struct Burst {
    uint64_t from, until;
    const Cost *costs;
    uint32_t count;
} Burst;

// A wavelet's passage through a router.
typedef struct Hop {
    uint64_t arrived, left;
    Port input;
    bool swapped; // it came as the partner color
    unsigned outputs;
} Hop;

// Reads the journal of a stopped machine, from the end backwards.
typedef struct History History;

// NULL without a journal.
History *history_new(Machine *machine);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

// The cycle at which the journal was begun.
uint64_t history_start(const History *history);
// The thread that was the last to do anything, with the cycle at which it stopped. False if none.
bool history_last_thread(const History *history, ThreadPlace *place);
// Promises that no query will be for a later cycle, which keeps queries short.
void history_rewind(History *history, uint64_t cycle);
// Whether a query since the last call came to a part of the journal that had been overwritten.
bool history_ran_out(History *history);

// These find the last that began before the place's cycle. They use its x, y and thread.
bool history_episode(History *history, const ThreadPlace *place, Episode *episode);
bool history_burst(History *history, const ThreadPlace *place, Burst *burst);

// The last that left as `color` by `cycle`, and used one of `inputs` and one of `outputs`. A router
// notes only those for which it made a choice; the rest went as the one before them, or as painted.
bool history_hop(History *history, uint32_t x, uint32_t y, int color, uint64_t cycle,
                 unsigned inputs, unsigned outputs, Hop *hop);
