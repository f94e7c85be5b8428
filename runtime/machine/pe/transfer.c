#include "runtime/machine/pe/transfer.h"

// A transfer, while it is being moved on.
typedef struct Flow {
    Shard *shard;
    Tile *tile;
    int slot;
    Transfer *transfer;
    const Plan *plan;
} Flow;

INLINE Batch batch_of(const Flow *flow, Way way) {
    const Plan *plan = flow->plan;
    return (Batch){.way = way,
                   .in = way.receives ? flow->tile->queues[plan->input_end] : NULL,
                   .out = way.sends ? transfer_output(flow->shard, flow->tile, plan) : NULL,
                   .now = tile_clocks(flow->tile)[flow->slot],
                   .period = way.computes ? plan_period(plan) : 1,
                   .kind = way.computes ? plan->kind : 0};
}

// Where a fault, or what a register reads, must not depend on the batches, each has one element.
INLINE uint32_t batch_size(const Flow *flow, const Batch *batch) {
    uint64_t left = flow->plan->count - flow->transfer->done;
    if (batch->way.computes) left = flow->plan->singly ? 1 : MIN(left, LARGEST_COMPUTATION);
    return batch_fit(batch, left);
}

// Leaves out the elements that cannot start before `limit`. The first can.
INLINE void trim(Batch *batch, Time limit) {
    if (batch->count == 1 || batch_ends_by(batch, limit)) return;
    uint32_t count = 1;
    for (Time now = batch_ready(batch, 0, batch->now); count < batch->count; count++)
        if ((now = batch_ready(batch, count, now + batch->period)) >= limit) break;
    batch->count = count;
}

// Works out the batch's results from the wavelets that it is about to take. False after a fault.
INLINE bool compute(const Flow *flow, const Batch *batch, Wavelets *wavelets) {
    if (batch->way.receives) batch_gather(batch, wavelets->received, flow->plan->input_words);
    Transfer *transfer = flow->transfer;
    Act act = {flow->shard, flow->tile, flow->slot, transfer->instruction,
               batch_ready(batch, 0, batch->now)};
    if (elements_run(&act, &(Elements){flow->plan, transfer->scalars, transfer->done, batch->count,
                                       wavelets->received, wavelets->sent}))
        return true;
    tile_clocks(flow->tile)[flow->slot] = act.now;
    return false;
}

// Where a copy's next element is, on the side that is not a queue.
INLINE Word *copy_place(const Flow *flow, const Walk *walk) {
    if (walk->kind != WALK_MEMORY) return (Word *)&flow->transfer->scalars[walk->scalar];
    return flow->tile->memory + walk->base + (ptrdiff_t)flow->transfer->done * walk->strides[0];
}

static void tell_observer(Shard *shard, Tile *tile, int slot, Time end, Time arrival) {
    const Observer *observer = shard->machine->options.observer;
    const Transfer *transfer = tile_transfer(tile, slot);
    const Plan *plan = transfer->plan;
    Time issued = MIN(tile_issue_times(tile)[slot], end);
    ThreadPlace place = thread_place(tile, slot, transfer->instruction, issued);
    bool sending = plan->output != NO_QUEUE &&
                   (plan->input == NO_QUEUE || arrival + 1 + COMPLETION_CYCLES < end);
    if (observer->transfer)
        observer->transfer(observer->context, &place, end, plan->count * plan_period(plan),
                           sending);
}

