// The short cut for a lane that only copies data from one buffer to some outputs. It gives the same
// times as router.c, which is left the rest.
#pragma once

#include "runtime/machine/fabric/router.h"

// Moves data wavelets that can leave before `limit`. Returns true if the lane then has to wait for
// a channel, which will wake `waiter`.
INLINE bool fan_out_to(Shard *shard, Lane *lane, int outputs, Actors waiter, Time limit) {
    Channel *in = lane->fanout.in, *const *outs = lane->fanout.outs;
    uint32_t count = in->count, moved = 0;
    for (int i = 0; i < outputs; i++) count = MIN(count, channel_room(outs[i]));
    Time now = lane->clock;
    for (; moved < count; moved++) {
        Slot *from = &in->slots[channel_index(in, in->head, moved)], *to[PORT_COUNT];
        Time cycle = MAX(now, from->stamp); // a kind puts it past any limit
        for (int i = 0; i < outputs; i++) {
            to[i] = &outs[i]->slots[channel_index(outs[i], outs[i]->tail, moved)];
            cycle = MAX(cycle, to[i]->stamp);
        }
        if (cycle >= limit) break;
        for (int i = 0; i < outputs; i++) *to[i] = (Slot){cycle + outs[i]->latency, from->data};
        from->stamp = cycle + in->credit;
        now = cycle + 1;
    }
    if (moved) {
        lane->clock = lane->fanout.twin->clock = now;
        channel_read(shard, in, moved);
        for (int i = 0; i < outputs; i++) channel_wrote(shard, outs[i], moved);
    }
    if (!in->count) {
        in->reader.waits |= waiter;
        return true;
    }
    if (moved < count || channel_front(in)->stamp & STAMP_KIND) return false;
    while (channel_room(*outs)) outs++;
    (*outs)->writer.waits |= waiter;
    return true;
}

static inline bool fan_out(Shard *shard, Lane *lane, Actors waiter, Time limit) {
    switch (lane->fanout.count) {
    case 1: return fan_out_to(shard, lane, 1, waiter, limit);
    case 2: return fan_out_to(shard, lane, 2, waiter, limit);
    default: return fan_out_to(shard, lane, lane->fanout.count, waiter, limit);
    }
}
