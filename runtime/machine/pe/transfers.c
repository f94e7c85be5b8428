// Transfers in flow. The oldest on a ramp goes first and books the cycles that it takes, so each is
// timed once, whole, and in step across its lanes.
#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/calendar.h"
#include "runtime/machine/pe/flow.h"
#include "runtime/machine/pe/journaling.h"
#include "runtime/machine/pe/probing.h"

// Ring.count, as a plane holds it.
enum { COUNT_SHIFT = 8 * offsetof(Ring, count) };

// Lanes of a cohort whose channels are all in one state.
typedef struct Batch {
    Lanes lanes;
    Ring in, out;
    Channel *channel; // that it sends to
} Batch;

// Some elements of a cohort's transfer, while they are moved.
typedef struct Course {
    Gang *gang;
    const TransferCohort *cohort;
    bool receives, sends; // constant in each expansion
    uint32_t count, period;
    Inlet *inlet;
    WordPair *clocks;
    // Planes: when the first element is ready; and when it must start for none to be held up.
    WordPair *starts, *needs;
    Diary diary;
} Course;

// One end of a batch, with its planes placed as if they were the gang's own.
typedef struct End {
    WordPair *slot, *first, *last;
    size_t width;
    uint32_t delay; // to add to a stamp that is read
} End;

INLINE End end_at(WordPair *first, size_t width, Ring ring, uint32_t nth, uint32_t delay) {
    return (End){first + 2 * width * ring_index(ring, nth), first,
                 first + 2 * width * (ring.capacity - 1), width, delay};
}

INLINE End input_end(const Course *course, const Batch *batch) {
    return end_at(course->inlet->slots, course->gang->width, batch->in, 0, 0);
}

INLINE End output_end(const Batch *batch) {
    const Channel *channel = batch->channel;
    return end_at(channel->slots.first - channel->writer_lane, channel->slots.width, batch->out,
                  batch->out.count, channel->path.credit);
}

// Returns the slot that it leaves.
INLINE WordPair *end_step(End *end) {
    WordPair *slot = end->slot;
    end->slot = slot == end->last ? end->first : slot + 2 * end->width;
    return slot;
}

INLINE uint32_t send_delay(const Course *course, const Batch *batch) {
    return batch->channel->path.latency + ((Time)course->cohort->plan->kind << KIND_SHIFT);
}

INLINE void read_stamps(const Course *course, End from, Lanes lanes) {
    FOR_EACH_VECTOR(at, bits, lanes) {
        End end = from;
        Vector first = load(end_step(&end) + at) + splat(end.delay), need = first;
        for (uint32_t i = 1; i < course->count; i++)
            need =
                greater_of(need, load(end_step(&end) + at) + splat(end.delay - i * course->period));
        Vector start = load(course->starts + at), needed = load(course->needs + at);
        store(course->starts + at, EVERY_BIT, choose(bits, greater_of(start, first), start));
        store(course->needs + at, EVERY_BIT, choose(bits, greater_of(needed, need), needed));
    }
}

static void tally_wait(Gang *gang, uint32_t instruction, Spent spent, size_t at, Bits bits,
                       Vector cycles) {
    if (!(less(splat(0), cycles) & bits)) return;
    WordPair *plane = gang->tallies + (size_t)spent * gang->width + at;
    store(plane, bits, load(plane) + cycles);
    gang->shard->tallies[gang->program->kernel][instruction].cycles[spent] +=
        total(choose(bits, cycles, splat(0)));
}

INLINE void book_stretch(const Course *course, size_t at, Bits bits, Vector from, Vector until) {
    FOR_EACH_BIT (ramp, course->diary.books) {
        WordPair *planes = book(course->gang, ramp, (Lanes)bits << at)->planes + at;
        store(planes, bits, from);
        store(planes + course->gang->width, bits, until);
    }
}

