// A visit to a gang: its tasks in flow, and what they issue.
#include "runtime/machine/pe/flow.h"

#include "runtime/machine/pe/journaling.h"
#include "runtime/machine/pe/perform.h"
#include "runtime/machine/pe/skew.h"

static inline const Engine *engine_of(const Run *run) {
    return VECTOR_LANES > 1 && run->lanes & (run->lanes - 1) ? run->gang->engine
                                                             : run->gang->shard->machine->single;
}

// The lanes have come to a place where tasks wait.
static inline void note_lap(const Run *run, Lanes lanes) {
    plane_add(gang_laps(run->gang, run->uop), lanes, 1);
    if (is_skewed(run->gang)) skew_arrive(run->gang, run->uop);
}

// Leaves some of a flushed run's lanes as a cohort.
static inline void leave(Run *run, Lanes lanes, TaskState state, uint32_t awaits) {
    if (VECTOR_LANES > 1 && (state == TASK_JOINING || state == TASK_TRANSFERRING))
        note_lap(run, lanes);
    add_tasks(run->gang, (TaskCohort){lanes, run->uop, awaits, run->slot, state});
}

// For at least the task's next act.
static void leave_flow(Run *run, Lanes lanes) {
    leave(run, lanes, TASK_RUNNABLE, 0);
    FOR_EACH_BIT (lane, lanes) pe_order(run->gang, lane)->lingers = 1;
}

// Carries out the flushed run's micro-operation for each lane alone.
static void perform_apart(Run *run, Lanes lanes) {
    Gang *gang = run->gang;
    FOR_EACH_BIT (lane, lanes) {
        if (may_reach_router((Seat){gang, (int)lane}, run->slot, run->uop)) {
            leave_flow(run, lane_bit(lane));
            continue;
        }
        const Uop *next = perform((Seat){gang, (int)lane}, run->slot, run->uop);
        add_tasks(gang, (TaskCohort){lane_bit(lane), next ? next : run->uop, .slot = run->slot});
        if (!next) pe_order(gang, lane)->faulted |= 1U << run->slot;
    }
}

// A dormant thread's queue is left to it; and a long receive from a stepped router, to a sink.
static inline bool needs_order(const Gang *gang, const Plan *plan, Lanes lanes) {
    if (plan->input == NO_QUEUE) return false;
    const Inlet *inlet = gang->inlets[plan->input];
    return (inlet->dormant |
            (plan->count >= LONG_RECEIVE && plan_may_sink(plan) ? inlet->stepped : 0)) &
           lanes;
}

// Starts a microthread's clock, and latches its scalars. False if it is busy in any lane.
INLINE bool start_microthread(Run *run, const Plan *plan, Lanes lanes, int32_t offset) {
    Gang *gang = run->gang;
    Strand *strand = &gang->strands[plan->slot];
    size_t at = origin_of(lanes);
    WordPair *clocks = gang_clocks(gang, plan->slot) + at;
    Mask mask = mask_of(lanes);
    Plane now = plus(load(gang_clocks(gang, run->slot) + at), offset);
    if (strand->transferring & lanes || any(both(mask, less(now, load(clocks))))) return false;
    store(clocks, mask, now);
    gang->unjoined |= 1U << plan->slot;
    strand->endless = (strand->endless & ~lanes) | (gang->strands[run->slot].endless & lanes);
    const Walk *source = &plan->walks[1];
    if (source->kind != WALK_REGISTER) return true;
    if (!strand->latches) strand->latches = gang_planes(gang, 2);
    plane_copy(strand->latches + gang->width,
               plane_of(gang, gang_file(gang, run->slot), source->base / 2), lanes, 0);
    return true;
}

// Returns the lanes in which it is over already.
INLINE Lanes start_transfer(Run *run, const Plan *plan, Lanes lanes) {
    Gang *gang = run->gang;
    int slot = plan->slot == NO_SLOT ? run->slot : plan->slot;
    if (G_UNLIKELY(plan->end > gang->memory_words)) gang_grow(gang);
    // A task's own transfer is tallied from the cycle of its issue.
    if (G_UNLIKELY(gang->tallies) && slot == run->slot) {
        tally_lanes(gang, run->uop->instruction, lanes, SPENT_COMPUTING, -1);
        Entry issue = {lanes, .instruction = run->uop->instruction, .doing = DOING_ISSUE};
        const WordPair *clocks = gang_clocks(gang, slot);
        if (gang->shard->journal) journal_planes(gang, slot, issue, clocks, 0, clocks, 1);
    }
    return start_transfers(gang, plan, lanes, run->uop->instruction, slot);
}

