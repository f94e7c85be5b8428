// Times and moves some elements of a transfer in flow. The oldest on a ramp goes first and books
// the cycles that it takes, so each is timed once, and in step across its lanes.
#include "runtime/machine/pe/batch.h"
#include "runtime/machine/pe/calendar.h"
#include "runtime/machine/state/journal.h"

static void compute_elements(const Course *course, Batch batch) {
    Gang *gang = course->gang;
    const Plan *plan = course->cohort.plan;
    Elements elements = {plan, gang_scalars(gang, course->cohort.slot), course->cohort.done,
                         .count = course->count};
    if (plan->ramps & DOWN) {
        elements.in = (Slots){&batch.in, inlet_of(course)->slots, gang->width};
        elements.taken = batch.in.head;
    }
    if (plan->ramps & UP) {
        Slots slots = batch.channel->slots;
        elements.out = (Slots){&batch.out, slots.first - batch.channel->writer_lane, slots.width};
        elements.put = ring_index(batch.out, batch.out.count);
    }
    round_as(gang, first_lane(batch.lanes));
    elements_run(gang, batch.lanes, &elements);
}

INLINE void move_data(unsigned ramps, const Course *course, Batch batch, uint32_t count) {
    if (G_LIKELY(course->cohort.plan->copies))
        copy_elements(ramps, course, batch, count);
    else
        compute_elements(course, batch);
}

// Stores the clock that follows the course. A receive that has waited for its first wavelet ends
// late; and a task goes on from its transfer.
INLINE void end_course(unsigned ramps, const Course *course, Lanes lanes, Plane clock, Mask slept) {
    Gang *gang = course->gang;
    const TransferCohort *cohort = &course->cohort;
    Lanes *sleepers = &gang->strands[cohort->slot].slept;
    if (ramps & DOWN && cohort->done) slept = mask_of(*sleepers & lanes);
    if (cohort->done + course->count < cohort->plan->count) {
        if (ramps & DOWN) *sleepers = (*sleepers & ~lanes) | lanes_in(slept, lanes);
    } else {
        const Decoded *decoded = &gang->program->code[cohort->instruction];
        if (ramps & DOWN) clock = choose(slept, plus(clock, COMPLETION_CYCLES), clock);
        if (cohort->plan->slot == NO_SLOT) clock = plus(clock, decoded[1].acts - decoded->ends);
    }
    store(gang_clocks(gang, cohort->slot) + origin_of(lanes), mask_of(lanes), clock);
}

static void tally_waits(const Course *course, Lanes lanes, uint32_t element,
                        const Plane whens[WHENS]) {
    Gang *gang = course->gang;
    Mask mask = mask_of(lanes);
    for (int when = 0; gang->shard->journal && when < WHENS; when++)
        store(gang->shard->journal->whens[element][when] + origin_of(lanes), mask, whens[when]);
    Plane clock = greater_of(whens[WHEN_FREE], splat(gang->shard->machine->now));
    for (Spent spent = SPENT_RECEIVING; spent <= SPENT_CONTENDED; spent++) {
        Plane end = whens[WHEN_ARRIVED + spent - SPENT_RECEIVING];
        if (!any(both(mask, less(clock, end)))) continue;
        Plane cycles = difference(greater_of(clock, end), clock);
        tally_plane(gang, course->cohort.instruction, lanes, spent, cycles);
        clock = sum(clock, cycles);
    }
}

// Whether the batch is sure to be over before the cap, however it is held up. Stamps never fall.
static bool clears_cap(const Course *course, Batch batch, Plane latest) {
    const Gang *gang = course->gang;
    const Plan *plan = course->cohort.plan;
    size_t at = origin_of(batch.lanes), last = course->count - 1;
    Time limit = gang->shard->cap - course->count * plan_period(plan);
    FOR_EACH_RAMP (ramp, plan->ramps) {
        latest = greater_of(latest, load(gang->calendars[ramp].floor + at));
        limit -= gang->calendars[ramp].count * LARGEST_BATCH;
    }
    if (plan->ramps & DOWN)
        latest = greater_of(latest, load(slot_stamp(inlet_slots(inlet_of(course), (int)at),
                                                    ring_index(batch.in, last))));
    if (plan->ramps & UP) {
        batch.out.count += last;
        latest = greater_of(latest, plus(load(output_end(batch).slot), room_delay(batch)));
    }
    return !any(but_not(mask_of(batch.lanes), less(latest, splat(limit))));
}