// Times elements one by one, for lanes in which they may be held up on the way.
INLINE void time_singly(const Course *course, const Batch *batch, size_t at, Bits bits) {
    Gang *gang = course->gang;
    End in = course->receives ? input_end(course, batch) : (End){0};
    End out = course->sends ? output_end(batch) : (End){0};
    Vector clock = load(course->clocks + at), opened = clock, closed = clock;
    Vector barrier = splat(course->diary.count ? 0 : NEVER);
    for (uint32_t i = 0; i < course->count; i++) {
        WordPair *arrival = course->receives ? end_step(&in) + at : NULL;
        WordPair *room = course->sends ? end_step(&out) + at : NULL;
        Vector arrived = arrival ? greater_of(clock, load(arrival)) : clock;
        Vector ready = room ? greater_of(arrived, load(room) + splat(out.delay)) : arrived;
        Vector cycle = ready;
        if (bits & ~less(cycle, barrier))
            cycle = first_free(gang, &course->diary, at, bits, cycle, &barrier);
        if (course->diary.books) {
            Bits gap = i ? bits & less(closed, cycle) : 0;
            if (gap) book_stretch(course, at, gap, opened, closed);
            opened = choose(i ? gap : bits, cycle, opened);
            closed = cycle + splat(1);
        }
        if (G_UNLIKELY(gang->tallies)) {
            uint32_t instruction = course->cohort->instruction;
            Vector whens[WHENS] = {clock, arrived, ready, cycle};
            for (int when = 0; gang->shard->journal && when < WHENS; when++)
                store(gang->shard->journal->whens[i][when] + at, bits, whens[when]);
            clock = greater_of(clock, splat(gang->shard->machine->now));
            arrived = greater_of(arrived, clock), ready = greater_of(ready, clock);
            tally_wait(gang, instruction, SPENT_RECEIVING, at, bits, arrived - clock);
            tally_wait(gang, instruction, SPENT_SENDING, at, bits, ready - arrived);
            tally_wait(gang, instruction, SPENT_CONTENDED, at, bits, cycle - ready);
        }
        if (arrival) store(arrival, bits, cycle);
        if (room) store(room, bits, cycle + splat(send_delay(course, batch)));
        clock = cycle + splat(course->period);
    }
    book_stretch(course, at, bits, opened, closed);
    store(course->clocks + at, bits, clock);
}

// Moves each start round the bookings. Returns the lanes whose elements then follow each other
// unhindered; `clear` becomes whether all are sure to move before the cap.
INLINE Lanes find_starts(const Course *course, Lanes lanes, bool *clear) {
    const Diary *diary = &course->diary;
    uint32_t length = course->count * course->period;
    Vector latest = splat(0);
    Lanes hindered = 0;
    FOR_EACH_VECTOR(at, bits, lanes) {
        Vector start = load(course->starts + at), need = load(course->needs + at);
        Vector barrier = splat(NEVER);
        latest = choose(bits, greater_of(latest, need), latest);
        if (diary->count) start = first_free(course->gang, diary, at, bits, start, &barrier);
        store(course->starts + at, EVERY_BIT, start);
        if (course->count > 1)
            hindered |= (Lanes)(less(start, need) | less(barrier, start + splat(length))) << at;
    }
    Time limit = course->gang->shard->cap - length - diary->count * LARGEST_BATCH;
    *clear = less(latest, splat(limit)) == EVERY_BIT;
    bool books_gaps = diary->books && course->count > 1 && course->period > 1;
    return G_UNLIKELY(books_gaps || course->gang->tallies) ? 0 : lanes & ~hindered;
}

INLINE void time_together(const Course *course, Lanes lanes) {
    uint32_t length = course->count * course->period;
    plane_copy(course->clocks, course->starts, lanes, length);
    FOR_EACH_BIT (ramp, course->diary.books) {
        WordPair *planes = book(course->gang, ramp, lanes)->planes;
        plane_copy(planes, course->starts, lanes, 0);
        plane_copy(planes + course->gang->width, course->starts, lanes, course->count);
    }
}

INLINE void write_stamps(const Course *course, End from, Lanes lanes, uint32_t delay) {
    FOR_EACH_VECTOR(at, bits, lanes) {
        End end = from;
        Vector stamp = load(course->starts + at) + splat(delay);
        for (uint32_t i = 0; i < course->count; i++, stamp += splat(course->period))
            store(end_step(&end) + at, bits, stamp);
    }
}

