#include "runtime/machine/fabric/errands.h"

// A PE that has named a watermark is called once its channel's count is there, but no sooner than
// it has work.
static inline void call_at_watermark(Shard *shard, const Channel *channel, uint32_t tile,
                                     Time time) {
    if (channel->slots.ring->count == channel->watermark)
        agenda_book(&shard->ordered, tile, DUTY_PE, later(time, shard->pes[tile]->resumes));
}

INLINE void deliver(Shard *shard, const Errand *errand, Time now) {
    Channel *channel = *errand->channel;
    if (channel->watermark) {
        slots_put(channel->slots, now + RAMP_DOWN_CYCLES, errand->data);
        // The router cannot miss the places that the PE has yet to free before the queue is full.
        const uint32_t spare = channel->path.capacity - channel->watermark;
        call_at_watermark(shard, channel, errand->tile, now + MIN(spare, RAMP_DOWN_CYCLES));
    } else {
        channel_push(shard, channel, 0, errand->data, errand->control * STAMP_CONTROL, now);
    }
    const Time room = channel_room(channel, channel->slots);
    if (room > now + 1)
        output_block(shard, errand->crossbar, errand->tile, errand->nth, errand->port, room);
}

INLINE void collect(Shard *shard, const Errand *errand, Time now) {
    Channel *channel = *errand->channel;
    if (G_UNLIKELY(channel->path.crossing))
        check_crossing(shard, channel->path.last, channel->path.crossing,
                       slots_front(channel->slots) & ~STAMP_KIND, now);
    const bool was_full = slots_take(channel->slots, now);
    if (channel->watermark)
        call_at_watermark(shard, channel, errand->tile, now + CREDIT_CYCLES);
    else if (was_full)
        channel_wake_writers(shard, channel, 1, now + channel->path.credit);
    intake_look(shard, errand->crossbar, errand->tile, errand->nth, errand->port, channel->slots);
}

// An errand follows a chain of pointers, so each link is fetched some places ahead of the next.
INLINE void run_kind(Shard *shard, ErrandKind kind) {
    enum { DISTANCE = 6 };
    const Errand *list = shard->errands[kind].list;
    const size_t count = shard->errands[kind].count, step = shard->pes_outgrow_cache ? DISTANCE : 0;
    const Time now = shard->safe;
    shard->errands[kind].count = 0;
    for (size_t at = 0; count && at < count + 3 * step; at++) {
        if (step && at < count) prefetch(list[at].channel, 1);
        if (step && at - step < count)
            prefetch(*list[at - step].channel, (kind == ERRAND_DELIVER ? 2 : 3) * CACHE_LINE);
        if (step && at - 2 * step < count) {
            const Channel *channel = *list[at - 2 * step].channel;
            prefetch(kind == ERRAND_DELIVER ? (void *)channel->inlet : channel->slots.ring, 1);
        }
        if (at - 3 * step >= count) continue;
        if (kind == ERRAND_DELIVER)
            deliver(shard, &list[at - 3 * step], now);
        else
            collect(shard, &list[at - 3 * step], now);
    }
}

void errands_run(Shard *shard) {
    run_kind(shard, ERRAND_DELIVER);
    run_kind(shard, ERRAND_COLLECT);
}
