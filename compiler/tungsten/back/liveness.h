// Where each virtual register holds a value that is still needed.
#pragma once

#include "compiler/tungsten/back/assembly.h"

// The routine's instruction number i reads at time 2i, and writes at 2i + 1.
typedef struct LiveSegment {
    int from, to; // `to` is not part of it
    struct LiveSegment *next;
} LiveSegment;

typedef struct LiveRange {
    LiveSegment *segments; // in order; NULL for a register that no instruction names
    Width width;
    double weight; // what it would cost to keep it in memory
} LiveRange;

// By register. `*end` is the first time after the routine.
LiveRange *find_live_ranges(Arena *arena, const AsmRoutine *routine, int *end);

bool ranges_overlap(const LiveRange *first, const LiveRange *second);
void range_absorb(LiveRange *range, LiveRange *other); // which must not overlap it
