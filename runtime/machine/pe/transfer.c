#include "runtime/machine/pe/transfer.h"

#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/vector.h"

// A transfer, while it is being moved on.
typedef struct Flow {
    Act act; // `now` is the earliest cycle for the next element
    Transfer *transfer;
    const Plan *plan;
    Channel *in, *out;
    Time arrival; // of the last wavelet received
} Flow;

static inline Flow flow_of(Shard *shard, Tile *tile, int slot) {
    Transfer *transfer = tile_transfer(tile, slot);
    const Plan *plan = transfer->plan;
    Flow flow = {{shard, tile, slot, transfer->instruction, tile_clocks(tile)[slot]},
                 transfer,
                 plan,
                 NULL,
                 NULL,
                 0};
    if (plan->output != NO_QUEUE) {
        flow.out = tile->queues[plan->output_end];
        if (flow.out == shard->unwired) flow.out = wire_output(shard, tile, plan->output);
    }
    if (plan->input != NO_QUEUE) flow.in = tile->queues[plan->input_end];
    return flow;
}

static inline Time next_cycle(const Flow *flow) {
    Time cycle = flow->act.now;
    if (flow->in) {
        if (!flow->in->count) {
            flow->in->reader.waits |= thread_actor(flow->act.slot);
            return NEVER;
        }
        cycle = MAX(cycle, channel_front(flow->in)->stamp);
    }
    if (flow->out) {
        if (!channel_room(flow->out)) {
            flow->out->writer.waits |= thread_actor(flow->act.slot);
            return NEVER;
        }
        cycle = MAX(cycle, channel_back(flow->out)->stamp);
    }
    return cycle;
}

Time transfer_next_cycle(Shard *shard, Tile *tile, int slot) {
    Flow flow = flow_of(shard, tile, slot);
    return next_cycle(&flow);
}

static inline uint32_t period_of(const Plan *plan) {
    return (plan->rate + RATE_UNIT - 1) / RATE_UNIT;
}

// How many elements can move at once. At least one can.
static inline uint32_t batch_size(const Flow *flow, Time limit) {
    const Plan *plan = flow->plan;
    uint32_t count = MIN(plan->count - flow->transfer->done, UINT32_MAX);
    Time last = flow->act.now;
    const Channel *in = flow->in, *out = flow->out;
    if (in) count = MIN(count, MIN(in->count, in->capacity - in->head));
    if (out) count = MIN(count, MIN(channel_room(out), out->capacity - out->tail));
    if (count == 1 || plan->ordered) return 1;
    if (in) last = MAX(last, in->slots[in->head + count - 1].stamp);
    if (out) last = MAX(last, out->slots[out->tail + count - 1].stamp);
    return last + (Time)count * period_of(plan) <= limit ? count : 1;
}

// False after a fault.
static inline bool move_values(Flow *flow, Slot *received, Slot *sent, uint32_t count) {
    const Plan *plan = flow->plan;
    Transfer *transfer = flow->transfer;
    int words = plan->walks[0].words;
    if (plan->copy == COPY_NONE) {
        if (!elements_run(&flow->act, (Elements){plan, transfer->scalars, transfer->done, count,
                                                 received, sent}))
            return false;
        for (uint32_t i = 0; sent && words == 1 && i < count; i++) sent[i].data &= UINT16_MAX;
    } else if (plan->copy == COPY_RELAY) {
        for (uint32_t i = 0; i < count; i++)
            sent[i].data = words == 2 ? received[i].data : (uint16_t)received[i].data;
    } else {
        const Walk *walk = &plan->walks[plan->copy == COPY_SEND];
        Word *at = copy_place(flow->act.tile, transfer, walk);
        for (uint32_t i = 0; i < count; i++, at += walk->strides[0])
            sent ? (void)(sent[i].data = words_get(at, words))
                 : words_set(at, words, received[i].data);
    }
    return true;
}

INLINE void move_times(Flow *flow, Slot *received, Slot *sent, uint32_t count) {
    Time now = flow->act.now, arrival = 0, period = period_of(flow->plan);
    Time credit = received ? flow->in->credit : 0,
         delay = sent ? flow->out->latency + flow->plan->kind : 0;
    for (uint32_t i = 0; i < count; i++, now += period) {
        if (received) arrival = received[i].stamp, now = MAX(now, arrival);
        if (sent) now = MAX(now, sent[i].stamp), sent[i].stamp = now + delay;
        if (received) received[i].stamp = now + credit;
    }
    flow->act.now = now;
    flow->arrival = arrival;
    if (received) channel_read(flow->act.shard, flow->in, count);
    if (sent) channel_wrote(flow->act.shard, flow->out, count);
}

static inline bool move_batch(Flow *flow, uint32_t count) {
    Slot *received = flow->in ? channel_front(flow->in) : NULL;
    Slot *sent = flow->out ? channel_back(flow->out) : NULL;
    if (!move_values(flow, received, sent, count)) return false;
    // Each call is expanded for its own ends.
    if (received && sent)
        move_times(flow, received, sent, count);
    else if (sent)
        move_times(flow, NULL, sent, count);
    else
        move_times(flow, received, NULL, count);
    return true;
}

// A FIFO's elements are kept in its channel, but the program can see them in its array.
static void mirror_fifo(const Flow *flow, uint32_t index, uint32_t count) {
    Tile *tile = flow->act.tile;
    const Fifo *fifo = &tile->program->object->fifos[flow->plan->output - FABRIC_QUEUES];
    for (; count--; index = channel_index(flow->out, index, 1))
        words_set(tile->memory + fifo->base + index * fifo->words, fifo->words,
                  flow->out->slots[index].data);
}

// Returns whether the transfer is over; if so, at flow->act.now.
static inline bool move_elements(Flow *flow, Time from, Time limit) {
    Act *act = &flow->act;
    const Plan *plan = flow->plan;
    if (plan->ordered) limit = MIN(limit, act->shard->safe + 1);
    for (;;) {
        Time cycle = next_cycle(flow);
        if (cycle == NEVER) return false;
        cycle = MAX(cycle, from);
        if (cycle >= limit) {
            tile_wait(act->shard, act->tile, thread_actor(act->slot), cycle);
            return false;
        }
        act->now = cycle;
        uint32_t count = batch_size(flow, limit), first = flow->out ? flow->out->tail : 0;
        if (!move_batch(flow, count)) return false;
        if (plan->output >= FABRIC_QUEUES) mirror_fifo(flow, first, count);
        flow->transfer->done += count;
        if (flow->transfer->done == plan->count) break;
    }
    if (flow->in) act->now = transfer_end(act->now, flow->arrival);
    return true;
}

static void tell_observer(const Flow *flow) {
    const Act *act = &flow->act;
    const Observer *observer = act->shard->machine->options.observer;
    Time issued = MIN(tile_issue_times(act->tile)[act->slot], act->now);
    ThreadPlace place = thread_place(act->tile, act->slot, act->instruction, issued);
    bool sending = flow->out && (!flow->in || transfer_end(0, flow->arrival) < act->now);
    if (observer->transfer)
        observer->transfer(observer->context, &place, act->now,
                           flow->plan->count * period_of(flow->plan), sending);
}

void transfer_advance(Shard *shard, Tile *tile, int slot, Time from, Time limit) {
    Flow flow = flow_of(shard, tile, slot);
    bool over = move_elements(&flow, from, limit);
    tile_clocks(tile)[slot] = flow.act.now;
    if (!over) return;
    if (tile->program->observed) tell_observer(&flow);
    transfer_finish(tile, slot, flow.act.now);
}
