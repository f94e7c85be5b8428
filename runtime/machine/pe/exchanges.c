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

// Counts the inlets in which some lane is empty, and has the gang called when none is.
INLINE void note_starvation(Gang *gang, const Uop *first, const Uop *join) {
    gang->starved = 0;
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->input == NO_QUEUE) continue;
        Inlet *inlet = gang->inlets[uop->plan->input];
        inlet->awaited = lanes_with((WordPair *)inlet->rings, gang->all, RING_COUNTS, 0);
        gang->starved += inlet->starves = inlet->awaited != 0;
    }
}

// Each send follows the last, at a time that is known from the task's.
void exchange_begin(Gang *gang, int slot, const Uop *first) {
    const Uop *join = first + first->exchanges;
    WordPair *clocks = gang_clocks(gang, slot);
    plane_add(clocks, gang->all, join->acts - first->acts);
    add_tasks(gang, (TaskCohort){gang->all, join, join->immediate, slot, TASK_JOINING});
    gang->exchange = first;
    gang->starved = UINT8_MAX;
    int32_t sent = 0;
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->output == NO_QUEUE) continue;
        const Course course = {gang, .cohort.plan = uop->plan};
        uint32_t count = uop->plan->count;
        if (G_UNLIKELY(!gang->outlets[output_color(&course)]))
            wire_gang(gang, output_color(&course), 2 * count + 1);
        sent = MAX(sent, uop->acts);
        Plane start = plus(load(clocks), sent - join->acts);
        Lanes unsent = count == 1 ? send_from(&course, start, 1) : send_from(&course, start, count);
        if (G_UNLIKELY(unsent)) return exchange_dissolve(gang, uop, unsent);
        sent += (int32_t)count;
    }
    note_starvation(gang, first, join);
}

typedef struct Receipt {
    Ring ring;
    Plane from, until;
} Receipt;

// Whether all the lanes can take all their wavelets as one batch.
INLINE bool is_even(Gang *gang, const Plan *plan, Ring *ring) {
    const Inlet *inlet = gang->inlets[plan->input];
    return !(inlet->dormant | inlet->presumed) &&
           take_input(inlet, gang->all, plan->count, ring) == gang->all &&
           ring->count >= plan->count;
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

// Of the first lane and of the last, between which most gangs have all their sorts of neighbour.
static void find_outer_outlets(const Gang *gang, const Plan *plan, Channel *const *outer[2]) {
    Channel *const *outlets = gang->outlets[gang->program->object->outputs[plan->output].color];
    outer[0] = outlets + first_lane(gang->all);
    outer[1] = outlets + (MOST_LANES - 1 - __builtin_clzll(gang->all));
}

// The next exchange is likely to be as this one. Each follows chains of pointers, and if all follow
// each link together, their misses overlap.
static void prefetch_exchange(const Gang *gang, const Uop *first, const Uop *join) {
    const size_t plane = gang->width * sizeof(WordPair);
    Channel *const *places[2 * FABRIC_QUEUES];
    int count = 0;
    prefetch(gang->memory, MIN(gang->memory_words / 2, 32) * plane);
    prefetch(gang_clocks(gang, gang->tasks->slot), plane);
    prefetch(gang_file(gang, gang->tasks->slot), plane);
    for (const Uop *uop = first; uop != join; uop++) {
        const Plan *plan = uop->plan;
        if (plan->input != NO_QUEUE) prefetch(gang->inlets[plan->input], CACHE_LINE + plane);
        if (plan->output == NO_QUEUE) continue;
        find_outer_outlets(gang, plan, places + count);
        for (int end = 0; end < 2; end++) prefetch(places[count++], 1);
    }
    for (int i = 0; i < count; i++) prefetch(*places[i], sizeof(Channel));
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->input == NO_QUEUE) continue;
        Slots slots = inlet_slots(gang->inlets[uop->plan->input], 0);
        for (uint32_t i = 0; i < MIN(2 * uop->plan->count, slots.ring->capacity); i++)
            prefetch(slot_stamp(slots, ring_index(*slots.ring, i)), 2 * plane);
    }
    for (int i = 0; i < count; i++) {
        prefetch(output_rings(*places[i]), plane);
        prefetch((*places[i])->inlet, 1);
    }
}

// The slots in other gangs that the sends will fill.
static void prefetch_sends(const Gang *gang, const Uop *first, const Uop *join) {
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->output == NO_QUEUE) continue;
        Channel *const *outer[2];
        find_outer_outlets(gang, uop->plan, outer);
        for (int end = 0; end < 2; end++) {
            const Channel *channel = *outer[end];
            if (!channel->inlet || channel->inlet->gang == gang) continue;
            Slots slots = channel->slots;
            prefetch(channel->inlet->gang, 2 * CACHE_LINE);
            for (uint32_t i = 0; i < uop->plan->count; i++) {
                uint32_t nth = (slots.ring->count + i) % slots.ring->capacity;
                prefetch(slot_stamp(slots, ring_index(*slots.ring, nth)) - channel->writer_lane,
                         2 * slots.width * sizeof(WordPair));
            }
        }
    }
}

bool exchange_end(Gang *gang) {
    const Uop *first = gang->exchange, *join = first + first->exchanges;
    if (gang->starved) return false;
    if (gang->shard->gangs_outgrow_cache) prefetch_exchange(gang, first, join);
    Receipt receipts[FABRIC_QUEUES], *receipt = receipts;
    for (const Uop *uop = first; uop != join; uop++)
        if (uop->plan->input != NO_QUEUE && !is_even(gang, uop->plan, &receipt++->ring))
            return gang_unfuse(gang), false;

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
    if (gang->shard->gangs_outgrow_cache) prefetch_sends(gang, first, join);
    gang->exchange = NULL;
    *gang->tasks = (TaskCohort){gang->all, join + 1, .slot = gang->tasks->slot};
    return true;
}