// For lanes that may be held up on the way. False if it refuses them.
INLINE bool time_singly_as(unsigned ramps, Course *course, Batch batch) {
    Gang *gang = course->gang;
    const Lanes lanes = batch.lanes;
    const unsigned books = course->books & ramps;
    const uint32_t period = plan_period(course->cohort.plan);
    Plane clock = load(gang_clocks(gang, course->cohort.slot) + origin_of(lanes));
    if (!clears_cap(course, batch, clock)) return course->refused |= lanes, false;
    End in = ramps & DOWN ? input_end(course, batch) : (End){0};
    End out = ramps & UP ? output_end(batch) : (End){0};
    const uint32_t credit = ramps & UP ? room_delay(batch) : 0;
    const uint32_t delay = ramps & UP ? send_delay(course, batch) : 0;
    Mask mask = mask_of(lanes), slept = ramps & DOWN ? less(clock, load(in.slot)) : mask;
    Plane past = course->cohort.done ? splat(0) : clock;
    Plane opened = clock, closed = clock, barrier = splat(0);
    for (uint32_t i = 0, count = course->count; i < count; i++) {
        Plane arrived = ramps & DOWN ? greater_of(clock, load(in.slot)) : clock;
        Plane ready = ramps & UP ? greater_of(arrived, plus(load(out.slot), credit)) : arrived;
        Plane cycle = ready;
        if (any(but_not(mask, less(cycle, barrier))))
            cycle = first_free(gang, ramps, lanes, cycle, &barrier);
        if (books) {
            Lanes gap = i ? lanes_in(less(closed, cycle), lanes) : 0;
            if (gap) book(gang, books, gap, past, opened, closed), calendars_prepare(gang, books);
            opened = choose(mask_of(i ? gap : lanes), cycle, opened);
            closed = plus(cycle, 1);
        }
        if (G_UNLIKELY(gang->tallies))
            tally_waits(course, lanes, i, (Plane[]){clock, arrived, ready, cycle});
        if (ramps & DOWN) store_some(end_step(&in), mask, cycle);
        if (ramps & UP) store_some(end_step(&out), mask, plus(cycle, delay));
        clock = plus(cycle, period);
    }
    book(gang, books, lanes, past, opened, closed);
    calendars_prepare(gang, books);
    end_course(ramps, course, lanes, clock, slept);
    return true;
}

G_GNUC_NO_INLINE static bool time_singly(Course *course, Batch batch) {
    switch (course->cohort.plan->ramps) {
    case DOWN: return time_singly_as(DOWN, course, batch);
    case UP: return time_singly_as(UP, course, batch);
    default: return time_singly_as(DOWN | UP, course, batch);
    }
}

static void check_crossings(const Course *course, Batch batch) {
    const Gang *gang = course->gang;
    const Inlet *inlet = inlet_of(course);
    const WordPair *arrivals = gang->shard->scratch[OPERAND_COUNT];
    const WordPair *taken =
        slot_stamp(inlet_slots(inlet, 0), ring_index(batch.in, course->count - 1));
    for (const Channel *channel = inlet->channels; channel; channel = channel->next_in)
        FOR_EACH_BIT (lane, channel->lanes << channel->reader_lane & batch.lanes & inlet->presumed)
            check_crossing(gang->shard,
                           (ChannelKey){lane_x(gang, lane), lane_y(gang, lane), END_QUEUE, 0},
                           channel->path.crossing, arrivals[lane], taken[lane]);
}

// The timing of lanes that share the state of their input.
typedef struct Timing {
    Plane start;     // of the first element, unless it has to wait for room
    bool unhindered; // the rest would then follow it, before the cap
    uint32_t period;
    Lanes together, apart; // that have been moved from that start, and one element at a time
} Timing;

INLINE void send_batch(unsigned ramps, Course *course, Batch batch, Timing *timing,
                       uint32_t count) {
    const Channel *channel = batch.channel;
    ledger_charge(course->gang, PRICE_BATCH, 0, 1);
    if (ramps == UP && course->cohort.plan->copies && timing->period == 1 && timing->unhindered &&
        send_batch_of_copies(course, batch, &timing->start, count)) {
        timing->together |= batch.lanes;
        return;
    }
    uint32_t room = batch.out.capacity - batch.out.count;
    bool held_up = !has_room(batch, timing->start, count, timing->period);
    if (G_LIKELY(timing->unhindered && !held_up)) {
        write_stamps(output_end(batch), mask_of(batch.lanes),
                     plus(timing->start, send_delay(course, batch)), count, timing->period);
        timing->together |= batch.lanes;
    } else if (held_up && ring_is_shallow(channel, batch.out)) {
        course->too_shallow = channel->inlet;
        return;
    } else if (room < count) {
        course->gang->short_of_room |= !room;
        if (room) course->fewer = MIN(course->fewer, room);
        return;
    } else {
        if (!time_singly(course, batch)) return;
        timing->apart |= batch.lanes;
    }
    move_data(ramps, course, batch, count);
    settle_output(course->gang->shard, batch, count);
}

