// What is done for one lane at a time, because it is rare or may fault.
#pragma once

#include "runtime/machine/pe/memory.h"
#include "runtime/machine/state/journal.h"

// A vector instruction's plan, as one lane's descriptors make it.
typedef struct Planning {
    KeptPlan *kept; // valid until the shard next plans
    Dsr *dsrs;
    Dsr room[DSR_COUNT];
} Planning;

// Returns why the instruction cannot run, or NULL.
const char *plan_for(Planning *planning, Seat seat, int slot, const Uop *uop);

// Moves on the descriptors that keep their place, in lanes that planned alike.
void advance_lanes(Planning *planning, Gang *gang, Lanes lanes);

// Rewinds the descriptor that has run out, and returns where the task goes on; NULL after a fault.
const Uop *leave_loop(Planning *planning, Seat seat, int slot, const Uop *uop);

// Does one element of any plan. `wavelet` is what it receives, and becomes what it sends. False
// after a fault.
bool element_run(const Act *act, const Plan *plan, uint64_t element,
                 uint32_t scalars[OPERAND_COUNT], uint32_t *wavelet);

// Whether what a micro-operation does may depend on when it is done, relative to the router.
bool may_reach_router(Seat seat, int slot, const Uop *uop);

// Carries out a micro-operation that the interpreter has left, and that concerns no other thread.
// Returns the next, for which it has set the task's clock; NULL after a fault.
const Uop *perform(Seat seat, int slot, const Uop *uop);

static inline Spent spent_on_elements(const Plan *plan) {
    return opcode_moves(plan->opcode) ? SPENT_COPYING : SPENT_COMPUTING;
}

// The journal's entry for a transfer's elements. Its waits differ only in `doing`.
Entry transfer_entry(Gang *gang, Lanes lanes, const Plan *plan, uint32_t instruction);

static inline void tally_lane(Seat seat, uint32_t instruction, Spent spent, uint32_t cycles) {
    Gang *gang = seat.gang;
    if (G_LIKELY(!gang->tallies)) return;
    gang->shard->tallies[gang->program->kernel][instruction].cycles[spent] += (int32_t)cycles;
    gang->tallies[spent * gang->width + seat.lane] += cycles;
}
