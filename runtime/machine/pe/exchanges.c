// An exchange is a run of short sends and receives on microthreads, and then their join: a halo,
// most often. A whole gang makes one as a superinstruction. No thread's clock, cohort or booking
// outlives it, so none is stored. Where anything is out of the ordinary, it dissolves into those.
#include "runtime/machine/pe/batch.h"

enum { SENDS_BETWEEN_REVIEWS = 16 };

#define SWAP(pair)                                                                                 \
    do {                                                                                           \
        typeof(*(pair)) was_first = (pair)[0];                                                     \
        (pair)[0] = (pair)[1], (pair)[1] = was_first;                                              \
    } while (0)

// Of the latest send that must have left the channel before the next one enters. It is placed as if
// it were the writer's plane.
INLINE const WordPair *taking_in_the_way(const ShortcutOut *target) {
    bool older = target->holds > 1 && !(target->inlet->posted[0] & target->lanes);
    return target->inlet->takings[older] + target->shift;
}

INLINE bool shortcut_is_full(const ShortcutOut *target) {
    return target->inlet->posted[target->holds - 1] & target->lanes;
}

INLINE bool shortcuts_have_room(const Outbox *outbox, Plane start, uint32_t count) {
    for (int i = 0; i < outbox->target_count; i++) {
        const ShortcutOut *target = &outbox->targets[i];
        if (shortcut_is_full(target) ||
            any(both(mask_of(lanes_shifted(target->lanes, -target->shift)),
                     less(start, plus(load(taking_in_the_way(target)), count + target->credit)))))
            return false;
    }
    return true;
}

// Whether the send would find a channel too full, whose reader will say when it has made room.
static bool finds_crowd(const Course *course) {
    const Outbox *outbox = outbox_of(course->gang, course->cohort.plan);
    if (!outbox) return false;
    for (int i = 0; i < outbox->target_count; i++)
        if (shortcut_is_full(&outbox->targets[i])) return outbox->targets[i].inlet->crowded = true;
    Batch batch = {0};
    FOR_EACH_OUTPUT (batch, course, course->gang->all & ~outbox->direct) {
        const Channel *channel = batch.channel;
        if (batch.out.count + course->cohort.plan->count <= channel->path.capacity) continue;
        if (!shard_owns(course->gang->shard, channel->path.last.y)) return true;
        if (channel->inlet && channel->inlet->halo) return channel->inlet->crowded = true;
    }
    return false;
}

bool exchange_waits(Gang *gang, const Uop *first) {
    if (gang->indulged) return false;
    for (const Uop *uop = first; uop != first + first->exchanges; uop++)
        if (uop->plan->output != NO_QUEUE && finds_crowd(&(Course){gang, .cohort.plan = uop->plan}))
            return gang->short_of_room = true;
    return false;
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

// The fewest cycles from a join to the PE's next send. A dormant thread could make one at any time.
INLINE uint32_t respite_after(const Program *program, const Uop *join) {
    return program->lives_on ? 0 : program->code[join->instruction].lookahead;
}

// Each send follows the last, at a time that is known from the task's.
void exchange_begin(Gang *gang, const Uop *first) {
    const Uop *join = first + first->exchanges;
    const WordPair *clocks = gang_clocks(gang, gang->tasks->slot);
    gang->exchange = first;
    gang->starved = UINT8_MAX;
    int32_t sent = 0;
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->output == NO_QUEUE) continue;
        const Course course = {gang, .cohort.plan = uop->plan};
        Outbox *outbox = ready_outbox(&course);
        uint32_t count = uop->plan->count;
        if (count > 1) outbox->respite = MIN(outbox->respite, respite_after(gang->program, join));
        sent = MAX(sent, uop->acts);
        Plane start = plus(load(clocks), sent - join->acts);
        Lanes unsent = count == 1 ? send_from(&course, outbox, start, 1)
                                  : send_from(&course, outbox, start, count);
        if (G_UNLIKELY(gang->tallies) && unsent != gang->all) {
            tally_lanes(gang, uop->instruction, gang->all & ~unsent, SPENT_CONTENDED,
                        sent - uop->acts);
            tally_lanes(gang, uop->instruction, gang->all & ~unsent, SPENT_COPYING, count);
        }
        if (G_UNLIKELY(unsent)) return exchange_dissolve(gang, uop, unsent);
        sent += (int32_t)count;
    }
    note_starvation(gang, first, join);
}