// The commonest transfer copies whole planes between a queue and one run of memory.
INLINE void move_data(const Course *course, const Batch *batch) {
    Gang *gang = course->gang;
    const TransferCohort *cohort = course->cohort;
    const Plan *plan = cohort->plan;
    const Walk *walk = &plan->walks[course->sends];
    End in = course->receives ? input_end(course, batch) : (End){0};
    End out = course->sends ? output_end(batch) : (End){0};
    if (walk->kind != WALK_MEMORY || walk->rank > 1 || walk->words != 2 ||
        !opcode_moves(plan->opcode)) {
        Ring rings[] = {batch->in, batch->out};
        bool single = VECTOR_LANES > 1 && !(batch->lanes & (batch->lanes - 1));
        round_as(gang, first_lane(batch->lanes));
        (single ? gang->shard->machine->single->elements : elements_run)(
            gang, batch->lanes,
            &(Elements){plan,
                        plan->slot == NO_SLOT ? gang_file(gang, cohort->slot)
                                              : gang->strands[cohort->slot].latches,
                        cohort->done,
                        course->count,
                        {course->receives ? &rings[0] : NULL, in.first, in.width},
                        {course->sends ? &rings[1] : NULL, out.first, out.width},
                        batch->in.head,
                        ring_index(batch->out, batch->out.count)});
        return;
    }
    WordPair *first = plane_of(gang, gang->memory, walk->base + cohort->done * walk->strides[0]);
    ptrdiff_t step = walk->strides[0] / 2 * (ptrdiff_t)gang->width;
    FOR_EACH_VECTOR(at, bits, batch->lanes) {
        End end = course->sends ? out : in;
        for (ptrdiff_t i = 0; i < course->count; i++) {
            WordPair *slot = end_step(&end) + end.width + at, *word = first + i * step + at;
            store(course->sends ? slot : word, bits, load(course->sends ? word : slot));
        }
    }
}

static void check_crossings(const Inlet *inlet, const Batch *batch, uint32_t count,
                            const WordPair *arrivals) {
    const Gang *gang = inlet->gang;
    const WordPair *taken = slot_stamp(inlet_slots(inlet, 0), ring_index(batch->in, count - 1));
    for (const Channel *channel = inlet->channels; channel; channel = channel->next_in)
        FOR_EACH_BIT (lane, channel->lanes << channel->reader_lane & batch->lanes & inlet->presumed)
            check_crossing(gang->shard,
                           (ChannelKey){lane_x(gang, lane), lane_y(gang, lane), END_QUEUE, 0},
                           channel->path.crossing, arrivals[lane], taken[lane]);
}

// Moves the rings on, and wakes their other ends.
INLINE void settle(const Course *course, const Batch *batch) {
    Shard *shard = course->gang->shard;
    uint32_t moved = course->count << COUNT_SHIFT;
    if (course->receives) {
        plane_add((WordPair *)course->inlet->rings, batch->lanes,
                  ring_index(batch->in, course->count) - batch->in.head - moved);
        if (ring_is_full(batch->in)) inlet_drained(course->inlet, batch->lanes, shard->safe + 1);
    }
    if (!course->sends) return;
    const Channel *channel = batch->channel;
    plane_add((WordPair *)channel->slots.ring - channel->writer_lane, batch->lanes, moved);
    if (batch->out.count) return;
    if (channel->inlet)
        inlet_filled(channel->inlet, batch->lanes >> channel->writer_lane << channel->reader_lane,
                     shard->safe + 1);
    else if (channel->reader)
        channel_wake_reader(shard, channel, 0, slots_front(channel->slots) & ~STAMP_KIND);
}

