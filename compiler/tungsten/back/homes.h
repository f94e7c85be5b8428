// A value that was loaded once, from words that keep it for as long as it lives, needs no slot when
// it is spilled: it is read again where it came from. The same goes for a constant.
#pragma once

#include "compiler/tungsten/back/liveness.h"

typedef struct Homes Homes;

// They hold for as long as the routine's code and `lives` stay as they are.
Homes *find_homes(Arena *arena, const AsmRoutine *routine, const Life *lives);

// The move that alone gives the register its value, if its source is such a home; else NULL.
const AsmInstruction *home_move(Homes *homes, int number);