// A receive whose wavelets come in a row takes every cycle that older ones leave, from when the
// first is there. So on a clock that skips their cycles, it takes one stretch. These are the ramp's
// stretches, oldest first, each on the clock that skips those before it.
typedef struct Stretches {
    Plane starts[FABRIC_QUEUES * MOST_EXCHANGED];
    uint32_t lengths[FABRIC_QUEUES * MOST_EXCHANGED];
    int count;
} Stretches;

INLINE void add_stretch(Stretches *ramp, Plane start, uint32_t length) {
    ramp->starts[ramp->count] = start;
    ramp->lengths[ramp->count++] = length;
}

// The first free cycle from `cycle` on, by the clock that skips the `older` stretches; and back.
INLINE Plane skipping(const Stretches *ramp, int older, Plane cycle) {
    for (int i = 0; i < older; i++)
        cycle = lesser_of(cycle, greater_of(ramp->starts[i], plus(cycle, -ramp->lengths[i])));
    return cycle;
}

INLINE Plane unskipping(const Stretches *ramp, int older, Plane cycle) {
    for (int i = older; i--;)
        cycle = choose(less(cycle, ramp->starts[i]), cycle, plus(cycle, ramp->lengths[i]));
    return cycle;
}

// The `older` stretches as some lanes have them: those with no gap between them are one.
INLINE void condense(Stretches *own, const Stretches *ramp, int older, Mask mask) {
    own->count = 0;
    for (int i = 0; i < older; i++)
        if (i && !any(but_not(mask, equal(ramp->starts[i - 1], ramp->starts[i]))))
            own->lengths[own->count - 1] += ramp->lengths[i];
        else
            add_stretch(own, ramp->starts[i], ramp->lengths[i]);
}

typedef struct Receipt {
    Plane taking;  // when the first wavelet is taken, were the others just before the last
    Batch ringed;  // the lanes that do not pull
    Lanes blurred; // in which they are not
    int older;     // its first stretch
    bool trickles; // some lane's wavelets come with gaps, so each has a stretch of its own
} Receipt;

