// Where each virtual register holds a value that is still needed.
#pragma once

#include "compiler/tungsten/back/assembly.h"

// The routine's instruction number i reads at time 2i, and writes at 2i + 1.
typedef struct Stretch {
    int from, to; // `to` is not part of it
    struct Stretch *next;
} Stretch;

typedef struct Life {
    Stretch *stretches; // in order; NULL for a register that no instruction names
    Width width;
    double weight; // what it would cost to keep it in memory
} Life;

// By register. `*end` is the first time after the routine.
Life *find_lives(Arena *arena, const AsmRoutine *routine, int *end);

bool lives_overlap(const Life *first, const Life *second);
void life_absorb(Life *life, Life *other); // which must not overlap it
