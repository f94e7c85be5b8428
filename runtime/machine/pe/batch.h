// The timing of a transfer's elements, and their way into and out of channels. An element moves in
// the first cycle in which its thread is free, its wavelet has arrived, and there is room for what
// it sends.
#pragma once

#include "lib/timing.h"
#include "runtime/machine/fabric/channel.h"
#include "runtime/machine/pe/uop.h"

// What a transfer does; constant in each expansion.
typedef struct Way {
    bool receives, sends;
    bool computes; // else it only copies
    int words;     // of each element that it copies
} Way;

typedef struct Batch {
    Way way;
    Channel *in, *out; // those that the way has
    uint32_t count;
    Time now;    // when the thread is free
    Time period; // of an element
    Time kind;   // of the wavelets sent
} Batch;

// How many of `wanted` elements the channels allow.
INLINE uint32_t batch_fit(const Batch *batch, uint64_t wanted) {
    if (batch->way.receives) wanted = MIN(wanted, batch->in->count);
    if (batch->way.sends) wanted = MIN(wanted, channel_room(batch->out));
    return wanted;
}

// When they allow none: has one of them wake the thread, and returns it.
INLINE Channel *batch_await(const Batch *batch, int slot) {
    bool starved = !batch->way.sends || (batch->way.receives && !batch->in->count);
    (starved ? &batch->in->reader : &batch->out->writer)->waits |= thread_actor(slot);
    return starved ? batch->in : batch->out;
}

// The earliest cycle from `now` on that the channels allow for one of its elements.
INLINE Time batch_ready(const Batch *batch, uint32_t element, Time now) {
    if (batch->way.receives) now = MAX(now, ring_ahead(ring_front(batch->in), element)->stamp);
    if (batch->way.sends) now = MAX(now, ring_ahead(ring_back(batch->out), element)->stamp);
    return now;
}

// A quick test that errs towards false.
INLINE bool batch_ends_by(const Batch *batch, Time limit) {
    return limit == NEVER ||
           batch_ready(batch, batch->count - 1, batch->now) + batch->count * batch->period <= limit;
}

// Copies the data that it is about to receive. Each wavelet is stored whole, and the next
// overwrites what a 16-bit operand does not want.
INLINE void batch_gather(const Batch *batch, Word *at, size_t words) {
    Ring ring = ring_front(batch->in);
    for (uint32_t left = batch->count; left--; at += words)
        words_set(at, 2, ring_step(&ring)->data);
}

// Moves the elements, and moves `now` past them. `at` is the side that is not a queue, or the
// results of a computation. Returns when the last wavelet received had arrived.
INLINE Time batch_move(Shard *shard, Batch *batch, Word *at, ptrdiff_t stride) {
    const Way way = batch->way;
    Channel *in = batch->in, *out = batch->out;
    Ring from = way.receives ? ring_front(in) : (Ring){0};
    Ring to = way.sends ? ring_back(out) : (Ring){0};
    Time credit = way.receives ? in->credit : 0, delay = way.sends ? out->latency + batch->kind : 0;
    Time now = batch->now, arrival = 0;
    uint32_t left = batch->count;
    do {
        Slot *received = way.receives ? ring_step(&from) : NULL;
        Slot *sent = way.sends ? ring_step(&to) : NULL;
        if (way.receives) arrival = received->stamp, now = MAX(now, arrival);
        if (way.sends) {
            now = MAX(now, sent->stamp);
            const void *value = way.receives && !way.computes ? (void *)&received->data : at;
            *sent = (Slot){now + delay, words_get(value, way.words)};
        } else if (!way.computes) {
            words_set(at, way.words, received->data);
        }
        if (way.receives) received->stamp = now + credit;
        at += stride;
        now += batch->period;
    } while (--left);
    batch->now = now;
    if (way.receives) ring_read(shard, from, batch->count);
    if (way.sends) ring_wrote(shard, to, batch->count);
    return arrival;
}

// When a transfer is over, after its last batch has moved.
INLINE Time batch_end(const Batch *batch, Time arrival) {
    return batch->way.receives ? MAX(batch->now, arrival + 1 + COMPLETION_CYCLES) : batch->now;
}
