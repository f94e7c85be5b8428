#include "runtime/machine/pe/copy.h"

// The way that a copy goes; constant in each expansion.
typedef struct Way {
    bool sends;
    int words;
} Way;

INLINE uint32_t movable(const Channel *channel, Way way) {
    return way.sends ? channel_room(channel) : channel->count;
}

INLINE void await_channel(Channel *channel, Way way, int slot) {
    (way.sends ? &channel->writer : &channel->reader)->waits |= thread_actor(slot);
}

INLINE Time last_stamp(const Channel *channel, Way way, uint32_t count) {
    return channel_stamp(channel, way.sends ? channel->tail : channel->head, count - 1);
}

// Copies `count` elements, one a cycle from `now` on, and returns when the thread is free.
INLINE Time copy_run(Shard *shard, Channel *channel, Way way, Word *at, ptrdiff_t stride,
                     uint32_t count, Time now) {
    Slot *first = channel->slots, *end = first + channel->capacity;
    Slot *slot = way.sends ? channel_back(channel) : channel_front(channel);
    Time delay = way.sends ? channel->latency : channel->credit;
    for (uint32_t i = count; i--; at += stride, now++) {
        now = MAX(now, slot->stamp);
        slot->stamp = now + delay;
        if (way.sends)
            slot->data = words_get(at, way.words);
        else
            words_set(at, way.words, slot->data);
        if (++slot == end) slot = first;
    }
    (way.sends ? channel_wrote : channel_read)(shard, channel, count);
    return now;
}

INLINE int64_t issue_copy(Shard *shard, Tile *tile, int issuer, const Uop *uop, Time now, Way way) {
    const Plan *plan = uop->plan;
    const Walk *walk = &plan->walks[way.sends];
    Channel *channel = tile->queues[uop->a];
    int slot = plan->slot;
    Time *clocks = tile_clocks(tile);
    if (slot != NO_SLOT && G_UNLIKELY(tile->live >> slot & 1 || clocks[slot] > now))
        return DECLINED;
    if (plan->count > movable(channel, way)) {
        if (slot == NO_SLOT || way.sends || channel->count) return DECLINED;
        transfer_begin(tile, slot, issuer, plan, uop->instruction, now);
        await_channel(channel, way, slot);
        return 0;
    }
    uint32_t count = plan->count;
    if (way.sends) channel_rewind(channel, now);
    Time last = last_stamp(channel, way, count);
    if (G_UNLIKELY(MAX(now, last) + count > shard->cap)) return DECLINED;
    void *at = G_LIKELY(walk->kind == WALK_MEMORY) ? (void *)(tile->memory + walk->base)
               : walk->kind == WALK_REGISTER ? (void *)(tile_task(tile, issuer)->file + walk->base)
                                             : (void *)&walk->base;
    Time end = copy_run(shard, channel, way, at, walk->strides[0], count, now);
    if (!way.sends) end = transfer_end(end, last);
    if (slot == NO_SLOT) return (int64_t)(end - 1 - now);
    clocks[slot] = end;
    return 0;
}

#define ISSUE(name, sends, words)                                                                  \
    int64_t name(Shard *shard, Tile *tile, int slot, const Uop *uop, Time now) {                   \
        return issue_copy(shard, tile, slot, uop, now, (Way){sends, words});                       \
    }
ISSUE(issue_send16, true, 1)
ISSUE(issue_send32, true, 2)
ISSUE(issue_receive16, false, 1)
ISSUE(issue_receive32, false, 2)

// Where a copy's next element is, on the side that is not a queue.
INLINE Word *copy_place(const Tile *tile, Transfer *transfer, const Walk *walk) {
    if (walk->kind != WALK_MEMORY) return (Word *)&transfer->scalars[walk->scalar];
    return tile->memory + walk->base + (ptrdiff_t)transfer->done * walk->strides[0];
}

// False if it declines.
INLINE bool resume_copy(Shard *shard, Tile *tile, int slot, Transfer *transfer, Way way) {
    const Plan *plan = transfer->plan;
    Channel *channel = tile->queues[way.sends ? plan->output_end : plan->input_end];
    if (way.sends && (plan->output >= FABRIC_QUEUES || channel == shard->unwired)) return false;
    uint64_t left = plan->count - transfer->done;
    uint32_t count = MIN(left, movable(channel, way));
    if (count) {
        Time *clock = &tile_clocks(tile)[slot], last = last_stamp(channel, way, count);
        if (G_UNLIKELY(*clock >= shard->horizon || MAX(*clock, last) + count > shard->cap))
            return false;
        const Walk *walk = &plan->walks[way.sends];
        Time end = copy_run(shard, channel, way, copy_place(tile, transfer, walk), walk->strides[0],
                            count, *clock);
        *clock = end;
        transfer->done += count;
        if (count == left) {
            transfer_finish(tile, slot, way.sends ? end : transfer_end(end, last));
            return true;
        }
    }
    await_channel(channel, way, slot);
    return true;
}

void transfer_resume(Shard *shard, Tile *tile, int slot) {
    Transfer *transfer = tile_transfer(tile, slot);
    Copy copy = tile->program->observed ? COPY_NONE : transfer->plan->copy;
    bool wide = transfer->plan->walks[0].words == 2, moved = false;
    if (copy == COPY_RECEIVE)
        moved = wide ? resume_copy(shard, tile, slot, transfer, (Way){false, 2})
                     : resume_copy(shard, tile, slot, transfer, (Way){false, 1});
    else if (copy == COPY_SEND)
        moved = wide ? resume_copy(shard, tile, slot, transfer, (Way){true, 2})
                     : resume_copy(shard, tile, slot, transfer, (Way){true, 1});
    if (!moved) transfer_advance(shard, tile, slot, 0, shard->cap);
}
