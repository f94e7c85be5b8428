// The scalar optimiser. Each pass needs cfg_analyse to hold for the routine, and leaves it holding.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// Turns into SSA values the small storages that one routine uses, at constant offsets only. Drops
// the stores to storage that nothing reads.
void promote_storage(Module *module);

// Folds instructions, phis and branches, drops dead code and joins blocks, until nothing changes.
// The block before a loop's header and the block after its latch may be merged with others.
void simplify_routine(Module *module, Routine *routine);

// Finds the module's `rounding_unknown` and `rounding_changes`.
void find_rounding(Module *module);
