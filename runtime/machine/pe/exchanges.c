// An exchange is a run of short sends and receives on microthreads, and then their join: a halo,
// most often. A whole gang makes one as a superinstruction. No thread's clock, cohort or booking
// outlives it, so none is stored. Where anything is out of the ordinary, it dissolves into those.
#include "runtime/machine/pe/batch.h"
#include "runtime/machine/pe/calendar.h"

// Returns the lanes in which it could not.
INLINE Lanes send_from(const Course *course, Plane start, uint32_t count) {
    Lanes unsent = course->gang->all;
    Batch batch = {0};
    FOR_EACH_OUTPUT (batch, course, course->gang->all) {
        if (G_UNLIKELY(!has_room(batch, start, count, 1))) continue;
        write_stamps(output_end(batch), mask_of(batch.lanes),
                     plus(start, send_delay(course, batch)), count, 1);
        copy_elements(UP, course, batch, count);
        settle_output(course->gang->shard, batch, count);
        unsent &= ~batch.lanes;
    }
    return unsent;
}

// Each send follows the last, at a time that is known from the task's.
void exchange_begin(Gang *gang, int slot, const Uop *first) {
    const Uop *join = first + first->exchanges;
    WordPair *clocks = gang_clocks(gang, slot);
    plane_add(clocks, gang->all, join->acts - first->acts);
    add_tasks(gang, (TaskCohort){gang->all, join, join->immediate, slot, TASK_JOINING});
    gang->exchange = first;
    int32_t sent = 0;
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->output == NO_QUEUE) continue;
        const Course course = {gang, .cohort.plan = uop->plan};
        uint32_t count = uop->plan->count;
        sent = MAX(sent, uop->acts);
        Plane start = plus(load(clocks), sent - join->acts);
        Lanes unsent = count == 1 ? send_from(&course, start, 1) : send_from(&course, start, count);
        if (G_UNLIKELY(unsent)) return exchange_dissolve(gang, uop, unsent);
        sent += (int32_t)count;
    }
}

typedef struct Receipt {
    Ring ring;
    Plane from, until;
} Receipt;

typedef enum Supply { SUPPLY_WHOLE, SUPPLY_AWAITED, SUPPLY_UNEVEN } Supply;

INLINE Supply find_supply(Gang *gang, const Plan *plan, Ring *ring) {
    Inlet *inlet = gang->inlets[plan->input];
    if (G_UNLIKELY(inlet->dormant | inlet->presumed)) return SUPPLY_UNEVEN;
    if (take_input(inlet, gang->all, plan->count, ring) == gang->all && ring->count >= plan->count)
        return SUPPLY_WHOLE;
    inlet->awaited = lanes_with((WordPair *)inlet->rings, gang->all, RING_COUNTS, 0);
    return inlet->awaited ? SUPPLY_AWAITED : SUPPLY_UNEVEN;
}

// Books the receipt, and puts `end` off until it is over. False if it is held up on the way.
INLINE bool time_receipt(const Course *course, Receipt *receipt, Calendar *calendar, Plane issued,
                         Plane *end) {
    const Lanes lanes = course->gang->all;
    const uint32_t count = course->cohort.plan->count;
    End in = input_end(course, (Batch){lanes, .in = receipt->ring});
    Plane arrived = greater_of(issued, load(in.slot)), barrier;
    Plane from = receipt->from = go_round(calendar, 1 << RAMP_DOWN, lanes, arrived, &barrier);
    Plane until = receipt->until = plus(from, count);
    calendar->bookings[calendar->count++] =
        (Booking){lanes, (WordPair *)&receipt->from, (WordPair *)&receipt->until};
    *end = greater_of(*end, choose(less(issued, arrived), plus(until, COMPLETION_CYCLES), until));
    return count == 1 || !(any(both(mask_of(lanes), less(barrier, until))) ||
                           holds_up(in, mask_of(lanes), from, 1, count, 1));
}

INLINE void receive(const Course *course, const Receipt *receipt, uint32_t count) {
    Batch batch = {course->gang->all, .in = receipt->ring};
    write_stamps(input_end(course, batch), mask_of(batch.lanes), receipt->from, count, 1);
    sample_around(course, batch, count, false);
    copy_elements(DOWN, course, batch, count);
    sample_around(course, batch, count, true);
    settle_input(inlet_of(course), batch, count);
}

bool exchange_end(Gang *gang) {
    const Uop *first = gang->exchange, *join = first + first->exchanges;
    Receipt receipts[FABRIC_QUEUES], *receipt = receipts;
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->input == NO_QUEUE) continue;
        Supply supply = find_supply(gang, uop->plan, &receipt++->ring);
        if (supply == SUPPLY_UNEVEN) gang_unfuse(gang);
        if (supply != SUPPLY_WHOLE) return false;
    }

    WordPair *clocks = gang_clocks(gang, gang->tasks->slot);
    Booking bookings[FABRIC_QUEUES];
    Calendar calendar = {.bookings = bookings};
    const Plane joined = load(clocks);
    Plane end = joined;
    int32_t sent = 0;
    bool unhindered = true;
    for (const Uop *uop = first; uop != join && unhindered; uop++) {
        if (uop->plan->input == NO_QUEUE)
            sent = MAX(sent, uop->acts) + (int32_t)uop->plan->count;
        else
            unhindered =
                time_receipt(&(Course){gang, .cohort.plan = uop->plan}, &receipts[calendar.count],
                             &calendar, plus(joined, uop->acts - join->acts), &end);
    }
    end = greater_of(end, plus(joined, sent - join->acts));
    Mask all = mask_of(gang->all);
    if (G_UNLIKELY(!unhindered || any(but_not(all, less(end, splat(gang->shard->cap))))))
        return gang_unfuse(gang), false;
    store(clocks, all, plus(end, join[1].acts - join->acts));

    receipt = receipts;
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->input == NO_QUEUE) continue;
        const Course course = {gang, .cohort.plan = uop->plan};
        if (uop->plan->count == 1)
            receive(&course, receipt++, 1);
        else
            receive(&course, receipt++, uop->plan->count);
    }
    gang->exchange = NULL;
    *gang->tasks = (TaskCohort){gang->all, join + 1, .slot = gang->tasks->slot};
    return true;
}
