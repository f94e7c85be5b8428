// What is done to the channels of a transfer in flow.
#pragma once

#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/lanes.h"
#include "runtime/machine/pe/probing.h"

enum { DOWN = 1 << RAMP_DOWN, UP = 1 << RAMP_UP };

INLINE Inlet *inlet_of(const Course *course) {
    return course->gang->inlets[course->cohort.plan->input];
}

// A batch's ends have their planes placed as if they were the gang's own.
INLINE End input_end(const Course *course, Batch batch) {
    return end_at(inlet_of(course)->slots + origin_of(batch.lanes), course->gang->width, batch.in,
                  0);
}

INLINE End output_end(Batch batch) {
    const Channel *channel = batch.channel;
    return end_at(channel->slots.first - channel->writer_lane + origin_of(batch.lanes),
                  channel->slots.width, batch.out, batch.out.count);
}

// From a free slot's stamp to when it may be filled. A shallow ring has places to spare.
INLINE uint32_t room_delay(Batch batch) {
    return batch.channel->path.credit - (batch.channel->path.capacity - batch.out.capacity);
}

// From a send to its stamp.
INLINE uint32_t send_delay(const Course *course, Batch batch) {
    return batch.channel->path.latency + ((Time)course->cohort.plan->kind << KIND_SHIFT);
}

// Whether some slot, from the `nth` on, would hold up elements that follow each other from `start`.
INLINE bool holds_up(End end, Mask mask, Plane start, uint32_t nth, uint32_t count,
                     uint32_t period) {
    if (nth >= count) return false;
    if (nth) end_step(&end);
    Plane need = plus(load(end_step(&end)), -nth * period);
    for (uint32_t i = nth + 1; i < count; i++)
        need = greater_of(need, plus(load(end_step(&end)), -i * period));
    return any(both(mask, less(start, need)));
}

// Whether the output takes elements that follow each other from `start`, and holds up none. Stamps
// never fall, so the last place nearly always tells.
INLINE bool has_room(Batch batch, Plane start, uint32_t count, uint32_t period) {
    if (batch.out.count + count + ring_is_shallow(batch.channel, batch.out) > batch.out.capacity)
        return false;
    Mask mask = mask_of(batch.lanes);
    Plane freed = plus(start, -room_delay(batch));
    Batch last = batch;
    last.out.count += count - 1;
    return !any(both(mask, less(freed, load(output_end(last).slot)))) ||
           (count > 1 && !holds_up(output_end(batch), mask, freed, 0, count, period));
}

// The words that a plan which copies takes from the PE, or gives to it.
typedef struct Row {
    WordPair *planes;
    int32_t word, stride;
    bool narrow;
} Row;

INLINE Row row_of(unsigned ramps, const Course *course, Lanes lanes) {
    const Gang *gang = course->gang;
    const Plan *plan = course->cohort.plan;
    const Walk *walk = &plan->walks[ramps == UP];
    Row row = {gang->memory, walk->base, walk->strides[0], walk->words == 1};
    if (G_LIKELY(walk->kind == WALK_MEMORY)) {
        row.word += (int32_t)course->cohort.done * row.stride;
    } else if (walk->kind == WALK_CONSTANT) {
        plane_fill(row.planes = gang->shard->scratch[0], lanes, row.word);
        row.word = row.stride = 0;
    } else if (walk->kind == WALK_REGISTER) {
        row.planes = gang_scalars(gang, course->cohort.slot);
        row.word = plan->slot == NO_SLOT ? row.word / 2 : 2 + row.word / 2 % 2;
        row.stride = 0;
    }
    row.planes += origin_of(lanes);
    return row;
}

INLINE WordPair *row_plane(const Row *row, size_t width) {
    return row->planes + (uint32_t)row->word / 2 * width;
}

// These do the row's next element.
INLINE Plane row_read(Row *row, size_t width) {
    Plane data = load(row_plane(row, width));
    if (G_UNLIKELY(row->narrow)) data = only(shifted_down(data, row->word % 2 * 16), 0xffff);
    row->word += row->stride;
    return data;
}

INLINE void row_write(Row *row, size_t width, Mask mask, Plane data) {
    WordPair *word = row_plane(row, width);
    if (G_UNLIKELY(row->narrow)) {
        int shift = row->word % 2 * 16;
        data = sum(shifted_up(only(data, 0xffff), shift), only(load(word), 0xffff0000 >> shift));
    }
    store(word, mask, data);
    row->word += row->stride;
}

INLINE void copy_elements(unsigned ramps, const Course *course, Batch batch, uint32_t count) {
    End in = ramps & DOWN ? input_end(course, batch) : (End){0};
    End out = ramps & UP ? output_end(batch) : (End){0};
    Row row = row_of(ramps, course, batch.lanes);
    const size_t width = course->gang->width;
    Mask mask = mask_of(batch.lanes);
    for (uint32_t i = 0; i < count; i++) {
        Plane data = ramps & DOWN ? load(end_step(&in) + width) : row_read(&row, width);
        if (ramps == (DOWN | UP) && G_UNLIKELY(row.narrow)) data = only(data, 0xffff);
        if (ramps & UP)
            store_some(end_step(&out) + out.width, mask, data);
        else
            row_write(&row, width, mask, data);
    }
}

