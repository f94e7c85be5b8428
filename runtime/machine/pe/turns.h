// The tasks of a PE that is ordered, and their turns on its processor.
#pragma once

#include "runtime/machine/state/pe.h"

// A lane that is this near the cap stays ordered.
enum { FLOW_MARGIN = 8192 };

static inline uint32_t able_tasks(const Pe *pe) {
    return pe->live & pe->tasks & ~(pe->transferring | pe->joining | pe->faulted);
}

// When the holder next acts, or when a task can have the processor.
INLINE Time look_at_tasks(const Pe *pe) {
    if (pe->holder != NO_SLOT)
        return pe->faulted >> pe->holder & 1 ? NEVER : *pe_clock(pe, pe->holder);
    Time soonest = NEVER;
    FOR_EACH_BIT (slot, able_tasks(pe)) soonest = MIN(soonest, *pe_clock(pe, slot));
    return MAX(soonest, MAX(pe->turn_free, pe->datapath_free));
}

static inline void wait_until(Pe *pe, Time time) {
    if (time != pe->actor.due) agenda_book(&pe->gang->shard->ordered, pe->tile, DUTY_PE, time);
    pe->actor.due = time;
}

// Makes the tasks' act at `now`, and perhaps the holder's next, if that is before `end`, and
// no later than `last` unless transfers cannot matter to it.
// False if the PE has to wait or has gone into flow, or the observer has stopped the run.
bool act_as_task(Pe *pe, Time now, Time last, Time end);

// How far the elements that have yet to be computed may put the holder's instructions off.
uint64_t delays_to_come(const Pe *pe);
