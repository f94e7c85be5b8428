// An exchange is a run of short sends and receives on microthreads, and then their join: a halo,
// most often. A whole gang makes one as a superinstruction. No thread's clock, cohort or booking
// outlives it, so none is stored. Where anything is out of the ordinary, it dissolves into those.
#include "runtime/machine/pe/batch.h"
#include "runtime/machine/pe/calendar.h"

enum { SENDS_BETWEEN_REVIEWS = 16 };

#define SWAP(pair)                                                                                 \
    do {                                                                                           \
        typeof(*(pair)) was_first = (pair)[0];                                                     \
        (pair)[0] = (pair)[1], (pair)[1] = was_first;                                              \
    } while (0)

// Of the send before the last one, placed as if it were the writer's plane.
INLINE const WordPair *taking_before_last(const ShortcutOut *target) {
    return target->inlet->takings[!(target->inlet->posted[0] & target->lanes)] + target->shift;
}

// A channel holds two sends, so there is room if the one before last was taken soon enough.
INLINE bool shortcuts_have_room(const Outbox *outbox, Plane start, uint32_t count) {
    for (int i = 0; i < outbox->target_count; i++) {
        const ShortcutOut *target = &outbox->targets[i];
        if (target->inlet->posted[1] & target->lanes ||
            any(both(mask_of(lanes_shifted(target->lanes, -target->shift)),
                     less(start, plus(load(taking_before_last(target)), count + target->credit)))))
            return false;
    }
    return true;
}

INLINE void post_parcel(const Course *course, Outbox *outbox, Plane start, uint32_t count) {
    const Gang *gang = course->gang;
    const size_t width = gang->width;
    const Mask mask = mask_of(gang->all);
    WordPair *parcel = outbox->parcels[0];
    Row row = row_of(UP, course, gang->all);
    store_some(parcel, mask, start);
    for (size_t i = 1; i <= count; i++) store_some(parcel + i * width, mask, row_read(&row, width));
    SWAP(outbox->parcels);
    for (int i = 0; i < outbox->target_count; i++) {
        Inlet *inlet = outbox->targets[i].inlet;
        Lanes lanes = outbox->targets[i].lanes;
        inlet->posted[1] |= inlet->posted[0] & lanes;
        inlet->posted[0] |= lanes;
        if (inlet->awaited & lanes) inlet_wake(inlet, lanes, gang->shard->safe + 1);
    }
}

// Returns the lanes in which it could not.
INLINE Lanes send_from(const Course *course, Outbox *outbox, Plane start, uint32_t count) {
    Lanes unsent = course->gang->all;
    if (outbox->direct && G_LIKELY(shortcuts_have_room(outbox, start, count))) {
        post_parcel(course, outbox, start, count);
        unsent &= ~outbox->direct;
    }
    Batch batch = {0};
    FOR_EACH_OUTPUT (batch, course, course->gang->all & ~outbox->direct)
        if (G_LIKELY(send_batch_of_copies(course, batch, &start, count))) unsent &= ~batch.lanes;
    return unsent;
}

INLINE Outbox *ready_outbox(const Course *course) {
    Gang *gang = course->gang;
    const Plan *plan = course->cohort.plan;
    if (G_UNLIKELY(!outbox_of(gang, plan))) wire_gang(gang, output_color(course), 0);
    Outbox *outbox = outbox_of(gang, plan);
    if (G_UNLIKELY(outbox->halo != plan->count ||
                   (outbox->direct != gang->all && !(++outbox->sends % SENDS_BETWEEN_REVIEWS))))
        outbox_review(gang, outbox, plan->count);
    return outbox;
}