INLINE void finish_batch(const Course *course, const Batch *batch, Lanes together) {
    WordPair *arrivals = course->gang->shard->scratch[OPERAND_COUNT + 2];
    bool crosses = course->receives && course->inlet->presumed & batch->lanes;
    if (crosses) plane_copy(arrivals, input_end(course, batch).slot, batch->lanes, 0);
    if ((together &= batch->lanes)) {
        if (course->receives) write_stamps(course, input_end(course, batch), together, 0);
        if (course->sends)
            write_stamps(course, output_end(batch), together, send_delay(course, batch));
    }
    if (G_UNLIKELY(together != batch->lanes))
        FOR_EACH_VECTOR(at, bits, batch->lanes & ~together) time_singly(course, batch, at, bits);
    bool sampled = course->receives && G_UNLIKELY(course->gang->sample_dues);
    if (sampled)
        sample_around_batch(course->gang, course->cohort, batch->lanes, batch->in, course->count,
                            false);
    move_data(course, batch);
    if (sampled)
        sample_around_batch(course->gang, course->cohort, batch->lanes, batch->in, course->count,
                            true);
    if (crosses) check_crossings(course->inlet, batch, course->count, arrivals);
    settle(course, batch);
}

// A receive has slept if it waited for its first wavelet; and a task goes on from its transfer.
INLINE void end_transfer(const Course *course, Lanes lanes) {
    const TransferCohort *cohort = course->cohort;
    const Decoded *decoded = &course->gang->program->code[cohort->instruction];
    uint32_t cycles = cohort->plan->slot == NO_SLOT ? decoded[1].acts - decoded->ends : 0;
    Lanes slept = course->receives ? course->gang->strands[cohort->slot].slept : 0;
    if (!course->receives && !cycles) return;
    FOR_EACH_VECTOR(at, bits, lanes)
    store(course->clocks + at, bits,
          load(course->clocks + at) +
              choose(slept >> at & EVERY_BIT, splat(cycles + COMPLETION_CYCLES), splat(cycles)));
}

INLINE void note_sleepers(const Course *course, Lanes lanes) {
    Lanes *slept = &course->gang->strands[course->cohort->slot].slept, waited = 0;
    FOR_EACH_VECTOR(at, bits, lanes)
    waited |= (Lanes)less(load(course->clocks + at), load(course->starts + at)) << at;
    *slept = (*slept & ~lanes) | (waited & lanes);
}

// False, with nothing moved, if that could reach the cap or overflow a calendar.
INLINE bool move_batches(Course *course, const Batch *batches, const Batch *end, Lanes lanes,
                         unsigned books) {
    Gang *gang = course->gang;
    const TransferCohort *cohort = course->cohort;
    if (!diary_open(&course->diary, gang, lanes,
                    course->receives << RAMP_DOWN | course->sends << RAMP_UP, books))
        return false;
    FOR_EACH_VECTOR(at, bits, lanes) {
        store(course->starts + at, EVERY_BIT, load(course->clocks + at));
        store(course->needs + at, EVERY_BIT, load(course->clocks + at));
    }
    for (const Batch *batch = batches; course->receives && batch < end; batch++)
        read_stamps(course, input_end(course, batch), batch->lanes);
    if (course->receives && !cohort->done) note_sleepers(course, lanes);
    for (const Batch *batch = batches; course->sends && batch < end; batch++)
        read_stamps(course, output_end(batch), batch->lanes);
    bool clear;
    Lanes together = find_starts(course, lanes, &clear);
    if (G_UNLIKELY(!clear)) return false;

    if (books) gang->booked |= 1U << cohort->slot;
    for (const Batch *batch = batches; batch < end; batch++) finish_batch(course, batch, together);
    if (together) time_together(course, together);
    if (cohort->done + course->count == cohort->plan->count) end_transfer(course, lanes);
    if (G_UNLIKELY(gang->tallies))
        tally_lanes(gang, cohort->instruction, lanes,
                    opcode_moves(cohort->plan->opcode) ? SPENT_COPYING : SPENT_COMPUTING,
                    course->count * course->period);
    if (G_UNLIKELY(gang->shard->journal)) journal_elements(gang, cohort, lanes, course->count);
    return true;
}

