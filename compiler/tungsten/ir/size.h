// Rough sizes, for the passes that trade memory for time.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// In instructions.
int block_size(const Block *block);

// What one such pass may spend: half of what seems free, as selection and spilling will add to the
// code. Nothing in a compilation for size.
int words_to_spend(const Module *module);