// For a receive whose stamps have been written: before its data are, and after.
INLINE void sample_around(const Course *course, Batch batch, uint32_t count, bool written) {
    if (G_LIKELY(!course->gang->sample_dues)) return;
    TransferCohort cohort = course->cohort;
    sample_around_batch(course->gang, &cohort, batch.lanes, batch.in, count, written);
}

INLINE void write_stamps(End end, Mask mask, Plane stamp, uint32_t count, uint32_t period) {
    for (uint32_t i = 0; i < count; i++, stamp = plus(stamp, period))
        store_some(end_step(&end), mask, stamp);
}

// Those of the lanes whose inputs are as the first one's, which is `ring`, for the next `count`
// wavelets: at the same slot, and not full unless it is.
INLINE Lanes take_input(const Inlet *inlet, Lanes lanes, uint32_t count, Ring *ring) {
    const WordPair *rings = (WordPair *)inlet->rings;
    *ring = inlet->rings[first_lane(lanes)];
    if (VECTOR_LANES == 1 || ring->count < count || ring_is_full(*ring))
        return lanes_alike(rings, lanes, RING_TAKEN - 1);
    Plane fields = load(rings + origin_of(lanes)), counts = only(fields, RING_COUNTS);
    Mask same = equal(only(fields, RING_TAKEN - 1 - RING_COUNTS),
                      splat(*(const WordPair *)ring & (RING_TAKEN - 1 - RING_COUNTS)));
    return lanes_in(but_not(both(same, less(counts, splat(ring->capacity * RING_COUNT))),
                            less(counts, splat(count * RING_COUNT))),
                    lanes);
}

INLINE WordPair *output_rings(const Channel *channel) {
    return (WordPair *)channel->slots.ring - channel->writer_lane;
}

// Makes the batch those of the lanes whose outputs are as the first one's.
INLINE bool take_output(Batch *batch, const Outbox *outbox, Lanes lanes) {
    Channel *channel = batch->channel = outbox->channels[first_lane(lanes)];
    batch->out = *(Ring *)&output_rings(channel)[first_lane(lanes)];
    lanes &= channel->lanes << channel->writer_lane;
    batch->lanes =
        lanes & (lanes - 1) ? lanes_alike(output_rings(channel), lanes, RING_TAKEN - 1) : lanes;
    return true;
}

// Runs the following statement with `batch` as each set of those lanes whose outputs are alike.
#define FOR_EACH_OUTPUT(batch, course, among)                                                      \
    for (const Outbox *from = outbox_of((course)->gang, (course)->cohort.plan); from; from = NULL) \
        for (Lanes rest = (among); rest && take_output(&(batch), from, rest);                      \
             rest &= ~(batch).lanes)

// These move the batch's rings on, and wake their other ends.
INLINE void settle_input(Inlet *inlet, Batch batch, uint32_t count) {
    plane_add((WordPair *)inlet->rings, batch.lanes, ring_taking(batch.in, count));
    relieve_crowd(inlet);
    Shard *shard = inlet->gang->shard;
    for (const Channel *channel = ring_is_full(batch.in) ? inlet->channels : NULL; channel;
         channel = channel->next_in) {
        Lanes nths = batch.lanes >> channel->reader_lane & channel->lanes;
        if (nths) channel_wake_writers(shard, channel, nths, shard->safe + 1);
    }
}

INLINE void settle_output(Shard *shard, Batch batch, uint32_t count) {
    Channel *channel = batch.channel;
    WordPair *rings = output_rings(channel) + origin_of(batch.lanes);
    store_some(rings, mask_of(batch.lanes), plus(load(rings), count * RING_COUNT));
    if (batch.out.count) return;
    if (channel->inlet)
        inlet_filled(channel->inlet, batch.lanes >> channel->writer_lane << channel->reader_lane,
                     shard->safe + 1);
    else
        channel_wake_reader(shard, channel, 0, slots_front(channel->slots) & ~STAMP_KIND);
}

// A channel to a router or to another shard has just one lane, which is quicker without vectors.
INLINE bool send_batch_of_copies(const Course *course, Batch batch, const Plane *start,
                                 uint32_t count) {
    if (VECTOR_LANES > 1 && batch.channel->slots.width == 1)
        return course->gang->shard->machine->single->send(
            course, batch, ((const WordPair *)start)[first_lane(batch.lanes) % PLANE_LANES], count);
    if (G_UNLIKELY(!has_room(batch, *start, count, 1))) return false;
    write_stamps(output_end(batch), mask_of(batch.lanes), plus(*start, send_delay(course, batch)),
                 count, 1);
    copy_elements(UP, course, batch, count);
    settle_output(course->gang->shard, batch, count);
    return true;
}