// The batches that a cohort could move now.
typedef struct Outlook {
    Batch batches[MOST_LANES];
    int count;
    Lanes able;
} Outlook;

INLINE Lanes take_ring(const WordPair *rings, Lanes lanes, Ring *ring) {
    *ring = *(const Ring *)&rings[first_lane(lanes)];
    return lanes_alike(rings, lanes, UINT32_MAX);
}

INLINE void look_at_outputs(Gang *gang, const Plan *plan, Batch batch, Outlook *outlook) {
    int color = gang->program->object->outputs[plan->output].color;
    if (G_UNLIKELY(!gang->outlets[color])) wire_gang(gang, color);
    Lanes lanes = batch.lanes;
    for (Channel *channel = gang->outlets[color]; channel; channel = channel->next_out) {
        const WordPair *rings = (WordPair *)channel->slots.ring - channel->writer_lane;
        batch.channel = channel;
        for (Lanes rest = lanes & channel->lanes << channel->writer_lane; rest;
             rest &= ~batch.lanes) {
            batch.lanes = rest & (rest - 1) ? take_ring(rings, rest, &batch.out) : rest;
            batch.out = *(const Ring *)&rings[first_lane(rest)];
            if (ring_is_full(batch.out)) {
                gang->short_of_room = true;
                continue;
            }
            outlook->batches[outlook->count++] = batch;
            outlook->able |= batch.lanes;
        }
    }
}

INLINE void look(Gang *gang, const Plan *plan, Lanes lanes, Outlook *outlook) {
    Inlet *inlet = plan->input == NO_QUEUE ? NULL : gang->inlets[plan->input];
    outlook->count = 0;
    outlook->able = 0;
    for (Batch batch = {0}; lanes; lanes &= ~batch.lanes) {
        batch.lanes = opcode_moves(plan->opcode) ? lanes : lanes_rounding_alike(gang, lanes);
        if (inlet) batch.lanes = take_ring((WordPair *)inlet->rings, batch.lanes, &batch.in);
        if (inlet && !batch.in.count) {
            inlet->awaited |= batch.lanes;
        } else if (plan->output != NO_QUEUE) {
            look_at_outputs(gang, plan, batch, outlook);
        } else {
            outlook->batches[outlook->count++] = batch;
            outlook->able |= batch.lanes;
        }
    }
}

// The ramps on which a younger transfer may want a cycle before this one has finished.
static inline unsigned ramps_to_book(const Gang *gang, const TransferCohort *cohort) {
    if (cohort->plan->slot == NO_SLOT) return 0;
    unsigned ramps = plan_ramps(cohort->plan), wanted = 0;
    for (const TaskCohort *task = gang->tasks; task < gang->tasks + gang->task_count; task++)
        if (task->lanes & cohort->lanes && !(task->awaits >> cohort->slot & 1)) return ramps;
    for (const TransferCohort *younger = cohort + 1;
         younger < gang->transfers + gang->transfer_count && ramps & ~wanted; younger++)
        if (younger->lanes & cohort->lanes) wanted |= plan_ramps(younger->plan);
    return ramps & wanted;
}

INLINE bool move_as(bool receives, bool sends, Gang *gang, const TransferCohort *cohort,
                    const Outlook *outlook, uint32_t count, unsigned books) {
    Course course;
    course.gang = gang;
    course.cohort = cohort;
    course.receives = receives;
    course.sends = sends;
    course.count = count;
    course.period = plan_period(cohort->plan);
    course.inlet = receives ? gang->inlets[cohort->plan->input] : NULL;
    course.clocks = gang_clocks(gang, cohort->slot);
    course.starts = gang->shard->scratch[OPERAND_COUNT];
    course.needs = gang->shard->scratch[OPERAND_COUNT + 1];
    return move_batches(&course, outlook->batches, outlook->batches + outlook->count, outlook->able,
                        books);
}

static inline void narrow_outlook(Outlook *outlook, Lanes lanes) {
    int kept = 0;
    for (int i = 0; i < outlook->count; i++)
        if (outlook->batches[i].lanes &= lanes) outlook->batches[kept++] = outlook->batches[i];
    outlook->count = kept;
    outlook->able = lanes;
}

