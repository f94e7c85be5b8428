#include "runtime/machine/fabric/router.h"

// Why a pump stopped, unless it is the cycle in which its next wavelet can leave.
#define STOP_ASLEEP NEVER       // a channel will wake it
#define STOP_AT_END (NEVER + 1) // or anything greater: the next wavelet is not one for a pump

#define EACH_OUTPUT _Pragma("GCC unroll 5") for (int i = 0; i < outputs; i++)

// After it has moved all that its channels allow: sleeps until none of them is in its way.
INLINE Time come_to_rest(Pump *pump, Channel *in, Channel *const *outs, int outputs) {
    if (G_UNLIKELY(in->count ? !pump->left || channel_front(in)->stamp & STAMP_KIND
                             : !pump->left && pump->awaited))
        return STOP_AT_END;
    int state = PUMP_WOKEN;
    if (!in->count) in->sleeper = pump, state++;
    EACH_OUTPUT if (pump->left && !channel_room(outs[i])) outs[i]->sleeper = pump, state++;
    pump->state = state;
    return STOP_ASLEEP;
}

INLINE Time pump_into(Shard *shard, Pump *pump, int outputs, Time from, Time limit) {
    Channel *in = pump->in, *outs[PORT_COUNT] = {0};
    uint32_t count = MIN(in->count, pump->left);
    EACH_OUTPUT outs[i] = pump->outs[i], count = MIN(count, channel_room(outs[i]));
    if (!count) return come_to_rest(pump, in, outs, outputs);

    Ring source = ring_front(in), sinks[PORT_COUNT] = {0};
    EACH_OUTPUT sinks[i] = ring_back(outs[i]);
    Time now = MAX(pump->clock, from), cycle;
    uint32_t moved = 0;
    do {
        cycle = MAX(now, ring_slot(source)->stamp); // a kind puts it past any limit
        EACH_OUTPUT cycle = MAX(cycle, ring_slot(sinks[i])->stamp);
        if (G_UNLIKELY(cycle >= limit)) break;
        uint32_t data = ring_slot(source)->data;
        EACH_OUTPUT *ring_step(&sinks[i]) = (Slot){cycle + outs[i]->latency, data};
        ring_step(&source)->stamp = cycle + in->credit;
        now = cycle + 1;
    } while (++moved < count);
    if (!moved) return cycle;

    pump->clock = *pump->twin = now;
    pump->left -= moved;
    ring_read(shard, source, moved);
    EACH_OUTPUT ring_wrote(shard, sinks[i], moved);
    return moved < count ? cycle : come_to_rest(pump, in, outs, outputs);
}

static Time pump_into_many(Shard *shard, Pump *pump, Time from, Time limit) {
    return pump_into(shard, pump, MIN(pump->count, PORT_COUNT), from, limit);
}

INLINE Time pump_in_line(Shard *shard, Pump *pump, Time from, Time limit) {
    switch (pump->count) {
    case 1: return pump_into(shard, pump, 1, from, limit);
    case 2: return pump_into(shard, pump, 2, from, limit);
    case 3: return pump_into(shard, pump, 3, from, limit);
    default: return pump_into_many(shard, pump, from, limit);
    }
}

// Returns false if the lane has to act.
INLINE bool settle(Shard *shard, const Pump *pump, Time stop) {
    if (stop < NEVER) lane_wait(shard, pump->tile, pump->color, stop, pump->links);
    return stop < STOP_AT_END;
}

bool pump_run_idle(Shard *shard, Pump *pump) {
    Time *link_free = pump->router->link_free, free = 0, before = pump->clock;
    FOR_EACH_BIT (port, pump->links) free = MAX(free, link_free[port]);
    Time stop = pump_in_line(shard, pump, free, step_limit(shard, pump->router, pump->links));
    FOR_EACH_BIT (port, pump->clock == before ? 0 : pump->links) link_free[port] = pump->clock;
    return settle(shard, pump, stop);
}

// An ordered step is not worth a visit before its time; but only a visit can tell whether it will
// ever be taken, which the end of a run needs to know.
static void call_lane(Shard *shard, const Pump *pump) {
    Time time = 0;
    if (pump->in && !pump->left)
        time = MAX(pump->clock, pump->awaited ? 0 : channel_front(pump->in)->stamp);
    if (time > shard->safe && time < shard->horizon)
        tile_wait(shard, pump->tile, lane_actor(pump->color), time);
    else
        tile_wake(shard, pump->tile, lane_actor(pump->color));
}

// The newest first, which follows a run of wavelets as far as it can go. One that takes turns on a
// link only finds its next cycle here: it moves in a visit, with the others.
void run_woken_pumps(Shard *shard) {
    for (Pump *pump; (pump = shard->woken_pumps);) {
        shard->woken_pumps = pump->next;
        pump->state = PUMP_IDLE;
        Time limit = pump->links ? 0 : step_limit(shard, pump->router, false);
        Time stop = pump->in ? pump_in_line(shard, pump, 0, limit) : STOP_AT_END;
        if (stop <= shard->safe || !settle(shard, pump, stop)) call_lane(shard, pump);
    }
}