// Issues the flushed run's instruction for lanes that plan it alike. Returns those that go on.
static Lanes issue_alike(Run *run, const Engine *engine, Lanes lanes) {
    Gang *gang = run->gang;
    const Plan *plan = run->uop->plan;
    Planning planning;
    bool planned = plan;
    if (!planned) {
        if (plan_for(&planning, (Seat){gang, first_lane(lanes)}, run->slot, run->uop) ||
            !plan_transfers(plan = &planning.kept->plan) ||
            (plan->saving && exhausted_descriptor(planning.kept, planning.dsrs))) {
            if (plan && plan_transfers(plan))
                leave_flow(run, lanes);
            else
                perform_apart(run, lanes);
            return 0;
        }
    }
    if (!plan_flows(plan) || needs_order(gang, plan, lanes)) {
        leave_flow(run, lanes);
        return 0;
    }
    if (plan->slot != NO_SLOT && !start_microthread(run, plan, lanes, 0)) {
        leave(run, lanes, TASK_RETRYING, 1U << plan->slot);
        return 0;
    }
    if (!planned && plan->saving) advance_lanes(&planning, gang, lanes);
    bool own = plan->slot == NO_SLOT;
    Lanes over = start_transfer(run, plan = plan_retain(plan, !planned), lanes);
    plan_let_go(plan);
    if (!own) return lanes;
    // Unless it is whole or skewed, it may have company to wait for.
    if (over == gang->all || (is_skewed(gang) && over == run->lanes && !gang->skew.idle)) {
        if (is_skewed(gang)) note_lap(run, over);
        plane_add(gang_clocks(gang, run->slot), over, run->uop->acts - run->uop[1].acts);
        engine->begin(run);
        return over;
    }
    leave(run, lanes, TASK_TRANSFERRING, 1U << run->slot);
    return 0;
}

static inline bool is_at_exchange(const Run *run) {
    const Gang *gang = run->gang;
    return run->uop->exchanges && run->lanes == gang->all && !gang->unjoined &&
           !gang->transfer_count &&
           run->core.threshold - run->core.slack + run->uop->acts + LONGEST_EXCHANGE <
               gang->shard->cap;
}

// These return whether the run goes on, from the next micro-operation. If not, it has been flushed
// and its lanes are in cohorts, or have finished.
static inline bool issue(Run *run, const Engine *engine) {
    Gang *gang = run->gang;
    const Plan *plan = run->uop->plan;
    if (is_at_exchange(run)) {
        const Uop *first = program_fast(gang->program, run->uop);
        // The stepped code tallies each instruction on the way to the join.
        if (G_LIKELY(run->uop == first))
            run->uop += first->exchanges;
        else
            while (run->uop->kind != UOP_JOIN) run->uop++, engine->execute(run);
        engine->flush(run);
        add_tasks(gang,
                  (TaskCohort){gang->all, run->uop, run->uop->immediate, run->slot, TASK_JOINING});
        ledger_charge(gang, PRICE_EXCHANGE, gang->all, 1);
        skew_put_off(gang);
        exchange_begin(gang, first);
        return false;
    }
    while (run->uop->forks && !needs_order(gang, plan, run->lanes) &&
           start_microthread(run, plan, run->lanes, run_offset(run))) {
        start_transfer(run, plan, run->lanes);
        if (!run->uop[1].forks) return true;
        plan = (++run->uop)->plan;
    }
    engine->flush(run);
    Lanes going = 0;
    for (Lanes rest = run->lanes, alike; rest; rest &= ~alike) {
        alike = plan ? rest : descriptors_alike(gang, rest, run->slot, run->uop);
        going |= issue_alike(run, engine, alike);
    }
    if (going == run->lanes) return true;
    if (!going) return false;
    plane_add(gang_clocks(gang, run->slot), going, run->uop[1].acts - run->uop->acts);
    run->uop++;
    leave(run, going, TASK_RUNNABLE, 0);
    return false;
}

static bool control(Run *run, const Engine *engine) {
    Gang *gang = run->gang;
    const Instruction *instruction = &gang->program->object->code[run->uop->instruction];
    Lanes *endless = &gang->strands[run->slot].endless;
    if (instruction->opcode == OP_ENDLESS) {
        *endless = instruction->operands[1].value ? *endless | run->lanes : *endless & ~run->lanes;
        return true;
    }
    // With nothing to give way to, a yield is a cycle like any other.
    if (instruction->opcode == OP_YIELD && !gang->transfer_count) return true;
    engine->flush(run);
    Lanes finished = instruction->opcode == OP_TERM ? run->lanes : 0;
    FOR_EACH_BIT (lane, gang->extras ? finished : 0) {
        const Pe *pe = gang->extras[lane].pe;
        if (pe && (pe->live || pe->threads[run->slot].activated)) finished &= ~lane_bit(lane);
    }
    if (finished) plane_add(gang_clocks(gang, run->slot), finished, 1);
    if (finished != run->lanes) leave_flow(run, run->lanes & ~finished);
    return false;
}