// Whether those lanes can take all their wavelets as one batch. It counts as full if any is.
INLINE bool is_even(Gang *gang, const Plan *plan, Batch *ringed) {
    enum { PLACE = RING_TAKEN - 1 - RING_COUNTS };
    const Inlet *inlet = gang->inlets[plan->input];
    const WordPair *rings = (WordPair *)inlet->rings;
    Lanes lanes = ringed->lanes = gang->all & ~inlet->pulling;
    if (!lanes) return true;
    ringed->in = inlet->rings[first_lane(lanes)];
    if (lanes_with(rings, lanes, RING_COUNTS, ringed->in.capacity * RING_COUNT))
        ringed->in.count = ringed->in.capacity;
    return !(inlet->dormant | inlet->presumed) && lanes_alike(rings, lanes, PLACE) == lanes &&
           !lanes_in(less(only(load(rings), RING_COUNTS), splat(plan->count * RING_COUNT)), lanes);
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

// A shortcut keeps only one time for each taking, so a blurred one must be over before the writer
// could send again.
static bool blur_is_harmless(const Inlet *inlet, Lanes blurred, Plane taking) {
    for (int i = 0; i < inlet->source_count; i++) {
        const ShortcutIn *source = &inlet->sources[i];
        Plane next_send = plus(load(source->parcels[0]), source->outbox->respite - source->credit);
        if (any(both(mask_of(source->lanes & blurred), less(next_send, taking)))) return false;
    }
    return true;
}

// Gives the receipt its cycles, and puts `end` off until it is over. False if it cannot be made.
INLINE bool time_receipt(const Course *course, Receipt *receipt, Stretches *ramp, Plane issued,
                         Plane *end, uint32_t count) {
    const Inlet *inlet = inlet_of(course);
    const Lanes ringed = receipt->ringed.lanes;
    const int older = receipt->older = ramp->count;
    End in = ringed ? input_end(course, receipt->ringed) : (End){0};
    const Plane arrived = greater_of(issued, pull(inlet, 0, ringed ? load(in.slot) : issued));
    Plane start = skipping(ramp, older, arrived);
    receipt->trickles = ringed && holds_up(in, mask_of(ringed), arrived, 1, count, 1);
    for (uint32_t i = 0; receipt->trickles && i < count; i++) {
        Plane arrival = choose(mask_of(ringed), load(end_step(&in)), arrived);
        start = greater_of(start, plus(skipping(ramp, older, arrival), -i));
        add_stretch(ramp, start, 1);
    }
    if (!receipt->trickles) add_stretch(ramp, start, count);
    Plane until = plus(unskipping(ramp, older, plus(start, count - 1)), 1);
    *end = greater_of(*end, choose(less(issued, arrived), plus(until, COMPLETION_CYCLES), until));
    receipt->taking = plus(until, -count);
    if (count == 1) return true;
    receipt->blurred = lanes_in(less(unskipping(ramp, older, ramp->starts[older]), receipt->taking),
                                course->gang->all);
    Lanes doubtful = (receipt->blurred | inlet->blurred) & inlet->pulling;
    return !doubtful || blur_is_harmless(inlet, doubtful, receipt->taking);
}

// When the `nth` wavelet is taken, by the clock that skips the older stretches.
INLINE Plane turn_of(const Receipt *receipt, const Stretches *ramp, uint32_t nth) {
    return plus(ramp->starts[receipt->older + (receipt->trickles ? nth : 0)], nth);
}

// While the rings still have the arrivals.
static void tally_receipt(const Course *course, const Uop *uop, const Receipt *receipt,
                          const Stretches *ramp, Plane issued) {
    Gang *gang = course->gang;
    const Lanes ringed = receipt->ringed.lanes;
    End in = ringed ? input_end(course, receipt->ringed) : (End){0};
    Plane first = pull(inlet_of(course), 0, ringed ? load(end_step(&in)) : issued);
    Plane starved = difference(greater_of(issued, first), issued);
    for (uint32_t i = 1; receipt->trickles && i < uop->plan->count; i++) {
        Plane able = plus(unskipping(ramp, receipt->older, turn_of(receipt, ramp, i - 1)), 1);
        Plane arrival = choose(mask_of(ringed), load(end_step(&in)), able);
        starved = sum(starved, difference(greater_of(able, arrival), able));
    }
    tally_plane(gang, uop->instruction, gang->all, SPENT_RECEIVING, starved);
    tally_plane(gang, uop->instruction, gang->all, SPENT_CONTENDED,
                difference(receipt->taking, sum(issued, starved)));
    tally_lanes(gang, uop->instruction, gang->all, SPENT_COPYING, uop->plan->count);
}

INLINE void stamp_takings(End in, const Receipt *receipt, const Stretches *ramp, uint32_t count) {
    const Mask mask = mask_of(receipt->ringed.lanes);
    if (count == 1 || !(receipt->blurred & receipt->ringed.lanes))
        return write_stamps(in, mask, receipt->taking, count, 1);
    Stretches older;
    condense(&older, ramp, receipt->older, mask);
    for (uint32_t i = 0; i < count; i++)
        store_some(end_step(&in), mask, unskipping(&older, older.count, turn_of(receipt, ramp, i)));
}

// A longer halo is copied a source at a time, which touches only the cache lines that it must.
INLINE void pull_parcels(const Course *course, Inlet *inlet, uint32_t count) {
    const size_t width = course->gang->width;
    Row row = row_of(DOWN, course, course->gang->all);
    const bool merges = count == 1 || row.narrow;
    for (size_t nth = 1; merges && nth <= count; nth++)
        row_write(&row, width, mask_of(inlet->pulling), pull(inlet, nth, splat(0)));
    for (int i = 0; !merges && i < inlet->source_count; i++) {
        const ShortcutIn source = inlet->sources[i];
        const Mask mask = mask_of(source.lanes & inlet->pulling);
        Row rest = row;
        for (size_t nth = 1; nth <= count; nth++, rest.word += rest.stride)
            copy_some(row_plane(&rest, width), mask, source.parcels[0] + nth * source.width);
    }
    inlet->pulled |= inlet->pulling;
    for (ShortcutIn *source = inlet->sources; source != inlet->sources + inlet->source_count;
         source++) {
        if (source->lanes & inlet->pulling) SWAP(source->parcels);
        inlet->pulling |= source->lanes;
    }
    inlet->posted[0] = inlet->posted[1];
    inlet->posted[1] = 0;
}

INLINE void receive(const Course *course, const Receipt *receipt, const Stretches *ramp,
                    uint32_t count) {
    Inlet *inlet = inlet_of(course);
    SWAP(inlet->takings);
    store_some(inlet->takings[0], mask_of(course->gang->all), receipt->taking);
    if (count > 1) inlet->blurred = receipt->blurred & ~inlet->pulling;
    inlet->doubt -= inlet->doubt > 0;
    if (inlet->source_count) pull_parcels(course, inlet, count);
    Batch batch = receipt->ringed;
    if (!batch.lanes) return relieve_crowd(inlet);
    stamp_takings(input_end(course, batch), receipt, ramp, count);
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
            prefetch(taking_in_the_way(target), gang->width * sizeof(WordPair));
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
    Stretches ramp;
    ramp.count = 0;
    const Plane joined = load(clocks);
    Plane end = joined;
    int32_t sent = 0;
    bool timed = true;
    receipt = receipts;
    for (const Uop *uop = first; uop != join && timed; uop++) {
        const Course course = {gang, .cohort.plan = uop->plan};
        const Plane issued = plus(joined, uop->acts - join->acts);
        if (uop->plan->input == NO_QUEUE)
            sent = MAX(sent, uop->acts) + (int32_t)uop->plan->count;
        else if (uop->plan->count == 1)
            time_receipt(&course, receipt++, &ramp, issued, &end, 1);
        else
            timed = time_receipt(&course, receipt++, &ramp, issued, &end, uop->plan->count);
    }
    end = greater_of(end, plus(joined, sent - join->acts));
    Mask all = mask_of(gang->all);
    if (G_UNLIKELY(!timed || any(but_not(all, less(end, splat(gang->shard->cap))))))
        return gang_unfuse(gang), false;
    store(clocks, all, plus(end, join[1].acts - join->acts));

    receipt = receipts;
    for (const Uop *uop = first; uop != join; uop++) {
        if (uop->plan->input == NO_QUEUE) continue;
        const Course course = {gang, .cohort.plan = uop->plan};
        if (G_UNLIKELY(gang->tallies))
            tally_receipt(&course, uop, receipt, &ramp, plus(joined, uop->acts - join->acts));
        if (uop->plan->count == 1)
            receive(&course, receipt++, &ramp, 1);
        else
            receive(&course, receipt++, &ramp, uop->plan->count);
    }
    if (gang->shard->gangs_outgrow_cache) prefetch_targets(gang, first, join);
    gang->exchange = NULL;
    *gang->tasks = (TaskCohort){gang->all, gang->tasks->uop + 1, .slot = gang->tasks->slot};
    return true;
}
