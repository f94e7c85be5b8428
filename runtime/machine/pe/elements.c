// One element of an ordered PE's transfer.
#include "runtime/machine/pe/elements.h"

#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/perform.h"
#include "runtime/machine/pe/probing.h"
#include "runtime/machine/pe/queues.h"

// Bookings from before the safe time may be gone.
Time first_unbooked(const Pe *pe, unsigned ramps, Time cycle) {
    cycle = MAX(cycle, pe->gang->shard->safe);
    for (Time before = NEVER; before != cycle;) {
        before = cycle;
        FOR_EACH_BIT (ramp, ramps) {
            const Calendar *calendar = &pe->gang->calendars[ramp];
            for (const Booking *booking = calendar->bookings;
                 booking != calendar->bookings + calendar->count; booking++)
                if (booking->lanes >> pe->lane & 1 && booking->from[pe->lane] <= cycle)
                    cycle = MAX(cycle, booking->until[pe->lane]);
        }
    }
    return cycle;
}

static void tell_observer(const Pe *pe, int slot, Time end, bool sending) {
    const Machine *machine = pe->gang->shard->machine;
    const Observer *observer = machine->options.observer;
    const Thread *thread = &pe->threads[slot];
    ThreadPlace place = thread_place(pe->gang, pe->lane, slot, thread->instruction, thread->issued);
    if (observer->transfer)
        observer->transfer(observer->context, &place, cycle_of(machine, end),
                           thread->plan->count * plan_period(thread->plan), sending);
}

INLINE void finish_as(bool usual, Pe *pe, int slot) {
    Gang *gang = pe->gang;
    Thread *thread = &pe->threads[slot];
    if (thread->slept) *pe_clock(pe, slot) += COMPLETION_CYCLES;
    if (!usual && gang->program->observed)
        tell_observer(pe, slot, *pe_clock(pe, slot), thread->sending);
    const Walk *to = thread->plan->walks;
    if (pe->tasks >> slot & 1) {
        if (to->kind == WALK_REGISTER)
            lane_set(gang, gang_file(gang, slot), pe->lane, to->base / 2, to->words,
                     thread->scalars[0]);
        *pe_clock(pe, slot) += thread->uop[1].acts - thread->uop->acts - 1;
        thread->uop++;
    } else {
        pe->live &= ~(1U << slot);
        release_joiners(pe);
    }
    pe->transferring &= ~(1U << slot);
    drop_from_order(pe, slot);
    plan_let_go(thread->plan);
}

void finish_transfer(Pe *pe, int slot) { finish_as(false, pe, slot); }

// What element_run does, without its checks and divisions.
INLINE uint32_t run_plain_element(Pe *pe, Thread *thread, uint32_t wavelet) {
    Gang *gang = pe->gang;
    const Plan *plan = thread->plan;
    if (plan->scalar) {
        uint32_t value = plan->input == NO_QUEUE ? thread->scalars[plan->walks[1].scalar] : wavelet;
        value = plan->walks->words == 2 ? value : (uint16_t)value;
        if (plan->output == NO_QUEUE) thread->scalars[0] = value;
        return value;
    }
    if (!thread->run--) {
        thread->run = UINT32_MAX;
        if (plan->end > gang->memory_words) gang_grow(gang);
        for (int position = 0; position < OPERAND_COUNT; position++) {
            if (plan->walks[position].kind != WALK_MEMORY) continue;
            Stretch stretch = walk_stretch(&plan->walks[position], thread->done);
            thread->addresses[position] = (int32_t)stretch.address;
            // Short vectors often take up where the last left off.
            prefetch(lane_word(gang, gang->memory, pe->lane, stretch.address + CACHE_LINE / 2), 1);
            thread->run = MIN(thread->run, stretch.count - 1);
        }
    }
    uint32_t values[OPERAND_COUNT] = {0};
    bool moves = opcode_moves(plan->opcode);
#pragma GCC unroll 3
    for (int position = 1; position < OPERAND_COUNT; position++) {
        if (moves && position > 1) break;
        const Walk *walk = &plan->walks[position];
        values[position] = walk->kind == WALK_QUEUE ? wavelet : thread->scalars[walk->scalar];
        if (walk->kind != WALK_MEMORY) continue;
        values[position] =
            lane_get(gang, gang->memory, pe->lane, thread->addresses[position], walk->words);
        thread->addresses[position] += walk->strides[0];
    }
    const Walk *to = plan->walks;
    uint32_t result = to->words == 2 ? values[1] : (uint16_t)values[1];
    if (!moves)
        result = gang->shard->machine->single->apply[plan->opcode](values[1], values[2], values[3]);
    if (to->kind == WALK_REGISTER) thread->scalars[0] = result;
    if (to->kind != WALK_MEMORY) return result;
    lane_set(gang, gang->memory, pe->lane, thread->addresses[0], to->words, result);
    thread->addresses[0] += to->strides[0];
    return result;
}

void receive_elements(Pe *pe, Thread *thread, const uint32_t *wavelets, uint32_t count) {
    Gang *gang = pe->gang;
    const Plan *plan = thread->plan;
    const Walk *to = plan->walks;
    if (!plan->copies || to->kind != WALK_MEMORY || to->words != 2 || to->base % 2) {
        round_as(gang, pe->lane);
        for (uint32_t i = 0; i < count; i++, thread->done++)
            run_plain_element(pe, thread, wavelets[i]);
        return;
    }
    if (plan->end > gang->memory_words) gang_grow(gang);
    WordPair *word =
        plane_of(gang, gang->memory, to->base + thread->done * to->strides[0]) + pe->lane;
    const ptrdiff_t step = to->strides[0] / 2 * (ptrdiff_t)gang->width;
    for (uint32_t i = 0; i < count; i++, word += step) *word = wavelets[i];
    thread->done += count;
    thread->run = 0;
}