// Moves as many elements as all the able lanes can, and returns how many; 0 if flow cannot.
INLINE uint32_t move_lanes(Gang *gang, const TransferCohort *cohort, const Outlook *outlook) {
    const Plan *plan = cohort->plan;
    bool receives = plan->input != NO_QUEUE, sends = plan->output != NO_QUEUE, moved;
    unsigned books = ramps_to_book(gang, cohort);
    uint32_t count = MIN(plan->count - cohort->done, books ? LARGEST_BATCH : MOST_CAPACITY);
    for (const Batch *batch = outlook->batches;
         count > 1 && batch < outlook->batches + outlook->count; batch++) {
        if (receives) count = MIN(count, batch->in.count);
        if (sends) count = MIN(count, (uint32_t)batch->out.capacity - batch->out.count);
    }
    if (G_UNLIKELY(gang->sample_dues) &&
        !(count = batch_for_samples(gang, cohort, outlook->able, count)))
        return 0;
    if (receives && sends)
        moved = move_as(true, true, gang, cohort, outlook, count, books);
    else if (count == 1)
        moved = receives ? move_as(true, false, gang, cohort, outlook, 1, books)
                         : move_as(false, true, gang, cohort, outlook, 1, books);
    else
        moved = receives ? move_as(true, false, gang, cohort, outlook, count, books)
                         : move_as(false, true, gang, cohort, outlook, count, books);
    return moved ? count : 0;
}

// Moves what one cohort can; `juniors` have to wait for older transfers. Lanes that are left behind
// become the next cohort. Returns whether any moved.
INLINE bool move_cohort(Gang *gang, int index, Lanes juniors, Lanes *refused) {
    for (bool moved = false;; moved = true) {
        TransferCohort *cohort = &gang->transfers[index];
        Lanes lanes = cohort->lanes & ~juniors;
        if (lanes != cohort->lanes && !(lanes & gang->indulged)) return moved;
        Outlook outlook;
        look(gang, cohort->plan, lanes, &outlook);
        lanes = outlook.able == cohort->lanes ? outlook.able : outlook.able & gang->indulged;
        if (!lanes) return moved;
        if (G_UNLIKELY(flow_pauses(gang, gang_clocks(gang, cohort->slot)[first_lane(lanes)])))
            return moved;
        if (lanes != outlook.able) narrow_outlook(&outlook, lanes);
        uint32_t count = move_lanes(gang, cohort, &outlook);
        if (G_UNLIKELY(!count)) return *refused |= lanes, moved;
        if (lanes != cohort->lanes) {
            TransferCohort rest = *cohort;
            rest.lanes &= ~lanes;
            plan_retain(rest.plan, false);
            *insert_transfers(gang, index + 1) = rest;
            cohort = &gang->transfers[index];
            cohort->lanes = lanes;
        }
        if ((cohort->done += count) < cohort->plan->count) continue;
        gang->strands[cohort->slot].transferring &= ~lanes;
        cohort->lanes = 0;
        return true;
    }
}

bool move_transfers(Gang *gang) {
    Lanes held[RAMPS] = {0}, refused = 0;
    bool moved = false;
    gang->short_of_room = false;
    for (int index = 0; index < gang->transfer_count; index++) {
        unsigned ramps = plan_ramps(gang->transfers[index].plan);
        moved |= move_cohort(gang, index, lanes_behind(held, ramps) | refused, &refused);
        hold_ramps(held, ramps, gang->transfers[index].lanes);
    }
    int kept = 0;
    for (int index = 0; index < gang->transfer_count; index++) {
        const TransferCohort *cohort = &gang->transfers[index];
        if (!cohort->lanes)
            plan_let_go(cohort->plan);
        else if (kept++ != index)
            gang->transfers[kept - 1] = *cohort;
    }
    gang->transfer_count = kept;
    if (G_UNLIKELY(refused)) hand_over(gang, refused);
    return moved || refused;
}