// False if that finishes the transfer, or faults.
INLINE bool move(const Flow *flow, Batch *batch) {
    const Way way = batch->way;
    const Plan *plan = flow->plan;
    Tile *tile = flow->tile;
    Time arrival;
    if (way.computes) {
        Wavelets wavelets;
        if (!compute(flow, batch, &wavelets)) return false;
        arrival = batch_move(flow->shard, batch, wavelets.sent, way.sends ? way.words : 0);
    } else if (way.receives && way.sends) {
        arrival = batch_move(flow->shard, batch, tile->memory, 0);
    } else {
        const Walk *walk = &plan->walks[way.sends];
        arrival = batch_move(flow->shard, batch, copy_place(flow, walk), walk->strides[0]);
    }
    if (way.sends && plan->output >= FABRIC_QUEUES) mirror_fifo(tile, batch->out, batch->count);
    flow->transfer->done += batch->count;
    if (flow->transfer->done < plan->count) {
        tile_clocks(tile)[flow->slot] = batch->now;
        return true;
    }
    Time end = batch_end(batch, arrival);
    if (tile->program->observed) tell_observer(flow->shard, tile, flow->slot, end, arrival);
    transfer_finish(tile, flow->slot, end);
    return false;
}

// Near the horizon or the cap, or among registers that change with time. False if it has to wait.
INLINE bool fit_in_time(const Flow *flow, Batch *batch) {
    Shard *shard = flow->shard;
    Time first = batch_ready(batch, 0, batch->now);
    if (first >= shard->horizon || (flow->plan->ordered && first > shard->safe)) {
        tile_wait(shard, flow->tile, thread_actor(flow->slot), first);
        return false;
    }
    trim(batch, shard->cap);
    return true;
}

INLINE void resume(const Flow *flow, Way way) {
    const Shard *shard = flow->shard;
    Batch batch = batch_of(flow, way);
    while ((batch.count = batch_size(flow, &batch))) {
        bool plain = batch.now < shard->horizon && !(way.computes && flow->plan->ordered) &&
                     batch_ends_by(&batch, shard->cap);
        if ((G_UNLIKELY(!plain) && !fit_in_time(flow, &batch)) || !move(flow, &batch)) return;
    }
    batch_await(&batch, flow->slot);
}

INLINE Moved take_turn(const Flow *flow, Way way, Time now, Time limit) {
    Batch batch = batch_of(flow, way);
    batch.now = now;
    batch.count = limit == now + 1 ? 1 : batch_size(flow, &batch);
    trim(&batch, limit);
    move(flow, &batch);
    // After a fault, the batch has not moved on.
    return (Moved){batch.count, batch.now > now ? batch.now - batch.period : now};
}

#define FOR_EACH_WAY(X)                                                                            \
    X(receive16, true, false, false, 1)                                                            \
    X(receive32, true, false, false, 2)                                                            \
    X(send16, false, true, false, 1)                                                               \
    X(send32, false, true, false, 2)                                                               \
    X(relay16, true, true, false, 1)                                                               \
    X(relay32, true, true, false, 2)                                                               \
    X(consume16, true, false, true, 1)                                                             \
    X(consume32, true, false, true, 2)                                                             \
    X(produce16, false, true, true, 1)                                                             \
    X(produce32, false, true, true, 2)                                                             \
    X(transform16, true, true, true, 1)                                                            \
    X(transform32, true, true, true, 2)

INLINE Flow flow_of(Shard *shard, Tile *tile, int slot, Transfer *transfer) {
    return (Flow){shard, tile, slot, transfer, transfer->plan};
}

#define X(name, ...)                                                                               \
    static void resume_##name(Shard *shard, Tile *tile, int slot, Transfer *transfer) {            \
        Flow flow = flow_of(shard, tile, slot, transfer);                                          \
        resume(&flow, (Way){__VA_ARGS__});                                                         \
    }                                                                                              \
    static Moved turn_##name(Shard *shard, Tile *tile, int slot, Transfer *transfer, Time now,     \
                             Time limit) {                                                         \
        Flow flow = flow_of(shard, tile, slot, transfer);                                          \
        return take_turn(&flow, (Way){__VA_ARGS__}, now, limit);                                   \
    }
FOR_EACH_WAY(X)
#undef X

const Carrier carriers[WAY_NUMBERS] = {
#define X(name, ...) [WAY_NUMBER(__VA_ARGS__)] = {resume_##name, turn_##name},
    FOR_EACH_WAY(X)
#undef X
};