// Counts the inlets in which some lane is empty, and has the gang called when none is.
INLINE void note_starvation(Gang *gang, const Uop *first, const Uop *join) {
    gang->starved = 0;
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->input == NO_QUEUE) continue;
        Inlet *inlet = gang->inlets[uop->plan->input];
        if (G_UNLIKELY(inlet->halo != uop->plan->count)) inlet_expect(inlet, uop->plan->count);
        inlet->awaited = gang->all & ~inlet->posted[0];
        if (inlet->awaited & ~inlet->pulling)
            inlet->awaited = lanes_with((WordPair *)inlet->rings, inlet->awaited, RING_COUNTS, 0);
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
        Outbox *outbox = ready_outbox(&course);
        uint32_t count = uop->plan->count;
        sent = MAX(sent, uop->acts);
        Plane start = plus(load(clocks), sent - join->acts);
        Lanes unsent = count == 1 ? send_from(&course, outbox, start, 1)
                                  : send_from(&course, outbox, start, count);
        if (G_UNLIKELY(unsent)) return exchange_dissolve(gang, uop, unsent);
        sent += (int32_t)count;
    }
    note_starvation(gang, first, join);
}

typedef struct Receipt {
    Batch ringed; // the lanes that do not pull
    Plane from, until;
} Receipt;

// Whether those lanes can take all their wavelets as one batch.
INLINE bool is_even(Gang *gang, const Plan *plan, Batch *ringed) {
    const Inlet *inlet = gang->inlets[plan->input];
    Lanes lanes = ringed->lanes = gang->all & ~inlet->pulling;
    return !lanes || (!(inlet->dormant | inlet->presumed) &&
                      take_input(inlet, lanes, plan->count, &ringed->in) == lanes &&
                      ringed->in.count >= plan->count);
}

// The `nth` plane of the next parcels, in the lanes that pull. The first becomes their arrivals.
INLINE Plane pull(const Inlet *inlet, size_t nth, Plane others) {
    for (int i = 0; i < inlet->source_count; i++) {
        const ShortcutIn *source = &inlet->sources[i];
        Plane plane = load(source->parcels[0] + nth * source->width);
        others = choose(mask_of(source->lanes & inlet->pulling),
                        nth ? plane : plus(plane, source->latency), others);
    }
    return others;
}

// Books the receipt, and puts `end` off until it is over. False if it is held up on the way.
INLINE bool time_receipt(const Course *course, Receipt *receipt, Calendar *calendar, Plane issued,
                         Plane *end) {
    const Lanes lanes = course->gang->all, ringed = receipt->ringed.lanes;
    const uint32_t count = course->cohort.plan->count;
    End in = ringed ? input_end(course, receipt->ringed) : (End){0};
    Plane arrived = greater_of(issued, pull(inlet_of(course), 0, ringed ? load(in.slot) : issued));
    Plane barrier;
    Plane from = receipt->from = go_round(calendar, 1 << RAMP_DOWN, lanes, arrived, &barrier);
    Plane until = receipt->until = plus(from, count);
    calendar->bookings[calendar->count++] =
        (Booking){lanes, (WordPair *)&receipt->from, (WordPair *)&receipt->until};
    *end = greater_of(*end, choose(less(issued, arrived), plus(until, COMPLETION_CYCLES), until));
    return count == 1 || !(any(both(mask_of(lanes), less(barrier, until))) ||
                           (ringed && holds_up(in, mask_of(ringed), from, 1, count, 1)));
}

INLINE void pull_parcels(const Course *course, Inlet *inlet, uint32_t count) {
    Row row = row_of(DOWN, course, course->gang->all);
    for (size_t nth = 1; nth <= count; nth++)
        row_write(&row, course->gang->width, mask_of(inlet->pulling), pull(inlet, nth, splat(0)));
    inlet->pulled |= inlet->pulling;
    for (ShortcutIn *source = inlet->sources; source != inlet->sources + inlet->source_count;
         source++) {
        if (source->lanes & inlet->pulling) SWAP(source->parcels);
        inlet->pulling |= source->lanes;
    }
    inlet->posted[0] = inlet->posted[1];
    inlet->posted[1] = 0;
}