// Returns the lanes that have moved.
INLINE Lanes move_batch(unsigned ramps, Course *course, Batch batch, uint32_t count) {
    Gang *gang = course->gang;
    Inlet *inlet = ramps & DOWN ? inlet_of(course) : NULL;
    End in = ramps & DOWN ? input_end(course, batch) : (End){0};
    const size_t at = origin_of(batch.lanes);
    Mask mask = mask_of(batch.lanes);
    const Plane clock = load(gang_clocks(gang, course->cohort.slot) + at);
    Plane arrived = ramps & DOWN ? greater_of(clock, load(in.slot)) : clock, barrier;
    bool crosses = ramps & DOWN && inlet->presumed & batch.lanes;
    if (G_UNLIKELY(crosses)) store(gang->shard->scratch[OPERAND_COUNT] + at, mask, load(in.slot));

    Timing timing = {first_free(gang, ramps, batch.lanes, arrived, &barrier),
                     .period = plan_period(course->cohort.plan)};
    Plane end = plus(timing.start, count * timing.period);
    timing.unhindered = !gang->tallies && !any(but_not(mask, less(end, splat(gang->shard->cap))));
    if (count > 1)
        timing.unhindered =
            timing.unhindered && !(course->books && timing.period > 1) &&
            !any(both(mask, less(barrier, end))) &&
            !(ramps & DOWN && holds_up(in, mask, timing.start, 1, count, timing.period));
    if (ramps & UP) {
        Batch sent = batch;
        FOR_EACH_OUTPUT (sent, course, batch.lanes) send_batch(ramps, course, sent, &timing, count);
    } else if (G_LIKELY(timing.unhindered)) {
        timing.together = batch.lanes;
    } else if (time_singly(course, batch)) {
        timing.apart = batch.lanes;
    }

    if (G_LIKELY(timing.together)) {
        if (ramps & DOWN)
            write_stamps(in, mask_of(timing.together), timing.start, count, timing.period);
        book(gang, course->books & ramps, timing.together, course->cohort.done ? splat(0) : clock,
             timing.start, plus(timing.start, count));
        end_course(ramps, course, timing.together, plus(timing.start, count * timing.period),
                   less(clock, arrived));
    }
    batch.lanes = timing.together | timing.apart;
    if (!(ramps & DOWN) || !batch.lanes) return batch.lanes;
    if (ramps == DOWN) {
        sample_around(course, batch, count, false);
        move_data(ramps, course, batch, count);
        sample_around(course, batch, count, true);
    }
    if (G_UNLIKELY(crosses)) check_crossings(course, batch);
    settle_input(inlet, batch, count);
    return batch.lanes;
}

// `ramps` is a constant in each expansion, and so is a count of 1.
INLINE Lanes move_as(unsigned ramps, Course *course, Lanes lanes, uint32_t count) {
    Lanes moved = 0;
    for (Batch batch = {0}; lanes; lanes &= ~batch.lanes) {
        batch.lanes =
            course->cohort.plan->copies ? lanes : lanes_rounding_alike(course->gang, lanes);
        if (ramps & DOWN) batch.lanes = take_input(inlet_of(course), batch.lanes, count, &batch.in);
        if (ramps & DOWN && batch.in.count < count) {
            course->fewer = MIN(course->fewer, batch.in.count);
            continue;
        }
        if (ramps & DOWN) ledger_charge(course->gang, PRICE_BATCH, 0, 1);
        calendars_prepare(course->gang, course->books & ramps);
        moved |= move_batch(ramps, course, batch, count);
    }
    return moved;
}

#define COURSE(name, ramps, count)                                                                 \
    G_GNUC_NO_INLINE static Lanes name(Course *course, Lanes lanes) {                              \
        return move_as(ramps, course, lanes, count);                                               \
    }
COURSE(receive_one, DOWN, 1)
COURSE(receive_some, DOWN, course->count)
COURSE(send_one, UP, 1)
COURSE(send_some, UP, course->count)
COURSE(relay_some, DOWN | UP, course->count)

#if VECTOR_LANES == 1
bool send_copies(const Course *course, Batch batch, Time first, uint32_t count) {
    Plane start = splat(first);
    return count == 1 ? send_batch_of_copies(course, batch, &start, 1)
                      : send_batch_of_copies(course, batch, &start, count);
}
#endif

#ifdef NARROW_PLANES
Lanes move_narrow_course(Course *course, Lanes lanes) {
#else
Lanes move_course(Course *course, Lanes lanes) {
#endif
    switch (course->cohort.plan->ramps) {
    case DOWN: return (course->count == 1 ? receive_one : receive_some)(course, lanes);
    case UP: return (course->count == 1 ? send_one : send_some)(course, lanes);
    default: return relay_some(course, lanes);
    }
}
