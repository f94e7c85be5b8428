// A window is the slots of one channel that an actor may use in a row: its wavelets, or its free
// places. The ring and the channel's other end hear of them all at once, when it is closed.
#pragma once

#include "runtime/machine/fabric/router.h"

typedef struct Window {
    End end;
    uint32_t left, size;
    Channel *channel;
    int nth;                  // of the channel's lanes
    uint32_t credit, latency; // an output's, copied so that no store to a slot can alias them
} Window;

INLINE Window open_input(Channel *channel, int nth) {
    const Slots slots = channel_slots(channel, nth);
    const Ring ring = *slots.ring;
    return (Window){end_at(slots.first, slots.width, ring, 0), ring.count, ring.count, channel,
                    .nth = nth};
}

// The ring must not be shallow.
INLINE Window open_output(Channel *channel, int nth) {
    const Slots slots = channel_slots(channel, nth);
    const Ring ring = *slots.ring;
    const uint32_t room = ring.capacity - ring.count;
    return (Window){end_at(slots.first, slots.width, ring, ring.count),
                    room,
                    room,
                    channel,
                    nth,
                    channel->path.credit,
                    channel->path.latency};
}

// When its next wavelet arrives; or when its next place can be filled.
INLINE Time window_arrival(const Window *window) { return *window->end.slot; }
INLINE Time window_room(const Window *window) { return *window->end.slot + window->credit; }

INLINE uint32_t window_take(Window *window, Time now) {
    WordPair *slot = end_step(&window->end);
    window->left--;
    *slot = now;
    return slot[window->end.width];
}

INLINE void window_put(Window *window, uint32_t data, Time kind, Time now) {
    WordPair *slot = end_step(&window->end);
    window->left--;
    slot[window->end.width] = data;
    *slot = (now + window->latency) | kind;
}

INLINE void close_input(Shard *shard, const Window *window) {
    if (window->left == window->size) return;
    const Channel *channel = window->channel;
    const Slots slots = channel_slots(channel, window->nth);
    const Ring ring = *slots.ring;
    ring_add(slots.ring, ring_taking(ring, window->size - window->left));
    if (channel->inlet) relieve_crowd(channel->inlet);
    if (ring_is_full(ring))
        channel_wake_writers(shard, channel, lane_bit(window->nth),
                             *slot_stamp(slots, ring.head) + channel->path.credit);
}

INLINE void close_output(Shard *shard, const Window *window) {
    if (window->left == window->size) return;
    const Slots slots = channel_slots(window->channel, window->nth);
    const Ring ring = *slots.ring;
    ring_add(slots.ring, (window->size - window->left) * RING_COUNT);
    if (!ring.count)
        channel_wake_reader(shard, window->channel, window->nth,
                            *slot_stamp(slots, ring.head) & ~STAMP_KIND);
}
