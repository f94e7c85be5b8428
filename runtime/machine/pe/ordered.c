#include "runtime/machine/pe/ordered.h"

#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/flow.h"
#include "runtime/machine/pe/perform.h"
#include "runtime/machine/pe/probing.h"

// After a FIFO has been used, this many acts pass before flow is tried again.
enum { LINGER_FOR_FIFO = 16, FLOW_MARGIN = 8192 };

static inline Seat seat_of(const Pe *pe) { return (Seat){pe->gang, pe->lane}; }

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

// The first cycle from `cycle` on that no transfer booked while the lane was in flow.
// Bookings from before the safe time may be gone.
static Time first_free(const Pe *pe, unsigned ramps, Time cycle) {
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

// What the transfers could do next.
typedef struct Outlook {
    int slot;   // the one to go first, or NO_SLOT
    Time first; // its cycle
    // From then on, a transfer that is blocked may be in the way: of any act, and on each ramp.
    Time unknown, unknown_on[RAMPS];
    Time soonest[THREAD_COUNT]; // that each could move, in their order, unless a FIFO is used
} Outlook;

// It never finishes, and touches nothing but its queues.
static inline bool only_relays(const Plan *plan) {
    return plan->count == ENDLESS_COUNT && opcode_moves(plan->opcode) && plan->input != NO_QUEUE &&
           plan->output != NO_QUEUE;
}

// Endless transfers come last, and among them the one that has waited longest.
static inline bool overtakes(const Pe *pe, int slot, int other) {
    if (pe->threads[other].plan->count != ENDLESS_COUNT) return false;
    if (pe->threads[slot].plan->count != ENDLESS_COUNT) return true;
    Time own = *pe_clock(pe, slot), others = *pe_clock(pe, other);
    return own != others ? own < others : slot < other;
}

static inline void note_unknown(Outlook *outlook, const Plan *plan, Time from) {
    if (!only_relays(plan)) outlook->unknown = MIN(outlook->unknown, from);
    FOR_EACH_BIT (ramp, plan->ramps)
        outlook->unknown_on[ramp] = MIN(outlook->unknown_on[ramp], from);
}

// A dormant thread has been sent a wavelet. All is well if the PE has done nothing since then.
static void rouse(Pe *pe, int slot, Time arrival) {
    const Gang *gang = pe->gang;
    for (int other = 0; other < gang->program->slot_count; other++)
        gang->shard->mistaken |= !(pe->dormant >> other & 1) && *pe_clock(pe, other) >= arrival;
    gang->inlets[pe->threads[slot].plan->input]->dormant &= ~lane_bit(pe->lane);
    pe->dormant &= ~(1U << slot);
}

// When a transfer that waits for nothing but `ready` could move an element.
INLINE Time element_cycle(const Pe *pe, int slot, Time ready) {
    const Plan *plan = pe->threads[slot].plan;
    Time cycle = MAX(ready, *pe_clock(pe, slot));
    if (is_fabric_queue(plan->input)) cycle = MAX(cycle, pe->ramp_free[RAMP_DOWN]);
    if (is_fabric_queue(plan->output)) cycle = MAX(cycle, pe->ramp_free[RAMP_UP]);
    if (!opcode_moves(plan->opcode)) cycle = MAX(cycle, pe->datapath_free);
    return G_UNLIKELY(cycle < pe->booked_until) ? first_free(pe, plan->ramps, cycle) : cycle;
}

INLINE void look_at_transfers(Pe *pe, Outlook *outlook) {
    outlook->slot = NO_SLOT;
    outlook->first = outlook->unknown = NEVER;
    outlook->unknown_on[RAMP_DOWN] = outlook->unknown_on[RAMP_UP] = NEVER;
    Time safe = pe->gang->shard->safe;
    uint32_t behind_fifos = 0;
    bool awaits_fabric = false;
    for (int i = 0; i < pe->transfer_count; i++) {
        int slot = pe->order[i];
        const Plan *plan = pe->threads[slot].plan;
        Time arrival = input_ready(pe, plan);
        outlook->soonest[i] = NEVER;
        if (arrival == NEVER && !is_fifo(plan->input))
            pe->gang->inlets[plan->input]->awaited |= lane_bit(pe->lane);
        if (G_UNLIKELY(pe->dormant >> slot & 1)) {
            if (arrival == NEVER) continue;
            rouse(pe, slot, arrival);
        }
        Time room = arrival == NEVER ? NEVER : output_ready(pe, plan);
        if (room != NEVER) {
            Time cycle = outlook->soonest[i] = element_cycle(pe, slot, MAX(arrival, room));
            if (cycle < outlook->first ||
                (cycle == outlook->first && overtakes(pe, slot, outlook->slot)))
                outlook->slot = slot, outlook->first = cycle;
        } else if (is_fifo(arrival == NEVER ? plan->input : plan->output)) {
            behind_fifos |= 1U << slot;
        } else {
            awaits_fabric = true;
            Time unblocked = safe + (arrival == NEVER ? RAMP_DOWN_CYCLES : 1);
            note_unknown(outlook, plan, outlook->soonest[i] = MAX(*pe_clock(pe, slot), unblocked));
        }
    }
    FOR_EACH_BIT (slot, awaits_fabric ? behind_fifos : 0)
        note_unknown(outlook, pe->threads[slot].plan, safe + 1);
}

static inline void release_joiners(Pe *pe) {
    FOR_EACH_BIT (slot, pe->joining) pe_release(pe, slot);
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

static inline void finish_transfer(Pe *pe, int slot) {
    Gang *gang = pe->gang;
    Thread *thread = &pe->threads[slot];
    const Walk *to = thread->plan->walks;
    if (slot_is_task(gang->program, slot)) {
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
    Outlet *source = &pe->sources[queue];
    if (G_UNLIKELY(!source->channel)) {
        source->channel = inlet_channel(inlet, pe->lane);
        source->nth = pe->lane - source->channel->reader_lane;
    }
    const Channel *channel = source->channel;
    if (G_UNLIKELY(channel->path.crossing))
        check_crossing(
            pe->gang->shard,
            (ChannelKey){lane_x(pe->gang, pe->lane), lane_y(pe->gang, pe->lane), END_QUEUE, 0},
            channel->path.crossing, slots_front(slots), now);
    if (slots_take(slots, now)) channel_wake_writer(pe->gang->shard, channel, source->nth, now);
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

// What element_run does, without its checks and divisions.
INLINE uint32_t run_plain_element(Pe *pe, Thread *thread, uint32_t wavelet) {
    Gang *gang = pe->gang;
    const Plan *plan = thread->plan;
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
    tally_lane(seat, thread->instruction,
               opcode_moves(plan->opcode) ? SPENT_COPYING : SPENT_COMPUTING, plan_period(plan));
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

INLINE void move_element(Pe *pe, int slot, Time now) {
    const Program *program = pe->gang->program;
    Thread *thread = &pe->threads[slot];
    const Plan *plan = thread->plan;
    WordPair *clock = pe_clock(pe, slot);
    bool sending = G_UNLIKELY(program->tallied | program->observed) && tally_element(pe, slot, now);
    uint32_t wavelet = plan->input == NO_QUEUE ? 0 : peek(pe, plan->input),
             period = plan_period(plan);
    if (!thread->done)
        thread->slept = is_fabric_queue(plan->input) && input_ready(pe, plan) > *clock;
    if (G_UNLIKELY(pe->gang->sample_dues)) take_samples(seat_of(pe), now);
    if (G_LIKELY(plan->plain)) {
        wavelet = run_plain_element(pe, thread, wavelet);
    } else if (!element_run(&(Act){seat_of(pe), slot, thread->instruction, now}, plan, thread->done,
                            thread->scalars, &wavelet)) {
        *clock = now;
        pe->faulted |= 1U << slot;
        drop_from_order(pe, slot);
        return;
    }
    if (plan->input != NO_QUEUE) take(pe, plan->input, now);
    if (plan->output != NO_QUEUE)
        put(pe, plan->output, wavelet, (Time)plan->kind << KIND_SHIFT, now);
    if (G_UNLIKELY(pe->gang->sample_dues)) amend_for_element(pe, thread, now);
    *clock = now + period;
    if (!opcode_moves(plan->opcode)) {
        pe->datapath_free = now + period;
        if (pe->holder != NO_SLOT) *pe_clock(pe, pe->holder) += period;
    }
    if (++thread->done < plan->count) return;
    if (thread->slept) *clock += COMPLETION_CYCLES;
    if (G_UNLIKELY(program->observed)) tell_observer(pe, slot, *clock, sending);
    finish_transfer(pe, slot);
}

// Moves the first transfer's element, and then more before `end` while nothing can come between.
// A younger transfer cannot, for as long as this one takes their ramp in every cycle.
INLINE void move_elements(Pe *pe, const Outlook *outlook, Time end) {
    int slot = outlook->slot;
    const Plan *plan = pe->threads[slot].plan;
    bool younger = false, shuts_out = false;
    if (is_fifo(plan->input) || is_fifo(plan->output) || !plan->plain) end = 0;
    for (int i = 0; i < pe->transfer_count && end > outlook->first + 1; i++) {
        if (pe->order[i] == slot)
            younger = plan->count != ENDLESS_COUNT && plan_period(plan) == 1;
        else if (younger && pe->threads[pe->order[i]].plan->ramps & plan->ramps)
            shuts_out = true;
        else
            end = MIN(end, outlook->soonest[i]);
    }
    for (Time now = outlook->first, next;; now = next) {
        move_element(pe, slot, pe->reached = now);
        if (now + 1 >= end || !(pe->transferring >> slot & 1)) return;
        Time arrival = input_ready(pe, plan), room = output_ready(pe, plan);
        next = element_cycle(pe, slot, MAX(arrival, room));
        if (next >= end || (shuts_out && next > now + 1)) return;
    }
}

static inline uint32_t able_tasks(const Pe *pe) {
    return pe->live & pe->gang->program->task_slots &
           ~(pe->transferring | pe->joining | pe->faulted);
}

// When the holder next acts, or when a task can have the processor.
INLINE Time look_at_tasks(const Pe *pe) {
    if (pe->holder != NO_SLOT)
        return pe->faulted >> pe->holder & 1 ? NEVER : *pe_clock(pe, pe->holder);
    Time soonest = NEVER;
    FOR_EACH_BIT (slot, able_tasks(pe)) soonest = MIN(soonest, *pe_clock(pe, slot));
    return MAX(soonest, MAX(pe->turn_free, pe->datapath_free));
}

static inline void give_turn(Pe *pe, Time now) {
    int64_t least = NEVER;
    FOR_EACH_BIT (slot, able_tasks(pe)) {
        int64_t clock = *pe_clock(pe, slot);
        if (clock > now) continue;
        if ((int)slot == pe->last && !pe->yielded) clock -= TIME_SLICE_CYCLES;
        if (clock < least) least = clock, pe->holder = (int8_t)slot;
    }
    Thread *task = &pe->threads[pe->holder];
    uint32_t cycles = pe->last != NO_SLOT && pe->last != pe->holder ? TASK_SWITCH_CYCLES : 0;
    tally_lane(seat_of(pe), task->uop->instruction, SPENT_COMPUTING, cycles);
    if (cycles && (!task->started || *pe_clock(pe, pe->holder) < pe->turn_free))
        journal_wait(seat_of(pe), pe->holder, task->uop->instruction, DOING_QUEUING, pe->last,
                     MIN(*pe_clock(pe, pe->holder), pe->turn_free - 1), pe->turn_free);
    journal_burst(seat_of(pe), pe->holder, task->uop->instruction, now, cycles);
    *pe_clock(pe, pe->holder) = now + cycles;
    pe->last = pe->holder;
    task->started = true;
}

static inline void end_turn(Pe *pe, Time now, bool yielded) {
    pe->holder = NO_SLOT;
    pe->turn_free = now + 1;
    pe->yielded = yielded;
}

static inline void await(Pe *pe, int slot, uint32_t threads, bool retries, Time now) {
    pe->threads[slot].awaits = threads;
    pe->threads[slot].retries = retries;
    pe->joining |= 1U << slot;
    if (!retries) gang_laps(pe->gang, pe->threads[slot].uop)[pe->lane]++;
    end_turn(pe, now, false);
    pe_release(pe, slot);
}

static inline void step_on(Pe *pe, int slot) {
    Thread *task = &pe->threads[slot];
    *pe_clock(pe, slot) += task->uop[1].acts - task->uop->acts;
    task->uop++;
}

static inline void go_to(Pe *pe, int slot, const Uop *next) {
    if (next)
        pe->threads[slot].uop = next;
    else
        pe->faulted |= 1U << slot;
}

static inline void start_transfer(Pe *pe, int issuer, const Plan *plan, Time now) {
    int slot = plan->slot == NO_SLOT ? issuer : plan->slot;
    Thread *thread = &pe->threads[slot];
    thread->plan = plan;
    thread->instruction = pe->threads[issuer].uop->instruction;
    thread->done = thread->run = 0;
    *pe_clock(pe, slot) = thread->issued = now;
    scalars_latch(pe->gang, pe->lane, issuer, plan, thread->scalars);
    pe->live |= 1U << slot;
    pe->transferring |= 1U << slot;
    pe->endless = (pe->endless & ~(1U << slot)) | (pe->endless >> issuer & 1) << slot;
    pe->order[pe->transfer_count++] = slot;
    if (slot != issuer) {
        step_on(pe, issuer);
        return;
    }
    gang_laps(pe->gang, thread->uop)[pe->lane]++;
    tally_lane(seat_of(pe), thread->instruction, SPENT_COMPUTING, -1);
    journal_wait(seat_of(pe), slot, thread->instruction, DOING_ISSUE, slot, now, now + 1);
    end_turn(pe, now, false);
}

static inline void wait_until(Pe *pe, Time time) {
    if (time != pe->actor.due) agenda_book(&pe->gang->shard->ordered, pe->tile, DUTY_PE, time);
    pe->actor.due = time;
}

// Whether an act that can reach any address has to wait, since its router has yet to get there.
static inline bool is_ahead_of_router(const Pe *pe, Time now) {
    return pe->gang->program->ordered && now > pe->gang->shard->safe;
}

// These return false if it has to wait.
static inline bool perform_in_order(Pe *pe, int slot, Time now) {
    if (is_ahead_of_router(pe, now)) return false;
    go_to(pe, slot, perform(seat_of(pe), slot, pe->threads[slot].uop));
    return true;
}

static inline bool issue(Pe *pe, int slot, Time now) {
    const Uop *uop = pe->threads[slot].uop;
    const Plan *plan = uop->plan;
    Planning planning;
    if (!plan && (plan_for(&planning, seat_of(pe), slot, uop) ||
                  !plan_transfers(plan = &planning.kept->plan))) {
        return perform_in_order(pe, slot, now);
    }
    if (plan->slot != NO_SLOT && (pe->live >> plan->slot & 1 || *pe_clock(pe, plan->slot) > now)) {
        await(pe, slot, 1U << plan->slot, true, now);
    } else if (plan->saving && exhausted_descriptor(planning.kept, planning.dsrs)) {
        go_to(pe, slot, leave_loop(&planning, seat_of(pe), slot, uop));
    } else {
        if (plan->saving) advance_lanes(&planning, pe->gang, lane_bit(pe->lane));
        start_transfer(pe, slot, plan_retain(plan, !uop->plan), now);
    }
    return true;
}

static void control(Pe *pe, int slot, Time now) {
    const Program *program = pe->gang->program;
    const Instruction *instruction = &program->object->code[pe->threads[slot].uop->instruction];
    uint32_t number = instruction->operands[1].value, self = 1U << slot;
    ScheduleEffect effect = opcode_info[instruction->opcode].schedule;
    switch (effect) {
    case SCHEDULE_MARK_ENDLESS:
        pe->endless = number ? pe->endless | self : pe->endless & ~self;
        break;
    case SCHEDULE_YIELD: end_turn(pe, now, true); break;
    case SCHEDULE_ACTIVATE:
        task_activate(pe, program->slot_of[number], now + 1, pe->endless & self);
        break;
    case SCHEDULE_BLOCK:
    case SCHEDULE_UNBLOCK:
        pe->threads[program->slot_of[number]].blocked = effect == SCHEDULE_BLOCK;
        task_try(pe, program->slot_of[number], now + 1);
        break;
    case SCHEDULE_FINISH:
        end_turn(pe, now, false);
        pe->live &= ~self;
        *pe_clock(pe, slot) = now + 1;
        task_try(pe, slot, now + 1);
        release_joiners(pe);
        return;
    }
    step_on(pe, slot);
}

static inline bool is_heeded(const Pe *pe, const Uop *uop) {
    const Gang *gang = pe->gang;
    return !uop->phase &&
           (gang->program->code[uop->instruction].heeded || gang->heeded >> pe->lane & 1);
}

// Tells the observer of the holder's next instruction. False if it stops the run.
static bool observe(Pe *pe, Time now) {
    Shard *shard = pe->gang->shard;
    const Observer *observer = shard->machine->options.observer;
    Thread *task = &pe->threads[pe->holder];
    ThreadPlace place = thread_place(pe->gang, pe->lane, pe->holder, task->uop->instruction, now);
    task->observed = true;
    shard->machine->told = true;
    shard->stopped = shard->machine->scouting || !observer->instruction(observer->context, &place);
    return !shard->stopped;
}

uint64_t delays_to_come(const Pe *pe) {
    uint64_t cycles = 0;
    for (int i = 0; i < pe->transfer_count; i++) {
        const Thread *thread = &pe->threads[pe->order[i]];
        if (opcode_moves(thread->plan->opcode) || pe->dormant >> pe->order[i] & 1) continue;
        cycles += MIN(thread->plan->count - thread->done, NEVER) * plan_period(thread->plan);
    }
    return cycles;
}

// The holder runs ahead only through instructions that no delay can put off until the cap, or
// past a sample.
static inline Time task_limit(const Pe *pe, Time now) {
    uint64_t delays = delays_to_come(pe);
    Time limit = pe->gang->shard->cap;
    if (delays && pe->gang->sample_dues) {
        take_samples(seat_of(pe), now);
        limit = MIN(limit, pe->gang->sample_dues[pe->lane]);
    }
    return MAX((int64_t)(limit - delays), now + 1);
}

// Runs the holder on to the next micro-operation that has to be made in order.
static inline void run_ahead(Pe *pe, int slot, Time now) {
    const Engine *engine = pe->gang->shard->machine->single;
    Thread *task = &pe->threads[slot];
    Run run;
    run.gang = pe->gang;
    run.lanes = lane_bit(pe->lane);
    run.slot = slot;
    run.uop = task->uop;
    run.meet = (const Uop *)UINTPTR_MAX;
    run.ordered = true;
    run.observed = task->observed;
    run.core.limit = task_limit(pe, now);
    engine->begin(&run);
    Stop stop = engine->execute(&run);
    engine->flush(&run);
    task->poised = stop == STOP_UOP && run.uop->kind != UOP_STEP;
    task->observed = task->observed && run.uop == task->uop && !task->poised && run.observed;
    task->uop = run.uop;
}

static inline bool can_flow(const Pe *pe, Time now) {
    const Gang *gang = pe->gang;
    const Program *program = gang->program;
    return (pe->live & ~pe->dormant) == 1U << pe->holder && !program->ordered &&
           !(program->heeded && program->code[pe->threads[pe->holder].uop->instruction].heeded) &&
           !(gang->heeded >> pe->lane & 1) &&
           now + program->longest_run + FLOW_MARGIN < gang->shard->cap;
}

// A relay that the PE's tasks have left behind has the ramps to itself, once it has had a turn.
static inline bool relays_alone(const Pe *pe, int slot, Time now) {
    const Gang *gang = pe->gang;
    if ((pe->live & ~pe->dormant) != 1U << slot || pe->faulted || slot_is_task(gang->program, slot))
        return false;
    const Plan *plan = pe->threads[slot].plan;
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (plan->walks[position].kind == WALK_REGISTER) return false;
    return plan->count == ENDLESS_COUNT && plan_suits_lanes(plan) && !gang->program->ordered &&
           !gang->program->observed && now + FLOW_MARGIN < gang->shard->cap;
}

// False if the PE has to wait or has gone into flow, or the observer has stopped the run.
INLINE bool act_as_task(Pe *pe, Time now) {
    if (pe->holder == NO_SLOT) {
        give_turn(pe, now);
        // Its first instruction is not to be seen, or to pass the cap, before its time.
        if (*pe_clock(pe, pe->holder) > now &&
            G_UNLIKELY(pe->gang->program->observed || pe->threads[pe->holder].uop->phase))
            return true;
    }
    int slot = pe->holder;
    Thread *task = &pe->threads[slot];
    if (!task->poised) {
        if (!pe->lingers && can_flow(pe, now)) return pe_flow(pe), false;
        if (G_UNLIKELY(pe->gang->program->observed) && is_heeded(pe, task->uop) &&
            !task->observed && !observe(pe, now))
            return false;
        run_ahead(pe, slot, now);
        if (!task->poised || *pe_clock(pe, slot) > now) return true;
    }
    bool done = true;
    switch (task->uop->kind) {
    case UOP_TRANSFER: done = issue(pe, slot, now); break;
    case UOP_JOIN: await(pe, slot, task->uop->immediate, false, now); break;
    case UOP_CONTROL: control(pe, slot, now); break;
    default: done = perform_in_order(pe, slot, now);
    }
    if (!done) wait_until(pe, now);
    task->poised = !done;
    pe->lingers -= pe->lingers > 0;
    return done;
}

// A thread that is still waiting for the first wavelet of its queue, when the PE has nothing else
// to do, may well be one that never gets any.
static void presume_dormant(Pe *pe) {
    const Program *program = pe->gang->program;
    for (int i = 0; i < pe->transfer_count; i++) {
        int slot = pe->order[i];
        const Plan *plan = pe->threads[slot].plan;
        if (!is_fabric_queue(plan->input) ||
            !(plan->count == ENDLESS_COUNT ||
              (slot_is_task(program, slot) && pe->endless >> slot & 1)))
            continue;
        Inlet *inlet = pe->gang->inlets[plan->input];
        Ring ring = inlet->rings[pe->lane];
        if (ring.count || (ring.capacity && slots_last_taken(inlet_slots(inlet, pe->lane))))
            continue;
        inlet->dormant |= lane_bit(pe->lane);
        pe->dormant |= 1U << slot;
    }
}

void pe_run(Pe *pe) {
    Gang *gang = pe->gang;
    Shard *shard = gang->shard;
    const Program *program = gang->program;
    if (!(gang->ordered >> pe->lane & 1)) return;
    // It may be presumed that no teardown will come before the acts that are made ahead.
    bool in_step = (program->slot_of[TEARDOWN_TASK] != NO_SLOT && !shard->machine->presuming) ||
                   (program->observed && shard->machine->options.observer->in_time_order &&
                    (program->heeded || gang->heeded >> pe->lane & 1));
    round_as(gang, pe->lane);
    // A lone PE's slots follow its channels.
    for (int queue = 0; program->ordered && queue < FABRIC_QUEUES; queue++) {
        prefetch(gang->inlets[queue], 1);
        prefetch_channel(pe->sources[queue].channel, 2);
    }
    for (;;) {
        Outlook outlook;
        look_at_transfers(pe, &outlook);
        Time turn = look_at_tasks(pe), next = MIN(turn, outlook.first), unknown = outlook.unknown;
        if (next == NEVER) {
            pe->eager = pe->eager && !in_step;
            if (shard->machine->presuming && !in_step && !program->ordered) presume_dormant(pe);
            return;
        }
        // The task goes first, so that a transfer which it issues can move in the same cycle.
        FOR_EACH_BIT (ramp, turn > next ? pe->threads[outlook.slot].plan->ramps : 0)
            unknown = MIN(unknown, outlook.unknown_on[ramp]);
        Time end = in_step ? shard->safe + 1 : shard->horizon;
        if (next >= MIN(end, shard->horizon) || (next > shard->safe && next >= unknown) ||
            (turn > next && !pe->threads[outlook.slot].plan->plain &&
             is_ahead_of_router(pe, next))) {
            pe->eager = next >= shard->horizon && !in_step;
            wait_until(pe, next);
            return;
        }
        pe->eager |= next > shard->safe || pe->transfer_count == 1;
        if (turn > next) {
            move_elements(pe, &outlook, MIN(end, turn));
            if (turn == NEVER && relays_alone(pe, outlook.slot, pe->reached)) return pe_flow(pe);
        } else if (!act_as_task(pe, pe->reached = next)) {
            if (shard->stopped) actor_list(&shard->ready, &pe->actor);
            return;
        }
    }
}
