// The parts of a loop, and what the passes ask about one.
#pragma once

#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/ir/cfg.h"

// A loop with this many levels inside it is never simple, and may hold anything.
enum { MOST_OPTIMISED_LEVELS = 12 };

#define EACH_LOOP_BLOCK(block, routine, loop)                                                      \
    for (Block *block = (loop)->header; block; block = loop_block_after(routine, loop, block))

static inline Block *loop_block_after(const Routine *routine, const Loop *loop,
                                      const Block *block) {
    return block->id + 1 < loop->first + loop->count ? routine->blocks->pdata[block->id + 1] : NULL;
}

static inline bool is_invariant(const Loop *loop, const Value *value) {
    return !cfg_in_loop(loop, value->block);
}

// The statement that the loop came from.
Site *loop_site(const Loop *loop);

// The parts of a loop `index in [lower, upper)`.
typedef struct LoopCounter {
    Value *index, *lower, *upper;
} LoopCounter;
// The step of a `counted` branch; 0 for any other instruction.
int stepping_counter(const Value *branch, LoopCounter *counter);
// The same, if the step is 1.
static inline bool unit_counter(const Value *branch, LoopCounter *counter) {
    return stepping_counter(branch, counter) == 1;
}

// The block that does nothing but lead into the loop, or NULL. Lowering gives each loop one.
Block *loop_preheader(const Loop *loop);

// Whether it has a preheader, and one latch, which is the only way out.
bool loop_is_simple(const Routine *routine, const Loop *loop);

// With a preheader and one latch, the argument of a header's phi for the first round, and for the
// next.
static inline Value **entering_slot(const Loop *loop, const Value *phi) {
    return &phi->args[loop->header->predecessors[0] == loop->latch];
}
static inline Value *first_value(const Loop *loop, const Value *phi) {
    return ir_resolve(*entering_slot(loop, phi));
}
static inline Value *next_value(const Loop *loop, const Value *phi) {
    return ir_arg(phi, loop->header->predecessors[0] != loop->latch);
}

// Adds a phi to such a header. Its next value is the caller's to set.
Value *loop_phi(Builder *builder, const Loop *loop, Value *first);
void set_next_value(const Loop *loop, Value *phi, Value *next);

// Builds at the end of the preheader, in the loop's name.
Builder before_loop(Module *module, Routine *routine, const Loop *loop);

bool loop_may_hold(const Routine *routine, const Loop *loop, bool (*test)(const Value *value));

// Whether work may move from it to a preheader: it has one, and holds no barrier.
bool loop_allows_motion(const Routine *routine, const Loop *loop);

// An estimate of the registers that the loop leaves free where it is busiest; negative if it
// spills.
int spare_registers(const Routine *routine, const Loop *loop);

// Adds to the loop's remark, unless it says that already.
void remark_on_loop(Module *module, const Loop *loop, const char *format, ...) G_GNUC_PRINTF(3, 4);
