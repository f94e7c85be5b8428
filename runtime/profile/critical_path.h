// The chain of work that set a run's length. It is found backwards from the thread that ended last:
// at each wait, it goes on with whatever ended that wait.
#pragma once

#include "runtime/machine/history.h"

enum { MOST_VISITS = 5000 };

// How the path goes from one PE to the next.
typedef enum Handover {
    HANDOVER_NONE,    // it ends
    HANDOVER_WAVELET, // the next waited for what this one sent
    HANDOVER_ROOM,    // the next was held up until this one took a wavelet
} Handover;

typedef struct LineCost {
    uint32_t instruction; // one of the line's
    uint64_t cycles;
} LineCost;

// The path's stay on one PE. From `until` to the start of the next, it is in the fabric.
typedef struct Visit {
    uint32_t x, y;
    uint64_t from, until;
    GArray *lines; // of LineCost, in the order in which they were left
    Handover handover;
    int color; // on which this PE sent or took that wavelet
} Visit;

// Every cycle from `from` to `until` is counted once: at an instruction, or in the fabric.
typedef struct CriticalPath {
    uint64_t from, until;
    bool whole; // else the journal did not reach back to the run's start
    uint64_t in_fabric;
    GPtrArray *kernels; // of each, a Tally for each instruction; NULL if the path avoids it
    uint64_t *pes;      // the cycles on each, at y * the layout's width + x
    uint64_t visit_count;
    GArray *visits; // the last MOST_VISITS, in order of time
} CriticalPath;

// Of a stopped machine, from cycle `began`. After a fault, it leads to the first. NULL without a
// journal.
CriticalPath *critical_path_new(const Image *image, Machine *machine, uint64_t began);
void critical_path_free(CriticalPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CriticalPath, critical_path_free)
