#include "runtime/machine/ending/census.h"

#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/tile.h"

int tile_channels(const Shard *shard, const Tile *tile, Channel *channels[CHANNEL_PLACES]) {
    int count = 0;
    for (int queue = 0; tile->program && queue < QUEUE_COUNT; queue++) {
        int end = tile->program->input_ends[queue];
        if (end != NO_PLACE && tile->queues[end] != shard->unwired)
            channels[count++] = tile->queues[end];
    }
    for (int color = 0; tile->router && color < COLOR_COUNT; color++) {
        const Lane *lane = tile->router->lanes[color];
        for (int end = 0; lane && end <= END_UNBOUND; end++)
            if (lane->buffers[end]) channels[count++] = lane->buffers[end];
    }
    return count;
}

uint32_t endless_threads(const Tile *tile) {
    uint32_t endless = tile->endless & tile->live;
    FOR_EACH_BIT (slot, tile->transferring)
        if (tile_transfer(tile, slot)->plan->count == ENDLESS_COUNT) endless |= 1U << slot;
    for (uint32_t before = 0; before != endless;) {
        before = endless;
        FOR_EACH_BIT (slot, tile->joining)
            if (!(tile_task(tile, slot)->awaits & tile->live & ~endless)) endless |= 1U << slot;
    }
    return endless;
}

Channel *blocked_output(Shard *shard, Tile *tile, int slot) {
    Channel *out = tile->queues[tile_transfer(tile, slot)->plan->output_end];
    return out == shard->unwired ? NULL : out;
}

static void view_transfer(Shard *shard, const Tile *tile, int slot, ThreadView *view) {
    const Transfer *transfer = tile_transfer(tile, slot);
    const Plan *plan = transfer->plan;
    view->moved = transfer->done;
    if (tile->program->observed) view->issued = tile_issue_times(tile)[slot];
    if (plan->input != NO_QUEUE && !tile->queues[plan->input_end]->count) {
        view->activity = ACTIVITY_RECEIVING;
        view->queue = plan->input;
        return;
    }
    if (plan->output == NO_QUEUE) return;
    const Channel *out = tile->queues[plan->output_end];
    bool nameless =
        plan->output < FABRIC_QUEUES && queue_color(tile, true, plan->output) >= COLOR_COUNT;
    if (out == shard->unwired ? nameless : !channel_room(out)) {
        view->activity = ACTIVITY_SENDING;
        view->queue = plan->output;
    }
}

ThreadView thread_view(Shard *shard, const Tile *tile, int slot) {
    ThreadView view = {
        .place = thread_place(tile, slot, thread_instruction(tile, slot), tile_clocks(tile)[slot]),
        .endless = endless_threads(tile) >> slot & 1};
    if (tile->faulted >> slot & 1) {
        view.activity = ACTIVITY_FAULTED;
    } else if (tile->joining >> slot & 1) {
        view.activity = ACTIVITY_JOINING;
        FOR_EACH_BIT (other, tile_task(tile, slot)->awaits & tile->live)
            view.awaits |= 1U << tile->program->thread_of[other];
    } else if (tile->transferring >> slot & 1) {
        view_transfer(shard, tile, slot, &view);
    }
    return view;
}

static void count_threads(Shard *shard, const Tile *tile, Census *census) {
    for (int slot = 0; slot < tile->program->slot_count; slot++)
        census->last_instruction = MAX(census->last_instruction, tile_clocks(tile)[slot]);
    if (!tile->live) return;
    uint32_t endless = endless_threads(tile);
    census->faulted |= tile->faulted != 0;
    census->unfinished |= (tile->live & ~endless) != 0;
    FOR_EACH_BIT (slot, endless & tile->transferring)
        census->endless_senders |= thread_view(shard, tile, slot).activity == ACTIVITY_SENDING;
}

static void count_wavelets(const Shard *shard, const Tile *tile, Census *census) {
    Channel *channels[CHANNEL_PLACES];
    for (int i = tile_channels(shard, tile, channels); i--;) {
        const Channel *channel = channels[i];
        if (key_is_fifo(channel->key)) continue;
        // The newest slot's stamp is its wavelet's arrival, or follows from when that was taken.
        Time stamp = channel_newest(channel)->stamp;
        stamp = channel->count ? stamp & ~STAMP_KIND : stamp - MIN(stamp, channel->credit);
        census->last_wavelet = MAX(census->last_wavelet, stamp + (stamp > 0));
        census->unread += channel->count;
    }
    for (int color = 0; tile->router && color < COLOR_COUNT; color++)
        if (tile->router->lanes[color]) census->strays += tile->router->lanes[color]->strays;
}

void census_take(Shard *shard, Census *census) {
    census->busy |= shard->woken_pumps != NULL;
    FOR_EACH_TILE (tile, shard) {
        census->busy |= tile->waiting || tile->ready;
        if (tile->program) count_threads(shard, tile, census);
        count_wavelets(shard, tile, census);
    }
}

void census_add(Census *total, const Census *part) {
    total->last_instruction = MAX(total->last_instruction, part->last_instruction);
    total->last_wavelet = MAX(total->last_wavelet, part->last_wavelet);
    total->unread += part->unread;
    total->strays += part->strays;
    total->busy |= part->busy;
    total->unfinished |= part->unfinished;
    total->faulted |= part->faulted;
    total->endless_senders |= part->endless_senders;
}
