#include "runtime/machine/fabric/channel.h"

INLINE Time sleep_on(Pump *pump, Channel *channel, ChannelEnd *end) {
    channel->sleeper = pump;
    end->waits |= PUMP_ACTOR;
    return PUMP_ASLEEP;
}

// After it has moved all that its channels allow.
INLINE Time come_to_rest(Pump *pump) {
    Channel *in = pump->in, *const *out = pump->outs;
    if (!pump->left) return PUMP_AT_END;
    if (!in->count) return sleep_on(pump, in, &in->reader);
    if (channel_front(in)->stamp & STAMP_KIND) return PUMP_AT_END;
    while (channel_room(*out)) out++;
    return sleep_on(pump, *out, &(*out)->writer);
}

#define EACH_OUTPUT _Pragma("GCC unroll 5") for (int i = 0; i < outputs; i++)

INLINE Time pump_into(Shard *shard, Pump *pump, int outputs, Time from, Time limit) {
    Channel *in = pump->in, *outs[PORT_COUNT] = {0};
    uint32_t count = MIN(in->count, pump->left);
    EACH_OUTPUT outs[i] = pump->outs[i], count = MIN(count, channel_room(outs[i]));
    if (!count) return come_to_rest(pump);

    Ring source = ring_at(in, in->head), sinks[PORT_COUNT] = {0};
    EACH_OUTPUT sinks[i] = ring_at(outs[i], outs[i]->tail);
    Time now = MAX(pump->clock, from), cycle;
    uint32_t moved = 0;
    do {
        cycle = MAX(now, source.slot->stamp); // a kind puts it past any limit
        EACH_OUTPUT cycle = MAX(cycle, sinks[i].slot->stamp);
        if (G_UNLIKELY(cycle >= limit)) break;
        uint32_t data = source.slot->data;
        EACH_OUTPUT *ring_step(&sinks[i]) = (Slot){cycle + outs[i]->latency, data};
        ring_step(&source)->stamp = cycle + in->credit;
        now = cycle + 1;
    } while (++moved < count);
    if (!moved) return cycle;

    pump->clock = *pump->twin = now;
    pump->left -= moved;
    channel_read(shard, in, moved);
    EACH_OUTPUT channel_wrote(shard, outs[i], moved);
    return moved < count ? cycle : come_to_rest(pump);
}

static Time pump_into_many(Shard *shard, Pump *pump, Time from, Time limit) {
    return pump_into(shard, pump, pump->count, from, limit);
}

INLINE Time pump_in_line(Shard *shard, Pump *pump, Time from, Time limit) {
    switch (pump->count) {
    case 1: return pump_into(shard, pump, 1, from, limit);
    case 2: return pump_into(shard, pump, 2, from, limit);
    case 3: return pump_into(shard, pump, 3, from, limit);
    default: return pump_into_many(shard, pump, from, limit);
    }
}

Time pump_run(Shard *shard, Pump *pump, Time from, Time limit) {
    return pump_in_line(shard, pump, from, limit);
}

// A limit that the PE's threads set may have moved since, so the lane looks at that at once.
static inline void call_lane(Shard *shard, const Pump *pump, Time stop) {
    if (stop < NEVER && (stop >= shard->horizon || (pump->links && stop > shard->safe)))
        tile_wait(shard, pump->tile, lane_actor(pump->color), stop);
    else
        tile_wake(shard, pump->tile, lane_actor(pump->color));
}

// The newest first, which follows a run of wavelets as far as it can go.
void run_woken_pumps(Shard *shard) {
    for (Pump *pump; (pump = shard->woken_pumps);) {
        shard->woken_pumps = pump->next;
        pump->listed = false;
        Time stop =
            pump->in ? pump_in_line(shard, pump, 0, MIN(pump->limit, shard->horizon)) : PUMP_AT_END;
        if (stop != PUMP_ASLEEP) call_lane(shard, pump, stop);
    }
}
