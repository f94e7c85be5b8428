// What the scheduler needs to know of a gang that has stopped.
#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/flow.h"

void hand_over(Gang *gang, Lanes lanes) {
    FOR_EACH_BIT (lane, lanes) pe_order(gang, lane);
}

// A task goes on no sooner than the threads that it awaits have got to.
static Time task_resumes(const Gang *gang, const TaskCohort *cohort, int lane) {
    Time cycle = gang_clocks(gang, cohort->slot)[lane];
    FOR_EACH_BIT (slot, cohort->awaits) cycle = MAX(cycle, gang_clocks(gang, slot)[lane]);
    return cycle;
}

// No transfer of the lane, issued or to come, moves before this.
static Time lane_present(const Gang *gang, int lane) {
    if (gang->ordered >> lane & 1) return gang->shard->safe;
    Time earliest = NEVER;
    for (int i = 0; i < gang->transfer_count; i++)
        if (gang->transfers[i].lanes >> lane & 1)
            earliest = MIN(earliest, gang_clocks(gang, gang->transfers[i].slot)[lane]);
    for (const TaskCohort *task = gang->tasks; task != gang->tasks + gang->task_count; task++)
        if (task->lanes >> lane & 1) earliest = sooner(earliest, task_resumes(gang, task, lane));
    return earliest;
}

bool calendar_weed(Gang *gang, Calendar *calendar) {
    int count = 0;
    FOR_EACH_BIT (lane, gang->all) {
        Time present = lane_present(gang, lane);
        int kept = 0;
        for (int i = 0; i < calendar->count; i++) {
            Booking *booking = &calendar->bookings[i];
            if (!(booking->lanes >> lane & 1)) continue;
            booking->lanes &= ~lane_bit(lane);
            if (booking->until[lane] <= present) continue;
            Booking *to = &calendar->bookings[kept++];
            to->lanes |= lane_bit(lane);
            to->from[lane] = booking->from[lane];
            to->until[lane] = booking->until[lane];
        }
        count = MAX(count, kept);
    }
    calendar->count = count;
    return count + LARGEST_BATCH <= MOST_BOOKINGS;
}

// When a lane could move the next element, if no other transfer were in its way; or NEVER.
static Time element_ready(Gang *gang, const TransferCohort *cohort, int lane) {
    const Plan *plan = cohort->plan;
    Time cycle = gang_clocks(gang, cohort->slot)[lane];
    if (plan->input != NO_QUEUE)
        cycle = later(cycle, slots_front(inlet_slots(gang->inlets[plan->input], lane)));
    if (plan->output == NO_QUEUE || cycle == NEVER) return cycle;
    Outlet outlet = find_outlet(gang, lane, gang->program->object->outputs[plan->output].color);
    if (!outlet.channel) return cycle;
    Slots slots = channel_slots(outlet.channel, outlet.nth);
    if (ring_is_shallow(outlet.channel, *slots.ring)) return cycle;
    return later(cycle, channel_room(outlet.channel, slots));
}

static Time task_due(const Gang *gang, const TaskCohort *cohort) {
    Time due = NEVER;
    FOR_EACH_BIT (lane, lanes_released(gang, cohort))
        due = sooner(due, task_resumes(gang, cohort, lane));
    const Decoded *next = &gang->program->code[cohort->uop->instruction];
    bool heeded = gang->program->heeded || gang->heeded;
    // The horizon follows the safe time, and is not to leap.
    uint64_t ahead =
        cohort->state == TASK_RUNNABLE && !heeded ? MIN(next->lookahead, gang->shard->stride) : 0;
    return due == NEVER ? NEVER : MIN(due + ahead, NEVER - 1);
}

// It is due no sooner than its first transfer was issued.
static Time exchange_due(const Gang *gang) {
    const WordPair *joined = gang_clocks(gang, gang->tasks->slot);
    Time due = NEVER;
    FOR_EACH_BIT (lane, gang->all) due = MIN(due, joined[lane]);
    return due + gang->exchange->acts - gang->tasks->uop->acts;
}

Time flow_due(Gang *gang) {
    if (gang->blocked) return NEVER;
    Time due = gang->exchange ? exchange_due(gang) : NEVER;
    for (int i = 0; i < gang->task_count && !gang->exchange; i++)
        due = sooner(due, task_due(gang, &gang->tasks[i]));
    for (int i = 0; i < gang->transfer_count && due > gang->shard->safe; i++) {
        const TransferCohort *cohort = &gang->transfers[i];
        const WordPair *clocks = gang_clocks(gang, cohort->slot);
        FOR_EACH_BIT (lane, cohort->lanes & ~lanes_starved(gang, cohort))
            if (clocks[lane] < due) due = sooner(due, element_ready(gang, cohort, lane));
    }
    // What is left at the cap is for ordered lanes to stop exactly.
    return due == NEVER ? NEVER : CLAMP(due, gang->shard->safe, gang->shard->cap - 1);
}

Lanes laggards(const Gang *gang) {
    Lanes behind = 0;
    for (const TaskCohort *cohort = gang->tasks; cohort != gang->tasks + gang->task_count;
         cohort++) {
        if (cohort->state != TASK_JOINING && cohort->state != TASK_TRANSFERRING) continue;
        const WordPair *laps = gang_laps(gang, cohort->uop);
        uint32_t most = 0;
        FOR_EACH_BIT (lane, cohort->lanes) most = MAX(most, laps[lane]);
        FOR_EACH_BIT (lane, cohort->lanes) behind |= (Lanes)(laps[lane] < most) << lane;
    }
    return behind;
}

void hand_over_juniors(Gang *gang) {
    const Shard *shard = gang->shard;
    Time limit = shard->safe + 1 == shard->cap ? NEVER - 1 : shard->safe;
    Lanes held[RAMPS] = {0}, due = 0;
    for (int i = 0; i < gang->transfer_count; i++) {
        const TransferCohort *cohort = &gang->transfers[i];
        unsigned ramps = cohort->plan->ramps;
        FOR_EACH_BIT (lane,
                      cohort->lanes & ~lanes_starved(gang, cohort) & lanes_behind(held, ramps))
            if (element_ready(gang, cohort, lane) <= limit) due |= lane_bit(lane);
        hold_ramps(held, ramps, cohort->lanes);
    }
    hand_over(gang, due);
}
