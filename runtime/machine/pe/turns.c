#include "runtime/machine/pe/turns.h"

#include "runtime/machine/pe/elements.h"
#include "runtime/machine/pe/engine.h"
#include "runtime/machine/pe/perform.h"
#include "runtime/machine/pe/probing.h"

static void tally_switch(Pe *pe, Time now, uint32_t cycles) {
    const Thread *task = &pe->threads[pe->holder];
    tally_lane(seat_of(pe), task->uop->instruction, SPENT_COMPUTING, cycles);
    if (!task->started || *pe_clock(pe, pe->holder) < pe->turn_free)
        journal_wait(seat_of(pe), pe->holder, task->uop->instruction, DOING_QUEUING, pe->last,
                     MIN(*pe_clock(pe, pe->holder), pe->turn_free - 1), pe->turn_free);
    journal_burst(seat_of(pe), pe->holder, task->uop->instruction, now, cycles);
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
    if (G_UNLIKELY(pe->watched) && cycles) tally_switch(pe, now, cycles);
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

INLINE void start_transfer(Pe *pe, int issuer, const Plan *plan, Time now) {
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
    add_to_order(pe, slot);
    look_at_queues(pe, thread);
    if (slot != issuer) {
        step_on(pe, issuer);
        return;
    }
    end_turn(pe, now, false);
    if (pe->width > 1) gang_laps(pe->gang, thread->uop)[pe->lane]++;
    if (G_LIKELY(!pe->watched)) return;
    tally_lane(seat_of(pe), thread->instruction, SPENT_COMPUTING, -1);
    journal_wait(seat_of(pe), slot, thread->instruction, DOING_ISSUE, slot, now, now + 1);
}

// These return false if it has to wait for its router to get there.
static inline bool perform_in_order(Pe *pe, int slot, Time now) {
    if (now > pe->gang->shard->safe && may_reach_router(seat_of(pe), slot, pe->threads[slot].uop))
        return false;
    go_to(pe, slot, perform(seat_of(pe), slot, pe->threads[slot].uop));
    for (int i = 0; i < pe->transfer_count; i++) look_at_queues(pe, &pe->threads[pe->order[i]]);
    return true;
}

// False if the microthread is busy, and the task now waits for it.
INLINE bool has_thread(Pe *pe, int slot, const Plan *plan, Time now) {
    if (plan->slot == NO_SLOT || !(pe->live >> plan->slot & 1 || *pe_clock(pe, plan->slot) > now))
        return true;
    await(pe, slot, 1U << plan->slot, true, now);
    return false;
}

G_GNUC_NO_INLINE static bool plan_and_issue(Pe *pe, int slot, Time now) {
    const Uop *uop = pe->threads[slot].uop;
    Planning planning;
    if (plan_for(&planning, seat_of(pe), slot, uop) || !plan_transfers(&planning.kept->plan))
        return perform_in_order(pe, slot, now);
    const Plan *plan = &planning.kept->plan;
    if (!has_thread(pe, slot, plan, now)) return true;
    if (plan->saving && exhausted_descriptor(planning.kept, planning.dsrs)) {
        go_to(pe, slot, leave_loop(&planning, seat_of(pe), slot, uop));
    } else {
        if (plan->saving) advance_lanes(&planning, pe->gang, lane_bit(pe->lane));
        start_transfer(pe, slot, plan_retain(plan, true), now);
    }
    return true;
}

INLINE bool issue(Pe *pe, int slot, Time now) {
    const Plan *plan = pe->threads[slot].uop->plan;
    if (!plan) return plan_and_issue(pe, slot, now);
    if (has_thread(pe, slot, plan, now)) start_transfer(pe, slot, plan, now);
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
    if (!shard->machine->scouting) shard->machine->told = true;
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

// Whether the holder may be polling memory that a transfer under way uses.
static bool may_poll(const Pe *pe) {
    if (pe->gang->program->object->independent) return false;
    FOR_EACH_BIT (slot, pe->material & pe->transferring & ~pe->dormant)
        for (int position = 0; position < OPERAND_COUNT; position++)
            if (pe->threads[slot].plan->walks[position].kind == WALK_MEMORY) return true;
    return false;
}

// The holder runs ahead only through instructions that no delay can put off until the cap, or
// past a sample. A journal must know just when each was made. No element moves before `last`.
static inline Time task_limit(const Pe *pe, Time now, Time last) {
    Time limit = pe->gang->shard->cap;
    if (pe_is_scalar(pe)) return MAX(limit, now + 1);
    uint64_t delays = delays_to_come(pe);
    if (delays && pe->gang->shard->journal) return now + 1;
    if (delays && pe->gang->sample_dues) {
        take_samples(seat_of(pe), now);
        limit = MIN(limit, pe->gang->sample_dues[pe->lane]);
    }
    return MAX(MIN((int64_t)(limit - delays), may_poll(pe) ? last + 1 : NEVER), now + 1);
}

// Whether nothing but the holder's own transfers can have a bearing on it before `end`.
static inline bool is_lone(const Pe *pe, Time end) {
    return pe->live == 1U << pe->holder && pe->width == 1 && !pe->watched &&
           end == pe->gang->shard->horizon;
}

// Runs the holder on to the next micro-operation that has to be made in order. False if it is
// blocked before an inline transfer.
static inline bool run_ahead(Pe *pe, int slot, Time now, Time last, Time end) {
    const Engine *engine = pe->gang->shard->machine->single;
    Thread *task = &pe->threads[slot];
    const bool lone = is_lone(pe, end);
    // There is nothing to run before a transfer, unless the stepped code must see it.
    if (task->uop->kind == UOP_TRANSFER && !pe->watched && !lone) {
        task->poised = true;
        return true;
    }
    Run run;
    run.gang = pe->gang;
    run.lanes = lane_bit(pe->lane);
    run.slot = slot;
    run.uop = task->uop;
    run.meet = (const Uop *)UINTPTR_MAX;
    run.lone_pe = lone ? pe : NULL;
    run.ordered = true;
    run.observed = task->observed;
    run.core.limit = task_limit(pe, now, last);
    const Stop stop = engine->through(&run);
    task->poised = stop == STOP_UOP && run.uop->kind != UOP_STEP;
    task->observed = task->observed && run.uop == task->uop && !task->poised && run.observed;
    task->uop = run.uop;
    pe->reached = later(pe->reached, run.resumed);
    pe->gang->blocked = stop == STOP_BLOCKED;
    return !pe->gang->blocked;
}

static inline bool can_flow(const Pe *pe, Time now) {
    const Gang *gang = pe->gang;
    const Program *program = gang->program;
    return (pe->live & ~pe->dormant) == 1U << pe->holder && !program->ordered &&
           !(program->heeded && program->code[pe->threads[pe->holder].uop->instruction].heeded) &&
           !(gang->heeded >> pe->lane & 1) &&
           now + program->longest_run + FLOW_MARGIN < gang->shard->cap;
}

// Scalar transfers neither hold up the task that has the processor, nor share memory with it. So it
// can yield, or start one of its own, before it is known what they do meanwhile.
static inline bool commutes(const Pe *pe, const Uop *uop) {
    if (!pe_is_scalar(pe) || pe->watched) return false;
    if (uop->kind == UOP_CONTROL)
        return pe->gang->program->object->code[uop->instruction].opcode == OP_YIELD;
    return uop->kind == UOP_TRANSFER && uop->plan && uop->plan->slot == NO_SLOT;
}

bool act_as_task(Pe *pe, Time now, Time last, Time end) {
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
        if (!run_ahead(pe, slot, now, last, end)) return false;
        now = MAX(now, *pe_clock(pe, slot));
        if (!task->poised || now >= end || (now > last && !commutes(pe, task->uop))) return true;
        pe->reached = MAX(pe->reached, now);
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