INLINE void receive(const Course *course, const Receipt *receipt, uint32_t count) {
    Inlet *inlet = inlet_of(course);
    SWAP(inlet->takings);
    store_some(inlet->takings[0], mask_of(course->gang->all), receipt->from);
    inlet->doubt -= inlet->doubt > 0;
    if (inlet->source_count) pull_parcels(course, inlet, count);
    Batch batch = receipt->ringed;
    if (!batch.lanes) return;
    write_stamps(input_end(course, batch), mask_of(batch.lanes), receipt->from, count, 1);
    sample_around(course, batch, count, false);
    copy_elements(DOWN, course, batch, count);
    sample_around(course, batch, count, true);
    settle_input(inlet, batch, count);
}

// The next exchange is likely to be as this one. Each follows chains of pointers, and if all follow
// each link together, their misses overlap.
static void prefetch_exchange(const Gang *gang, const Uop *first, const Uop *join) {
    const size_t plane = gang->width * sizeof(WordPair);
    for (const Uop *uop = first; uop != join; uop++)
        if (uop->plan->input != NO_QUEUE)
            prefetch(gang->inlets[uop->plan->input], sizeof(Inlet));
        else
            prefetch(outbox_of(gang, uop->plan), sizeof(Outbox));
    prefetch(gang_clocks(gang, gang->tasks->slot), plane);
    prefetch(gang_file(gang, gang->tasks->slot), plane);
    prefetch(gang->memory, MIN(gang->memory_words / 2, 32) * plane);
    for (const Uop *uop = first; uop != join; uop++)
        if (uop->plan->input != NO_QUEUE)
            prefetch(gang->inlets[uop->plan->input]->sources, 2 * CACHE_LINE);
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->input == NO_QUEUE) continue;
        const Inlet *inlet = gang->inlets[uop->plan->input];
        for (int i = 0; i < inlet->source_count; i++)
            prefetch(inlet->sources[i].parcels[0], (1 + inlet->halo) * plane);
        for (int age = 0; age < 2; age++) prefetch(inlet->takings[age], plane);
    }
    for (const Uop *uop = first; uop != join; uop++) {
        const Outbox *outbox = uop->plan->input == NO_QUEUE ? outbox_of(gang, uop->plan) : NULL;
        if (!outbox || !outbox->direct) continue;
        prefetch(outbox->parcels[0], (1 + outbox->halo) * plane);
        for (int i = 0; i < outbox->target_count; i++) prefetch(outbox->targets[i].inlet, 1);
    }
}

// What the sends will read of other gangs.
static void prefetch_targets(const Gang *gang, const Uop *first, const Uop *join) {
    for (const Uop *uop = first; uop != join; uop++) {
        const Outbox *outbox = uop->plan->input == NO_QUEUE ? outbox_of(gang, uop->plan) : NULL;
        for (int i = 0; outbox && i < outbox->target_count; i++) {
            const ShortcutOut *target = &outbox->targets[i];
            if (target->inlet->gang == gang) continue;
            prefetch(target->inlet->gang, 2 * CACHE_LINE);
            prefetch(taking_before_last(target), gang->width * sizeof(WordPair));
        }
    }
}

bool exchange_end(Gang *gang) {
    const Uop *first = gang->exchange, *join = first + first->exchanges;
    if (gang->starved) return false;
    if (gang->shard->gangs_outgrow_cache) prefetch_exchange(gang, first, join);
    Receipt receipts[FABRIC_QUEUES], *receipt = receipts;
    for (const Uop *uop = first; uop != join; uop++)
        if (uop->plan->input != NO_QUEUE && !is_even(gang, uop->plan, &receipt++->ringed))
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
    if (gang->shard->gangs_outgrow_cache) prefetch_targets(gang, first, join);
    gang->exchange = NULL;
    *gang->tasks = (TaskCohort){gang->all, join + 1, .slot = gang->tasks->slot};
    return true;
}