static inline bool carry_out(Run *run, const Engine *engine) {
    const Uop *uop = run->uop;
    if (uop->kind == UOP_TRANSFER) return issue(run, engine);
    if (uop->kind == UOP_CONTROL) return control(run, engine);
    engine->flush(run);
    if (uop->kind == UOP_JOIN && !(uop->immediate & run->gang->program->task_slots))
        leave(run, run->lanes, TASK_JOINING, uop->immediate);
    else if (uop->kind == UOP_JOIN || uop->kind == UOP_STEP)
        leave_flow(run, run->lanes);
    else
        perform_apart(run, run->lanes);
    return false;
}

static Lanes lanes_near_cap(const Run *run) {
    const WordPair *clocks = gang_clocks(run->gang, run->slot) + origin_of(run->lanes);
    int64_t near = run->core.limit - run->gang->program->longest_run + run->uop->acts;
    return run->lanes & ~lanes_in(less(load(clocks), splat(MAX(near, 0))), run->lanes);
}

// Returns the lanes that have paused, or are blocked.
static inline Lanes run_cohort(Run *run) {
    const Engine *engine = engine_of(run);
    engine->begin(run);
    for (;; run->uop++) {
        Stop stop = engine->execute(run);
        if (G_UNLIKELY(run->uop->bulky) && stop == STOP_UOP && is_at_exchange(run) &&
            exchange_waits(run->gang, program_fast(run->gang->program, run->uop)))
            stop = STOP_BLOCKED;
        if (stop == STOP_UOP) {
            if (carry_out(run, engine)) continue;
            return 0;
        }
        engine->flush(run);
        Lanes near = stop == STOP_NEAR_CAP ? lanes_near_cap(run) : 0;
        if (near != run->lanes) leave(run, run->lanes & ~near, TASK_RUNNABLE, 0);
        if (near) leave_flow(run, near);
        bool waits =
            stop == STOP_PAUSED ? flow_pauses(run->gang, run->latest) : stop == STOP_BLOCKED;
        return waits ? run->lanes : 0;
    }
}

static inline void note_progress(Gang *gang) {
    gang->progressed = gang->shard->moved = true;
    gang->moves++;
}

static inline void prepare(Run *run, Gang *gang) {
    run->gang = gang;
    run->lone_pe = NULL;
    run->ordered = run->observed = false;
    run->core.limit = gang->shard->cap;
}

#if VECTOR_LANES == 1
// A lone PE that was blocked is likely to run only until it is again. Returns whether it has.
static inline bool blocks_again(Gang *gang) {
    Run run;
    prepare(&run, gang);
    TaskCohort *task = gang->tasks;
    const Time before = gang_clocks(gang, task->slot)[0];
    run.lanes = task->lanes;
    run.slot = task->slot;
    run.uop = task->uop;
    run.meet = (const Uop *)UINTPTR_MAX;
    round_as(gang, 0);
    run_through(&run);
    task->uop = run.uop;
    if (gang_clocks(gang, task->slot)[0] != before) note_progress(gang);
    return gang->blocked = run.holdup == HOLDUP_BLOCKED;
}
#endif

// The lowest address first, so that lanes which have parted meet again.
static inline void run_tasks(Gang *gang, Lanes *paused) {
    Run run;
    prepare(&run, gang);
    while (!is_skewed(gang) || !skew_halts(gang)) {
        TaskCohort *lowest = NULL;
        run.meet = (const Uop *)UINTPTR_MAX;
        for (TaskCohort *task = gang->tasks; task != gang->tasks + gang->task_count; task++) {
            if (task->state != TASK_RUNNABLE || task->lanes & (*paused | gang->returned)) continue;
            if (lowest) run.meet = MIN(run.meet, MAX(lowest->uop, task->uop));
            if (!lowest || task->uop < lowest->uop) lowest = task;
        }
        if (!lowest) return;
        run.lanes = lanes_rounding_alike(gang, lowest->lanes);
        run.slot = lowest->slot;
        run.uop = lowest->uop;
        remove_tasks(gang, lowest, run.lanes);
        const WordPair *clock = gang_clocks(gang, run.slot) + first_lane(run.lanes),
                       before = *clock;
        ledger_charge(gang, PRICE_RUN, 0, 1);
        Lanes pausing = run_cohort(&run);
        *paused |= pausing;
        gang->blocked = run.holdup == HOLDUP_BLOCKED;
        if (!pausing || (!gang->paused && *clock != before)) note_progress(gang);
    }
}

