#include "runtime/machine/pe/buffers.h"

#include "runtime/machine/pe/elements.h"

bool pe_only_buffers(const Pe *pe, Time now) {
    if (pe->transfer_count != 2 || pe->live != pe->transferring || pe->watched ||
        now < pe->booked_until)
        return false;
    const Plan *first = pe->threads[pe->order[0]].plan, *second = pe->threads[pe->order[1]].plan;
    const Plan *filler = is_fifo(first->output) ? first : second,
               *drainer = filler == first ? second : first;
    return plan_only_relays(filler) && plan_only_relays(drainer) && filler->plain &&
           drainer->plain && !is_fifo(filler->input) && is_fifo(filler->output) &&
           filler->output == drainer->input && !is_fifo(drainer->output) &&
           plan_period(filler) == 1 && plan_period(drainer) == 1;
}

static uint32_t bits_relayed(const Plan *plan) {
    return plan->walks->words == 2 ? UINT32_MAX : UINT16_MAX;
}

// A relay goes on from an element at `*last`, which has woken whatever waited. These work on copies
// of the queues' states, which the host can keep in registers, and return how many they move.
static uint32_t go_on_filling(Pe *pe, const Plan *plan, Time *last, Time end) {
    const Gang *gang = pe->gang;
    const Inlet *inlet = gang->inlets[plan->input];
    const Fifo declared = *fifo_of(pe, plan->output);
    FifoState *fifo = &pe->fifos[plan->output - FABRIC_QUEUES];
    const Slots slots = inlet_slots(inlet, pe->lane);
    const Ring ring = *slots.ring;
    const uint32_t most = inlet->presumed ? 0 : MIN(ring.count, declared.length - fifo->count);
    const uint32_t bits = bits_relayed(plan);
    uint32_t count = 0;
    for (uint32_t tail = fifo_tail(pe, plan->output); count < most; count++) {
        WordPair *stamp = slot_stamp(slots, ring_index(ring, count));
        Time now = MAX(*last + 1, MAX(*stamp, fifo->stamps[tail]));
        if (now >= end) break;
        lane_set(gang, gang->memory, pe->lane, declared.base + tail * declared.words,
                 declared.words, stamp[slots.width] & bits);
        *stamp = *last = now;
        fifo->stamps[tail] = now + FIFO_CYCLES;
        if (++tail == declared.length) tail = 0;
    }
    *slots.ring = ring_after_taking(ring, count);
    fifo->count += count;
    fifo->next_push = *last + FIFO_CYCLES;
    pe->ramp_free[RAMP_DOWN] = *last + 1;
    return count;
}

static uint32_t go_on_draining(Pe *pe, const Plan *plan, Time *last, Time end) {
    const Gang *gang = pe->gang;
    const Outlet outlet = pe->outlets[plan->output];
    const Fifo declared = *fifo_of(pe, plan->input);
    FifoState *fifo = &pe->fifos[plan->input - FABRIC_QUEUES];
    const Slots slots = channel_slots(outlet.channel, outlet.nth);
    const Ring ring = *slots.ring;
    const Path path = outlet.channel->path;
    const uint32_t most = MIN(fifo->count, (uint32_t)(ring.capacity - ring.count));
    const uint32_t bits = bits_relayed(plan);
    const Time delay = path.latency + ((Time)plan->kind << KIND_SHIFT);
    uint32_t count = 0, head = fifo->head;
    for (; count < most; count++) {
        WordPair *stamp = slot_stamp(slots, ring_index(ring, ring.count + count));
        Time now = MAX(*last + 1, MAX(*stamp + path.credit, fifo->stamps[head]));
        if (now >= end) break;
        stamp[slots.width] = bits & lane_get(gang, gang->memory, pe->lane,
                                             declared.base + head * declared.words, declared.words);
        *stamp = now + delay;
        *last = now;
        fifo->stamps[head] = now + 1;
        if (++head == declared.length) head = 0;
    }
    slots.ring->count += count;
    fifo->count -= count;
    fifo->head = head;
    fifo->next_pop = pe->ramp_free[RAMP_UP] = *last + 1;
    return count;
}

void buffer_elements(Pe *pe, int slot, Time now, Time end) {
    Thread *thread = &pe->threads[slot];
    move_elements(pe, slot, now, 0, false);
    thread->done += is_fifo(thread->plan->output) ? go_on_filling(pe, thread->plan, &now, end)
                                                  : go_on_draining(pe, thread->plan, &now, end);
    pe->reached = MAX(pe->reached, now);
    *pe_clock(pe, slot) = now + 1;
    for (int i = 0; i < pe->transfer_count; i++) look_at_queues(pe, &pe->threads[pe->order[i]]);
}
