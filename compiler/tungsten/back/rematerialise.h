// Rematerialisation. A value that was loaded once, from words that keep it for as long as it lives,
// needs no slot when it is spilled: it is read again where it came from. The same goes for a
// constant.
#pragma once

#include "compiler/tungsten/back/liveness.h"

typedef struct Rematerialiser Rematerialiser;

// It holds for as long as the routine's code and `ranges` stay as they are.
Rematerialiser *rematerialiser_new(Arena *arena, const AsmRoutine *routine,
                                   const LiveRange *ranges);

// The move that alone gives the register its value, if its source can be read again; else NULL.
const AsmInstruction *rematerialising_move(Rematerialiser *remat, int number);
