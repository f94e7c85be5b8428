#include "runtime/machine/pe/whole.h"

INLINE const Uop *move_wavelet(Core *core, const Uop *uop, bool sends, int words) {
    Channel *channel = core->tile->queues[uop->a];
    Time now = core_time(core, uop->cycles);
    Batch batch = {{!sends, sends, false, words}, channel, channel, 1, now, 1, 0};
    if (!batch_fit(&batch, 1) || batch_ready(&batch, 0, now) >= core->shard->cap)
        return core_hand_off(core, uop);
    Time arrival = batch_move(core->shard, &batch, (Word *)(core->file + uop->d), 0);
    if (sends && G_UNLIKELY(uop->b)) mirror_fifo(core->tile, channel, 1);
    return core_after(core, uop, (int64_t)(batch_end(&batch, arrival) - 1 - now));
}

// A microthread runs one instruction at a time.
INLINE bool thread_is_free(const Tile *tile, const Plan *plan, Time now) {
    return plan->slot == NO_SLOT ||
           G_LIKELY(!(tile->live >> plan->slot & 1) && tile_clocks(tile)[plan->slot] <= now);
}

// The transfer that issued at `now` is over at `end`.
INLINE const Uop *go_on(Core *core, const Uop *uop, const Plan *plan, Time now, Time end) {
    if (plan->slot == NO_SLOT) return core_after(core, uop, (int64_t)(end - 1 - now));
    tile_clocks(core->tile)[plan->slot] = end;
    return uop + 1;
}

INLINE const Uop *move_run(Core *core, const Uop *uop, bool sends, int words) {
    const Plan *plan = uop->plan;
    const Walk *walk = &plan->walks[sends];
    Tile *tile = core->tile;
    Channel *channel = tile->queues[uop->a];
    Time now = core_time(core, uop->cycles);
    Batch batch = {{!sends, sends, false, words}, channel, channel, plan->count, now, 1, 0};
    if (!thread_is_free(tile, plan, now)) return core_hand_off(core, uop);
    if (batch_fit(&batch, plan->count) < plan->count) {
        if (plan->slot == NO_SLOT || sends || channel->count) return core_hand_off(core, uop);
        // Most often a microthread's wavelets have yet to be sent.
        transfer_begin(tile, plan->slot, core->slot, plan, uop->instruction, now);
        batch_await(&batch, plan->slot);
        return uop + 1;
    }
    if (sends) channel_rewind(channel, now);
    if (G_UNLIKELY(!batch_ends_by(&batch, core->shard->cap))) return core_hand_off(core, uop);
    void *at = G_LIKELY(walk->kind == WALK_MEMORY) ? (void *)(core->memory + walk->base)
               : walk->kind == WALK_REGISTER       ? (void *)(core->file + walk->base)
                                                   : (void *)&walk->base;
    Time arrival = batch_move(core->shard, &batch, at, walk->strides[0]);
    return go_on(core, uop, plan, now, batch_end(&batch, arrival));
}

#define ACTION(name, move, ...)                                                                    \
    const Uop *name(Core *core, const Uop *uop) { return move(core, uop, __VA_ARGS__); }
ACTION(send16, move_wavelet, true, 1)
ACTION(send32, move_wavelet, true, 2)
ACTION(receive16, move_wavelet, false, 1)
ACTION(receive32, move_wavelet, false, 2)
ACTION(send_run16, move_run, true, 1)
ACTION(send_run32, move_run, true, 2)
ACTION(receive_run16, move_run, false, 1)
ACTION(receive_run32, move_run, false, 2)

INLINE Batch whole_batch(const Core *core, const Uop *uop, const Plan *plan, bool receives,
                         bool sends) {
    Channel *const *queues = core->tile->queues;
    return (Batch){.way = {receives, sends, true, plan->walks[0].words},
                   .in = receives ? queues[plan->input_end] : NULL,
                   .out = sends ? queues[plan->output_end] : NULL,
                   .count = plan->count,
                   .now = core_time(core, uop->cycles),
                   .period = plan_period(plan),
                   .kind = plan->kind};
}

INLINE bool fits(const Core *core, const Uop *uop, const Plan *plan, bool receives, bool sends) {
    Batch batch = whole_batch(core, uop, plan, receives, sends);
    return plan->count <= LARGEST_COMPUTATION && batch_fit(&batch, plan->count) == plan->count &&
           thread_is_free(core->tile, plan, batch.now) && batch_ends_by(&batch, core->shard->cap);
}

INLINE const Uop *sweep_whole(Core *core, const Uop *uop, const Plan *plan, const Sweep *sweep,
                              bool receives, bool sends) {
    Wavelets wavelets;
    Batch batch = whole_batch(core, uop, plan, receives, sends);
    Time now = batch.now;
    if (receives) batch_gather(&batch, wavelets.received, plan->input_words);
    sweep_run(sweep, core->memory, core->file, &wavelets);
    Time arrival = batch_move(core->shard, &batch, wavelets.sent, sends ? batch.way.words : 0);
    return go_on(core, uop, plan, now, batch_end(&batch, arrival));
}

#define BY_ENDS(function, ...)                                                                     \
    (plan->output == NO_QUEUE  ? function(__VA_ARGS__, true, false)                                \
     : plan->input == NO_QUEUE ? function(__VA_ARGS__, false, true)                                \
                               : function(__VA_ARGS__, true, true))

bool whole_fits(const Core *core, const Uop *uop, const Plan *plan) {
    return BY_ENDS(fits, core, uop, plan);
}

const Uop *whole_sweep(Core *core, const Uop *uop, const Plan *plan, const Sweep *sweep) {
    return BY_ENDS(sweep_whole, core, uop, plan, sweep);
}

const Uop *issue_swept_transfer(Core *core, const Uop *uop) {
    const Plan *plan = uop->plan;
    return whole_fits(core, uop, plan) ? whole_sweep(core, uop, plan, plan->sweep)
                                       : core_hand_off(core, uop);
}
