// The queues and FIFOs of a PE that is ordered.
#pragma once

#include "runtime/machine/fabric/router.h"

// After a FIFO has been used, this many acts pass before flow is tried again.
enum { LINGER_FOR_FIFO = 16 };

static inline bool is_fifo(int queue) { return queue >= FABRIC_QUEUES; }

static inline const Fifo *fifo_of(const Pe *pe, int queue) {
    return &pe->gang->program->object->fifos[queue - FABRIC_QUEUES];
}

static inline uint32_t fifo_tail(const Pe *pe, int queue) {
    const FifoState *fifo = &pe->fifos[queue - FABRIC_QUEUES];
    uint32_t index = fifo->head + fifo->count, length = fifo_of(pe, queue)->length;
    return index >= length ? index - length : index;
}

// When the input has a wavelet; NEVER while it is empty.
INLINE Time input_ready(const Pe *pe, const Plan *plan) {
    int queue = plan->input;
    if (queue == NO_QUEUE) return 0;
    if (!is_fifo(queue)) return slots_front(inlet_slots(pe->gang->inlets[queue], pe->lane));
    const FifoState *fifo = &pe->fifos[queue - FABRIC_QUEUES];
    return fifo->count ? MAX(fifo->stamps[fifo->head], fifo->next_pop) : NEVER;
}

// When the output has room; NEVER while it is full. An element that goes back into its own FIFO
// takes the place that it frees.
INLINE Time output_ready(Pe *pe, const Plan *plan) {
    int queue = plan->output;
    if (queue == NO_QUEUE) return 0;
    if (is_fifo(queue)) {
        const FifoState *fifo = &pe->fifos[queue - FABRIC_QUEUES];
        if (plan->input == queue) return fifo->next_push;
        if (fifo->count == fifo_of(pe, queue)->length) return NEVER;
        return MAX(fifo->stamps[fifo_tail(pe, queue)], fifo->next_push);
    }
    Outlet *outlet = &pe->outlets[queue];
    if (G_UNLIKELY(!outlet->channel)) {
        int color = queue_color(seat_of(pe), true, queue);
        if (color >= COLOR_COUNT) return NEVER;
        *outlet = wire_outlet(pe->gang, pe->lane, color);
    }
    return channel_room(outlet->channel, channel_slots(outlet->channel, outlet->nth));
}

INLINE uint32_t peek(const Pe *pe, int queue) {
    const Gang *gang = pe->gang;
    if (!is_fifo(queue)) {
        Slots slots = inlet_slots(gang->inlets[queue], pe->lane);
        return *slot_data(slots, slots.ring->head);
    }
    const Fifo *fifo = fifo_of(pe, queue);
    return lane_get(gang, gang->memory, pe->lane,
                    fifo->base + pe->fifos[queue - FABRIC_QUEUES].head * fifo->words, fifo->words);
}

// The queue must have had a wavelet.
INLINE const Outlet *note_source(Pe *pe, int queue) {
    Outlet *source = &pe->sources[queue];
    if (G_LIKELY(source->channel)) return source;
    source->channel = inlet_channel(pe->gang->inlets[queue], pe->lane);
    source->nth = pe->lane - source->channel->reader_lane;
    pe->used_queues |= 1 << queue;
    return source;
}

INLINE void take(Pe *pe, int queue, Time now) {
    if (is_fifo(queue)) {
        FifoState *fifo = &pe->fifos[queue - FABRIC_QUEUES];
        fifo->stamps[fifo->head] = fifo->next_pop = now + 1;
        if (++fifo->head == fifo_of(pe, queue)->length) fifo->head = 0;
        fifo->count--;
        pe->lingers = LINGER_FOR_FIFO;
        return;
    }
    Inlet *inlet = pe->gang->inlets[queue];
    Slots slots = inlet_slots(inlet, pe->lane);
    const Outlet *source = note_source(pe, queue);
    const Channel *channel = source->channel;
    if (G_UNLIKELY(channel->path.crossing))
        check_crossing(
            pe->gang->shard,
            (ChannelKey){lane_x(pe->gang, pe->lane), lane_y(pe->gang, pe->lane), END_QUEUE, 0},
            channel->path.crossing, slots_front(slots), now);
    if (slots_take(slots, now))
        channel_wake_writers(pe->gang->shard, channel, lane_bit(source->nth),
                             now + channel->path.credit);
    pe->ramp_free[RAMP_DOWN] = now + 1;
}

INLINE void put(Pe *pe, int queue, uint32_t data, Time kind, Time now) {
    Gang *gang = pe->gang;
    if (is_fifo(queue)) {
        FifoState *fifo = &pe->fifos[queue - FABRIC_QUEUES];
        const Fifo *declared = fifo_of(pe, queue);
        uint32_t tail = fifo_tail(pe, queue);
        lane_set(gang, gang->memory, pe->lane, declared->base + tail * declared->words,
                 declared->words, data);
        fifo->stamps[tail] = fifo->next_push = now + FIFO_CYCLES;
        fifo->count++;
        pe->lingers = LINGER_FOR_FIFO;
        return;
    }
    channel_push(gang->shard, pe->outlets[queue].channel, pe->outlets[queue].nth, data, kind, now);
    pe->ramp_free[RAMP_UP] = now + 1;
}
