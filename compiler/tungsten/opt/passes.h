// The scalar optimiser. Each pass needs cfg_analyse to hold for the routine, and leaves it holding.
#pragma once

#include "compiler/tungsten/ir/ir.h"

// Turns into SSA values the small storages that one routine uses, at constant offsets only. Drops
// the stores to storage that nothing reads.
void promote_storage(Module *module);

// Folds instructions, phis and branches, drops dead code and joins blocks, over a few rounds.
// The block before a loop's header and the block after its latch may be merged with others.
void simplify_routine(Module *module, Routine *routine);

// The same after edges have changed: it does not need cfg_analyse to hold.
void analyse_and_simplify(Module *module, Routine *routine);

// Finds the module's `rounding_unknown` and `rounding_changes`.
void find_rounding(Module *module);

// Each of the rest is described at the head of its file. These may run before the vectoriser:
void propagate_constants(Module *module, Routine *routine);   // propagate.c
void number_values(Module *module, Routine *routine);         // value_numbering.c
void thread_jumps(Module *module, Routine *routine);          // jump_threading.c
void count_loops(Module *module, Routine *routine);           // counted_loops.c
void tidy_subscript_checks(Module *module, Routine *routine); // subscripts.c
void convert_ifs(Module *module, Routine *routine);           // if_conversion.c
void expand_divisions(Module *module, Routine *routine);      // divide.c

// These only once threads are allocated:
void remove_dead_stores(Module *module);                  // dead_stores.c
void hoist_invariants(Module *module, Routine *routine);  // hoist.c
void keep_totals_in_registers(Module *module);            // totals.c
void unroll_loops(Module *module);                        // unroll.c
void gather_offsets(Module *module, Routine *routine);    // offsets.c
void reduce_inductions(Module *module, Routine *routine); // induction.c
void carry_values(Module *module, Routine *routine);      // carry.c
void unroll_uncounted_loops(Module *module);              // unroll.c
void sink_values(Module *module, Routine *routine);       // sink.c
void hoist_constants(Module *module, Routine *routine);   // constants.c
