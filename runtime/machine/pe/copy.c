#include "runtime/machine/pe/copy.h"

INLINE int64_t issue_copy(Shard *shard, Tile *tile, int issuer, const Uop *uop, Time now, Way way) {
    const Plan *plan = uop->plan;
    const Walk *walk = &plan->walks[way.sends];
    Channel *channel = tile->queues[uop->a];
    int slot = plan->slot;
    Time *clocks = tile_clocks(tile);
    if (slot != NO_SLOT && G_UNLIKELY(tile->live >> slot & 1 || clocks[slot] > now))
        return DECLINED;
    Batch batch = {way, channel, channel, plan->count, now, 1, 0};
    if (batch_fit(&batch, plan->count) < plan->count) {
        if (slot == NO_SLOT || way.sends || channel->count) return DECLINED;
        transfer_begin(tile, slot, issuer, plan, uop->instruction, now);
        batch_await(&batch, slot);
        return 0;
    }
    if (way.sends) channel_rewind(channel, now);
    if (G_UNLIKELY(!batch_ends_by(&batch, shard->cap))) return DECLINED;
    void *at = G_LIKELY(walk->kind == WALK_MEMORY) ? (void *)(tile->memory + walk->base)
               : walk->kind == WALK_REGISTER ? (void *)(tile_task(tile, issuer)->file + walk->base)
                                             : (void *)&walk->base;
    Time arrival = batch_move(shard, &batch, at, walk->strides[0]);
    Time end = way.sends ? batch.now : transfer_end(batch.now, arrival);
    if (slot == NO_SLOT) return (int64_t)(end - 1 - now);
    clocks[slot] = end;
    return 0;
}

#define ISSUE(name, sends, words)                                                                  \
    int64_t name(Shard *shard, Tile *tile, int slot, const Uop *uop, Time now) {                   \
        return issue_copy(shard, tile, slot, uop, now, (Way){!(sends), sends, false, words});      \
    }
ISSUE(issue_send16, true, 1)
ISSUE(issue_send32, true, 2)
ISSUE(issue_receive16, false, 1)
ISSUE(issue_receive32, false, 2)
