#pragma once

#include "runtime/machine/pe/queues.h"

// Notes in a transfer's thread when its queues let it move.
INLINE void look_at_queues(Pe *pe, Thread *thread) {
    const Plan *plan = thread->plan;
    thread->ready = thread->arrival = input_ready(pe, plan);
    if (thread->arrival != NEVER)
        thread->ready = later(thread->arrival, output_ready(pe, plan));
    else if (!is_fifo(plan->input))
        pe->gang->inlets[plan->input]->awaited |= lane_bit(pe->lane);
}

// The first cycle from `cycle` on that no transfer booked while the lane was in flow.
Time first_unbooked(const Pe *pe, unsigned ramps, Time cycle);

// When a transfer could move an element, unless another goes first.
INLINE Time element_cycle(const Pe *pe, int slot) {
    const Thread *thread = &pe->threads[slot];
    const Plan *plan = thread->plan;
    Time cycle = MAX(thread->ready, *pe_clock(pe, slot));
    if (plan->ramps >> RAMP_DOWN & 1) cycle = MAX(cycle, pe->ramp_free[RAMP_DOWN]);
    if (plan->ramps >> RAMP_UP & 1) cycle = MAX(cycle, pe->ramp_free[RAMP_UP]);
    if (!opcode_moves(plan->opcode)) cycle = MAX(cycle, pe->datapath_free);
    return G_UNLIKELY(cycle < pe->booked_until) ? first_unbooked(pe, plan->ramps, cycle) : cycle;
}

// Moves an element at `now`, and then more before `end`; if `unbroken`, only one in every cycle.
void move_elements(Pe *pe, int slot, Time now, Time end, bool unbroken);

// Does the next elements of a plain receive, with no thought of time.
void receive_elements(Pe *pe, Thread *thread, const uint32_t *wavelets, uint32_t count);

// Its clock is at the end of its last element.
void finish_transfer(Pe *pe, int slot);

// What a transfer's next element has waited for, from the start of the leg until `until`.
Tally transfer_waits(Pe *pe, int slot, Time until);