Tally transfer_waits(Pe *pe, int slot, Time until) {
    const Plan *plan = pe->threads[slot].plan;
    Time from = MAX(*pe_clock(pe, slot), pe->gang->shard->machine->now);
    Time arrived = input_ready(pe, plan);
    Time ready = arrived >= until ? 0 : output_ready(pe, plan);
    arrived = CLAMP(arrived, from, until);
    ready = CLAMP(ready, arrived, until);
    return (Tally){.cycles = {[SPENT_RECEIVING] = arrived - from,
                              [SPENT_SENDING] = ready - arrived,
                              [SPENT_CONTENDED] = until - ready}};
}

// Returns whether it waited for room last.
static bool tally_element(Pe *pe, int slot, Time now) {
    const Thread *thread = &pe->threads[slot];
    const Plan *plan = thread->plan;
    Tally waits = transfer_waits(pe, slot, now);
    Seat seat = seat_of(pe);
    for (Spent spent = SPENT_RECEIVING; spent < SPENT_KINDS; spent++)
        tally_lane(seat, thread->instruction, spent, waits.cycles[spent]);
    tally_lane(seat, thread->instruction, spent_on_elements(plan), plan_period(plan));
    if (pe->gang->shard->journal)
        journal_element(
            seat, slot, transfer_entry(pe->gang, lane_bit(pe->lane), plan, thread->instruction),
            (Time[]){*pe_clock(pe, slot), input_ready(pe, plan), output_ready(pe, plan), now});
    return plan->input == NO_QUEUE || waits.cycles[SPENT_SENDING];
}

static void amend_for_element(Pe *pe, const Thread *thread, Time now) {
    const Plan *plan = thread->plan;
    if (plan->walks->kind == WALK_MEMORY)
        amend_samples(seat_of(pe), now, walk_stretch(plan->walks, thread->done).address,
                      plan->walks->words);
    if (!is_fifo(plan->output)) return;
    const Fifo *fifo = fifo_of(pe, plan->output);
    uint32_t last = (fifo_tail(pe, plan->output) ?: fifo->length) - 1;
    amend_samples(seat_of(pe), now, fifo->base + last * fifo->words, fifo->words);
}

// `usual` is a constant: the plan is plain and has no FIFO, and nothing watches the PE. False after
// a fault.
INLINE bool move_element(bool usual, Pe *pe, int slot, Time now) {
    Thread *thread = &pe->threads[slot];
    const Plan *plan = thread->plan;
    const bool watched = !usual && pe->watched, sampled = watched && pe->gang->sample_dues;
    if (watched) thread->sending = tally_element(pe, slot, now);
    if (sampled) take_samples(seat_of(pe), now);
    const bool receives = usual ? plan->ramps >> RAMP_DOWN & 1 : plan->input != NO_QUEUE;
    if (usual && (plan->input >= FABRIC_QUEUES || plan->output >= FABRIC_QUEUES))
        __builtin_unreachable();
    uint32_t wavelet = receives ? peek(pe, plan->input) : 0;
    if (usual || plan->plain)
        wavelet = run_plain_element(pe, thread, wavelet);
    else if (!element_run(&(Act){seat_of(pe), slot, thread->instruction, now}, plan, thread->done,
                          thread->scalars, &wavelet))
        return false;
    if (receives) take(pe, plan->input, now);
    if (plan->output != NO_QUEUE)
        put(pe, plan->output, wavelet, (Time)plan->kind << KIND_SHIFT, now);
    if (sampled) amend_for_element(pe, thread, now);
    return true;
}

INLINE void note_sleep(Thread *thread, Time clock) {
    if (!thread->done)
        thread->slept = thread->plan->ramps >> RAMP_DOWN & 1 && thread->arrival > clock;
}

INLINE void move_elements_as(bool usual, Pe *pe, int slot, Time now, Time end, bool unbroken) {
    Thread *thread = &pe->threads[slot];
    const Plan *plan = thread->plan;
    const uint32_t period = plan_period(plan);
    Time *clock = pe_clock(pe, slot);
    note_sleep(thread, *clock);
    for (;;) {
        pe->reached = MAX(pe->reached, now);
        if (!move_element(usual, pe, slot, now)) {
            *clock = now;
            pe->faulted |= 1U << slot;
            drop_from_order(pe, slot);
            return;
        }
        *clock = now + period;
        if (!opcode_moves(plan->opcode)) {
            pe->datapath_free = now + period;
            if (pe->holder != NO_SLOT) *pe_clock(pe, pe->holder) += period;
        }
        if (++thread->done == plan->count) break;
        look_at_queues(pe, thread);
        Time next = element_cycle(pe, slot);
        if (next >= end || (unbroken && next > now + 1)) return;
        now = next;
    }
    finish_as(usual, pe, slot);
}

void move_elements(Pe *pe, int slot, Time now, Time end, bool unbroken) {
    const Plan *plan = pe->threads[slot].plan;
    if (plan->plain && !is_fifo(plan->input) && !is_fifo(plan->output) && !pe->watched)
        move_elements_as(true, pe, slot, now, end, unbroken);
    else
        move_elements_as(false, pe, slot, now, end, unbroken);
}