// A task that has waited for all its bookings has left them behind.
static inline void clear_calendars(Gang *gang, Lanes lanes, uint32_t awaited) {
    if (!gang->booked || gang->booked & ~awaited) return;
    for (int i = 0; i < gang->transfer_count; i++) lanes &= ~gang->transfers[i].lanes;
    for (int ramp = 0; ramp < RAMPS; ramp++) {
        Calendar *calendar = &gang->calendars[ramp];
        for (int i = calendar->count; i--;)
            if (!(calendar->bookings[i].lanes &= ~lanes) && i + 1 == calendar->count)
                calendar->count--;
    }
}

static inline void end_wait(Gang *gang, TaskCohort cohort) {
    const Uop *next = cohort.uop + (cohort.state != TASK_RETRYING);
    if (cohort.state != TASK_TRANSFERRING) {
        if (G_UNLIKELY(gang->shard->journal)) journal_join(gang, &cohort);
        size_t at = origin_of(cohort.lanes);
        WordPair *clocks = gang_clocks(gang, cohort.slot) + at;
        Plane clock = load(clocks);
        FOR_EACH_BIT (slot, cohort.awaits)
            clock = greater_of(clock, load(gang_clocks(gang, slot) + at));
        store(clocks, mask_of(cohort.lanes), plus(clock, next->acts - cohort.uop->acts));
    }
    clear_calendars(gang, cohort.lanes, cohort.awaits);
    if (cohort.lanes == gang->all) gang->unjoined &= ~cohort.awaits;
    gang->indulged &= ~cohort.lanes;
    add_tasks(gang, (TaskCohort){cohort.lanes, next, .slot = cohort.slot});
}

// Whether other lanes are on their way to the same place, on the same lap.
static inline bool expects_company(const Gang *gang, const TaskCohort *cohort) {
    if (VECTOR_LANES == 1 || cohort->lanes == gang->all || cohort->state == TASK_RETRYING)
        return false;
    const WordPair *laps = gang_laps(gang, cohort->uop);
    uint32_t lap = laps[first_lane(cohort->lanes)];
    return lap > 1 && lanes_with(laps, gang->all & ~cohort->lanes, UINT32_MAX, lap - 1);
}

// Those of a waiting cohort that are to go on now.
static inline Lanes lanes_to_release(Gang *gang, const TaskCohort *cohort) {
    const Lanes released = lanes_released(gang, cohort);
    if (is_skewed(gang)) {
        const Lanes aboard = cohort->lanes & ~gang->skew.idle;
        return aboard & ~released ? 0 : aboard;
    }
    const bool whole = released == cohort->lanes && !expects_company(gang, cohort);
    return whole ? released : released & gang->indulged;
}

static inline bool release_tasks(Gang *gang) {
    bool released = false;
    for (int i = gang->task_count; i--;) {
        TaskCohort cohort = gang->tasks[i];
        if (cohort.state == TASK_RUNNABLE) continue;
        if (!(cohort.lanes = lanes_to_release(gang, &gang->tasks[i]))) continue;
        remove_tasks(gang, &gang->tasks[i], cohort.lanes);
        end_wait(gang, cohort);
        released = true;
    }
    return released;
}

static void visit(Gang *gang) {
    Lanes paused = 0;
    gang->paused = gang->short_of_room = false;
    ledger_charge(gang, PRICE_VISIT, 0, 1);
#if VECTOR_LANES == 1
    if (gang->blocked && !(gang->roused | gang->indulged | gang->ordered) && blocks_again(gang))
        return;
#endif
    for (bool again = true; again;) {
        if (G_UNLIKELY(gang->roused)) hand_over(gang, gang->roused);
        gang->roused = 0;
        do run_tasks(gang, &paused);
        while (gang->exchange && exchange_end(gang));
        gang->wanted = gang->roused; // its tasks have seen all else that they have called it for
        if (gang->exchange) break;
        ledger_charge(gang, PRICE_COHORT, 0, gang->task_count + gang->transfer_count);
        bool moved = gang->transfer_count && move_transfers(gang);
        if (moved) note_progress(gang);
        again = release_tasks(gang) || gang->wanted ||
                (moved && (gang->indulged || gang->impatient || is_skewed(gang))) ||
                (is_skewed(gang) && skew_reseat(gang));
    }
    gang->indulged = 0;
}

StripStep ENGINE_NAME(step_strip);

const Engine ENGINE_NAME(engine) = {run_begin,
                                    run_execute,
                                    run_flush,
                                    move_course,
                                    visit,
#if VECTOR_LANES == 1
                                    .through = run_through,
                                    .apply = lane_applications,
                                    .send = send_copies,
                                    .transfer_for = inline_transfer_for
#else
                                    .step_strip = ENGINE_NAME(step_strip)
#endif
};
