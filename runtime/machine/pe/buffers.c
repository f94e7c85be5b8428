#include "runtime/machine/pe/buffers.h"

#include "runtime/machine/fabric/windows.h"
#include "runtime/machine/pe/elements.h"
#include "runtime/machine/pe/turns.h"

static inline bool is_under_way(const Thread *relay) {
    const Plan *plan = relay->plan;
    return relay->done && plan_only_relays(plan) && plan->plain && plan_period(plan) == 1;
}

// The place in the PE's order of the relay that fills the FIFO, if either does.
static int filler_place(const Pe *pe) { return !is_fifo(pe->threads[pe->order[0]].plan->output); }

// Each element then lies in one plane.
static bool fifo_is_aligned(const Fifo *fifo) { return !(fifo->base & (fifo->words - 1)); }

bool pe_only_buffers(const Pe *pe) {
    if (pe->transfer_count != 2 || pe->live != pe->transferring || pe->watched || pe->dormant ||
        pe->booked_until > pe->gang->shard->safe)
        return false;
    const Thread *filler = &pe->threads[pe->order[filler_place(pe)]],
                 *drainer = &pe->threads[pe->order[!filler_place(pe)]];
    const Plan *in = filler->plan, *out = drainer->plan;
    return is_under_way(filler) && is_under_way(drainer) && is_fabric_queue(in->input) &&
           is_fifo(in->output) && in->output == out->input && is_fabric_queue(out->output) &&
           !pe->gang->inlets[in->input]->presumed && pe->outlets[out->output].channel &&
           pe->sources[in->input].channel && fifo_is_aligned(fifo_of(pe, in->output));
}

// A FIFO's elements, as one of the relays goes round them.
typedef struct Carousel {
    Time *stamps;
    WordPair *planes; // from the PE's own lane on
    size_t width;
    uint32_t at, length;
    uint32_t base, words, bits;
} Carousel;

INLINE Carousel carousel_of(const Pe *pe, const Plan *plan, int queue, uint32_t at) {
    const Fifo *fifo = fifo_of(pe, queue);
    return (Carousel){pe->fifos[queue - FABRIC_QUEUES].stamps,
                      pe->gang->memory + pe->lane,
                      pe->width,
                      at,
                      fifo->length,
                      fifo->base,
                      fifo->words,
                      plan->walks->words == 2 ? UINT32_MAX : UINT16_MAX};
}

// Returns the element that it leaves, with a new stamp.
INLINE Word *carousel_turn(Carousel *carousel, Time stamp) {
    const uint32_t at = carousel->at, word = carousel->base + at * carousel->words;
    carousel->stamps[at] = stamp;
    carousel->at = at + 1 == carousel->length ? 0 : at + 1;
    return (Word *)(carousel->planes + word / 2 * carousel->width) + word % 2;
}

static void note_moves(Pe *pe, int slot, int ramp, uint32_t count, Time clock) {
    pe->threads[slot].done += count;
    *pe_clock(pe, slot) = pe->ramp_free[ramp] = clock;
    pe->reached = later(pe->reached, clock - 1);
}

// These return whether they have moved any element.
INLINE bool fill(Pe *pe, int slot, Window *in, Time end) {
    const Plan *plan = pe->threads[slot].plan;
    FifoState *fifo = &pe->fifos[plan->output - FABRIC_QUEUES];
    Carousel tail = carousel_of(pe, plan, plan->output, fifo_tail(pe, plan->output));
    Window window = *in;
    Time clock = later(later(*pe_clock(pe, slot), pe->ramp_free[RAMP_DOWN]), fifo->next_push);
    uint32_t count = 0;
    for (uint32_t most = MIN(window.left, tail.length - fifo->count); count < most; count++) {
        Time now = later(clock, later(window_arrival(&window), tail.stamps[tail.at]));
        if (now >= end) break;
        Word *element = carousel_turn(&tail, now + FIFO_CYCLES);
        const uint32_t data = window_take(&window, now) & tail.bits;
        if (tail.words == 2)
            *(WordPair *)element = data;
        else
            *element = data;
        clock = now + 1;
    }
    if (!count) return false;
    *in = window;
    fifo->count += count;
    fifo->next_push = clock - 1 + FIFO_CYCLES;
    note_moves(pe, slot, RAMP_DOWN, count, clock);
    return true;
}

INLINE bool drain(Pe *pe, int slot, Window *out, Time end) {
    const Plan *plan = pe->threads[slot].plan;
    FifoState *fifo = &pe->fifos[plan->input - FABRIC_QUEUES];
    Carousel head = carousel_of(pe, plan, plan->input, fifo->head);
    Window window = *out;
    const Time kind = (Time)plan->kind << KIND_SHIFT;
    Time clock = later(later(*pe_clock(pe, slot), pe->ramp_free[RAMP_UP]), fifo->next_pop);
    uint32_t count = 0;
    for (uint32_t most = MIN(window.left, fifo->count); count < most; count++) {
        Time now = later(clock, later(window_room(&window), head.stamps[head.at]));
        if (now >= end) break;
        const Word *element = carousel_turn(&head, now + 1);
        const uint32_t data = head.words == 2 ? *(const WordPair *)element : *element;
        window_put(&window, data & head.bits, kind, now);
        clock = now + 1;
    }
    if (!count) return false;
    *out = window;
    fifo->count -= count;
    fifo->head = head.at;
    fifo->next_pop = clock;
    note_moves(pe, slot, RAMP_UP, count, clock);
    return true;
}

void pe_buffer(Pe *pe, Time end) {
    const int filler = pe->order[filler_place(pe)], drainer = pe->order[!filler_place(pe)];
    const Outlet source = pe->sources[pe->threads[filler].plan->input],
                 outlet = pe->outlets[pe->threads[drainer].plan->output];
    Window in = open_input(source.channel, source.nth),
           out = open_output(outlet.channel, outlet.nth);
    do drain(pe, drainer, &out, end);
    while (fill(pe, filler, &in, end));
    close_input(pe->gang->shard, &in);
    close_output(pe->gang->shard, &out);
    look_at_queues(pe, &pe->threads[filler]);
    look_at_queues(pe, &pe->threads[drainer]);
    Time next = sooner(element_cycle(pe, filler), element_cycle(pe, drainer));
    pe->eager = true;
    if (next != NEVER) wait_until(pe, next);
}
