#include "runtime/machine/pe/transfer.h"

#include "runtime/machine/fabric/wiring.h"
#include "runtime/machine/pe/vector.h"

enum { LARGEST_BATCH = 64 };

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

// How many elements can move at once, all before `limit`. At least one can.
static inline uint32_t batch_size(const Flow *flow, Time limit) {
    const Channel *in = flow->in, *out = flow->out;
    uint32_t count = MIN(flow->plan->count - flow->transfer->done, LARGEST_BATCH);
    if (in) count = MIN(count, in->count);
    if (out) count = MIN(count, channel_room(out));
    if (flow->plan->ordered) return 1;
    Time last = flow->act.now;
    if (in) last = MAX(last, channel_stamp(in, in->head, count - 1));
    if (out) last = MAX(last, channel_stamp(out, out->tail, count - 1));
    return last + (Time)count * period_of(flow->plan) <= limit ? count : 1;
}

INLINE void gather(Channel *in, Word *values, int words, uint32_t count) {
    const Slot *slot = channel_front(in);
    for (uint32_t i = 0; i < count; i++, slot = channel_next(in, slot))
        words_set(values + i * words, words, slot->data);
}

// Stamps the slots, and fills those that are sent.
INLINE void move_slots(Flow *flow, bool receives, bool sends, const Word *values, uint32_t count) {
    Channel *in = flow->in, *out = flow->out;
    const int words = flow->plan->walks[0].words;
    Slot *received = receives ? channel_front(in) : NULL, *sent = sends ? channel_back(out) : NULL;
    Time now = flow->act.now, arrival = 0, period = period_of(flow->plan);
    Time credit = receives ? in->credit : 0, delay = sends ? out->latency + flow->plan->kind : 0;
    for (uint32_t i = count; i--; now += period, values += words) {
        if (receives) arrival = received->stamp, now = MAX(now, arrival);
        if (sends) {
            now = MAX(now, sent->stamp);
            *sent = (Slot){now + delay, words_get(values, words)};
            sent = channel_next(out, sent);
        }
        if (!receives) continue;
        received->stamp = now + credit;
        received = channel_next(in, received);
    }
    flow->act.now = now;
    flow->arrival = arrival;
    if (receives) channel_read(flow->act.shard, in, count);
    if (sends) channel_wrote(flow->act.shard, out, count);
}

// False after a fault.
static inline bool move_batch(Flow *flow, uint32_t count) {
    const Plan *plan = flow->plan;
    Word received[2 * LARGEST_BATCH], sent[2 * LARGEST_BATCH];
    if (flow->in && plan->input_words == 2) gather(flow->in, received, 2, count);
    if (flow->in && plan->input_words == 1) gather(flow->in, received, 1, count);
    bool relays = plan->copy == COPY_RELAY;
    Elements elements = {plan, flow->transfer->scalars, flow->transfer->done, count, received,
                         sent};
    if (!relays && !elements_run(&flow->act, &elements)) return false;
    if (flow->in && flow->out)
        move_slots(flow, true, true, relays ? received : sent, count);
    else if (flow->out)
        move_slots(flow, false, true, sent, count);
    else
        move_slots(flow, true, false, sent, count);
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
        if (cycle >= MIN(limit, act->shard->horizon)) {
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
