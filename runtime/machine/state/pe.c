// A lane's passage out of flow and back, and the waking of lanes in either.
#include "runtime/machine/state/pe.h"

#include "runtime/machine/state/journal.h"
#include "runtime/machine/state/router.h"

static size_t pe_bytes(const Program *program) {
    return sizeof(Pe) + program->slot_count * sizeof(Thread);
}

static void pe_init(Pe *pe, Gang *gang, int lane) {
    const Program *program = gang->program;
    memset(pe, 0, pe_bytes(program));
    pe->actor = (Actor){.due = NEVER, .kind = ACTOR_PE};
    pe->gang = gang;
    pe->lane = lane;
    pe->clocks = (Time *)gang->clocks + lane;
    pe->width = gang->width;
    pe->tasks = program->task_slots;
    pe->watched = program->tallied || program->observed || program->samplers->len;
    pe->tile = tile_index(gang->shard, lane_x(gang, lane), lane_y(gang, lane));
    if (gang->width == 1)
        pe->lone_bytes =
            (char *)(gang->dsrs + (size_t)program->dsr_count * DSR_PLANES) - (char *)gang;
    pe->holder = pe->last = NO_SLOT;
    FOR_EACH_BIT (slot, program->task_slots)
        pe->threads[slot].blocked = program->object->tasks[program->thread_of[slot]].blocked;
}

static FifoState *fifos_new(Gang *gang) {
    Pool *pool = &gang->shard->pool;
    FifoState *fifos = pool_alloc(pool, FIFO_COUNT * sizeof(FifoState), sizeof(void *));
    for (int i = 0; i < FIFO_COUNT; i++)
        fifos[i].stamps =
            pool_alloc(pool, gang->program->object->fifos[i].length * sizeof(Time), sizeof(Time));
    return fifos;
}

static void take_task(Pe *pe, const TaskCohort *cohort) {
    Thread *thread = &pe->threads[cohort->slot];
    thread->uop = cohort->uop;
    thread->awaits = cohort->awaits;
    thread->retries = cohort->state == TASK_RETRYING;
    thread->started = true;
    thread->poised = false;
    pe->live |= 1U << cohort->slot;
    pe->last = (int8_t)cohort->slot;
    // Its transfer may be over, while those of others in its cohort are not.
    bool over = cohort->state == TASK_TRANSFERRING &&
                !(pe->gang->strands[cohort->slot].transferring >> pe->lane & 1);
    thread->uop += over;
    if (cohort->state == TASK_RUNNABLE || over) pe->holder = pe->last;
    if (cohort->state >= TASK_JOINING) pe->joining |= 1U << cohort->slot;
}

static void take_transfer(Pe *pe, const TransferCohort *cohort) {
    const Gang *gang = pe->gang;
    const Strand *strand = &gang->strands[cohort->slot];
    const Plan *plan = cohort->plan;
    Thread *thread = &pe->threads[cohort->slot];
    thread->instruction = cohort->instruction;
    thread->plan = plan;
    thread->done = cohort->done;
    thread->run = 0;
    thread->slept = plan->input != NO_QUEUE && cohort->done && strand->slept >> pe->lane & 1;
    thread->issued = *pe_clock(pe, cohort->slot);
    if (plan->slot == NO_SLOT) scalars_latch(gang, pe->lane, cohort->slot, plan, thread->scalars);
    for (int position = 0; plan->slot != NO_SLOT && position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        thread->scalars[position] = walk->kind == WALK_REGISTER
                                        ? lane_get(gang, strand->latches, pe->lane,
                                                   2 * position + walk->base / 2 % 2, walk->words)
                                        : (uint32_t)walk->base;
    }
    pe->live |= 1U << cohort->slot;
    pe->transferring |= 1U << cohort->slot;
    add_to_order(pe, cohort->slot);
}

// Adds the lane's threads that are in cohorts.
static void take_threads(Pe *pe) {
    const Gang *gang = pe->gang;
    Lanes self = lane_bit(pe->lane);
    uint32_t asleep = pe->live;
    for (int i = 0; i < gang->task_count; i++)
        if (gang->tasks[i].lanes & self) take_task(pe, &gang->tasks[i]);
    for (int i = 0; i < gang->transfer_count; i++)
        if (gang->transfers[i].lanes & self) take_transfer(pe, &gang->transfers[i]);
    FOR_EACH_BIT (slot, pe->live & ~asleep)
        pe->endless = (pe->endless & ~(1U << slot)) |
                      (uint32_t)(gang->strands[slot].endless >> pe->lane & 1) << slot;
}

// In steps of a fixed length, which the compiler will vectorise.
static void offset_plane(WordPair *restrict to, const WordPair *restrict from, size_t width,
                         int32_t offset) {
    if (width == 1) *to = *from + offset;
    for (size_t lane = 0; lane + WIDTH_STEP <= width; lane += WIDTH_STEP)
        for (size_t i = 0; i < WIDTH_STEP; i++) to[lane + i] = from[lane + i] + offset;
}

void exchange_dissolve(Gang *gang, const Uop *next, Lanes unsent) {
    const Uop *uop = g_steal_pointer(&gang->exchange), *join = uop + uop->exchanges;
    const WordPair *joined = gang_clocks(gang, gang->tasks->slot);
    for (int32_t sent = INT32_MIN; uop != join; uop++) {
        const Plan *plan = uop->plan;
        bool sends = plan->output != NO_QUEUE;
        Lanes left = !sends || uop > next ? gang->all : uop == next ? unsent : 0;
        int32_t issued = uop->acts - join->acts;
        if (sends) sent = MAX(sent, issued) + (int32_t)plan->count;
        WordPair *clocks = gang_clocks(gang, plan->slot);
        offset_plane(clocks, joined, gang->width, left == gang->all ? issued : sent);
        FOR_EACH_BIT (lane, left == gang->all ? 0 : left) clocks[lane] = joined[lane] + issued;
        WordPair *floor = gang->calendars[RAMP_UP].floor;
        if (!left) memcpy(floor, clocks, gang->width * sizeof *floor);
        FOR_EACH_BIT (lane, left ? gang->all & ~left : 0) floor[lane] = clocks[lane];
        Strand *strand = &gang->strands[plan->slot];
        strand->transferring = left;
        strand->endless = gang->strands[gang->tasks->slot].endless;
        gang->unjoined |= 1U << plan->slot;
        gang->queued[sends ? RAMP_UP : RAMP_DOWN] |= left;
        if (!left) continue;
        recall_queues(gang, plan);
        add_transfers(gang, (TransferCohort){left, plan, 0, uop->instruction, plan->slot});
    }
}

const Pe *pe_view(Gang *gang, int lane, PeRoom *room) {
    gang_unfuse(gang);
    const Pe *kept = gang->extras ? gang->extras[lane].pe : NULL;
    if (gang->ordered >> lane & 1) return kept;
    if (kept)
        memcpy(room, kept, pe_bytes(gang->program));
    else
        pe_init(&room->pe, gang, lane);
    take_threads(&room->pe);
    return &room->pe;
}

static void leave_cohorts(Gang *gang, Lanes self) {
    for (int i = gang->task_count; i--;) remove_tasks(gang, &gang->tasks[i], self);
    int kept = 0;
    for (int i = 0; i < gang->transfer_count; i++) {
        TransferCohort cohort = gang->transfers[i];
        gang->strands[cohort.slot].transferring &= ~self;
        if (cohort.lanes == self) continue; // the Pe has its hold on the plan
        if (cohort.lanes & self) plan_retain(cohort.plan, false);
        cohort.lanes &= ~self;
        gang->transfers[kept++] = cohort;
    }
    gang->transfer_count = kept;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if (gang->inlets[queue]) gang->inlets[queue]->awaited &= ~self;
    gang->returned &= ~self;
}

static void take_calendars(Pe *pe) {
    for (int ramp = 0; ramp < RAMPS; ramp++) {
        const Calendar *calendar = &pe->gang->calendars[ramp];
        pe->ramp_free[ramp] = MAX(pe->ramp_free[ramp], calendar->floor[pe->lane]);
        for (int i = 0; i < calendar->count; i++)
            if (calendar->bookings[i].lanes >> pe->lane & 1)
                pe->booked_until = MAX(pe->booked_until, calendar->bookings[i].until[pe->lane]);
    }
}

static void recall_all(const Gang *gang) {
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        if (gang->inlets[queue]) inlet_recall(gang->inlets[queue]);
    for (int color = 0; color < COLOR_COUNT; color++) outbox_recall(gang->outboxes[color]);
}

Pe *pe_order(Gang *gang, int lane) {
    Extras *extras = lane_extras(gang, lane);
    gang_unfuse(gang);
    if (!gang->ordered) recall_all(gang);
    gang->blocked = false;
    gang->unjoined = (1U << gang->program->first_task) - 1;
    if (!extras->pe) {
        extras->pe = pool_alloc(&gang->shard->pool, pe_bytes(gang->program), CACHE_LINE);
        pe_init(extras->pe, gang, lane);
        gang->shard->pes[extras->pe->tile] = extras->pe;
        if (gang->program->has_fifos) extras->pe->fifos = fifos_new(gang);
    }
    Pe *pe = extras->pe;
    if (!(gang->ordered >> lane & 1)) {
        take_threads(pe);
        leave_cohorts(gang, lane_bit(lane));
        take_calendars(pe);
        FOR_EACH_BIT (slot, pe->joining) pe_release(pe, slot);
        gang->ordered |= lane_bit(lane);
    }
    actor_list(&gang->shard->ready, &pe->actor);
    return pe;
}

void pe_flow(Pe *pe) {
    Gang *gang = pe->gang;
    Lanes self = lane_bit(pe->lane);
    int slot = __builtin_ctz(pe->live & ~pe->dormant);
    const Thread *thread = &pe->threads[slot];
    Strand *strand = &gang->strands[slot];
    strand->endless = pe->endless >> slot & 1 ? strand->endless | self : strand->endless & ~self;
    if (slot == pe->holder) {
        add_tasks(gang,
                  (TaskCohort){self, program_usual(gang->program, thread->uop), .slot = slot});
    } else {
        strand->transferring |= self;
        FOR_EACH_BIT (ramp, thread->plan->ramps) gang->queued[ramp] |= self;
        strand->slept = thread->slept ? strand->slept | self : strand->slept & ~self;
        add_transfers(
            gang, (TransferCohort){self, thread->plan, thread->done, thread->instruction, slot});
        pe->transferring &= ~(1U << slot);
        drop_from_order(pe, slot);
    }
    pe->live &= ~(1U << slot);
    pe->holder = NO_SLOT;
    pe->yielded = false;
    gang->ordered &= ~self;
    gang->scattered = gang->width > 1;
    gang->returned = gang->ordered ? gang->returned | self : 0;
    if (gang->returned)
        actor_list(&gang->shard->touched, &gang->actor);
    else
        gang_call(gang);
}

// Starts the task if it has been activated and nothing holds it back.
void task_try(Pe *pe, int slot, Time now) {
    const Program *program = pe->gang->program;
    Thread *task = &pe->threads[slot];
    if (!task->activated || task->blocked || pe->live >> slot & 1) return;
    uint32_t entry = program->object->tasks[program->thread_of[slot]].entry;
    task->activated = task->started = false;
    task->uop = program_entry(program, entry);
    *pe_clock(pe, slot) =
        MAX(*pe_clock(pe, slot), now) + task->uop->acts - program->code[entry].starts;
    pe->live |= 1U << slot;
}

void task_activate(Pe *pe, int slot, Time now, bool endless) {
    bool live = pe->live >> slot & 1;
    if (live && !pe->threads[slot].started) return;
    if (!live) pe->endless = (pe->endless & ~(1U << slot)) | (uint32_t)endless << slot;
    pe->threads[slot].activated = true;
    task_try(pe, slot, now);
}

void pe_release(Pe *pe, int slot) {
    Thread *task = &pe->threads[slot];
    if (task->awaits & pe->live) return;
    Time *clock = pe_clock(pe, slot);
    Time from = *clock;
    int last = slot;
    FOR_EACH_BIT (other, task->awaits)
        if (*pe_clock(pe, other) > *clock) *clock = *pe_clock(pe, last = (int)other);
    journal_wait((Seat){pe->gang, pe->lane}, slot, task->uop->instruction, DOING_JOINING, last,
                 from, *clock);
    if (!task->retries) {
        *clock += task->uop[1].acts - task->uop->acts;
        task->uop++;
    }
    pe->joining &= ~(1U << slot);
}

void gang_start(Gang *gang) {
    const Program *program = gang->program;
    uint32_t active = 0;
    FOR_EACH_BIT (slot, program->task_slots)
        active |= program->object->tasks[program->thread_of[slot]].active << slot;
    if (!active) return;
    int first = __builtin_ctz(active);
    const Task *task = &program->object->tasks[program->thread_of[first]];
    if (active != 1U << first || task->blocked || program->ordered) {
        FOR_EACH_BIT (lane, gang->all) {
            Pe *pe = pe_order(gang, lane);
            FOR_EACH_BIT (slot, active) task_activate(pe, slot, LEG_START, false);
        }
        return;
    }
    const Uop *uop = program_entry(program, task->entry);
    FOR_EACH_BIT (lane, gang->all)
        gang_clocks(gang, first)[lane] = LEG_START + uop->acts - program->code[task->entry].starts;
    add_tasks(gang, (TaskCohort){gang->all, uop, .slot = first});
    gang_refresh(gang);
}

// What a router sends in order comes a wavelet at a time, and is best left to gather.
static inline void wake_ordered(Gang *gang, Lanes lanes, Time time) {
    FOR_EACH_BIT (lane, lanes & gang->ordered) {
        Shard *shard = gang->shard;
        if (!shard->routing && gang->extras[lane].pe->eager)
            actor_list(&shard->ready, &gang->extras[lane].pe->actor);
        else
            agenda_book(&shard->ordered, tile_index(shard, lane_x(gang, lane), lane_y(gang, lane)),
                        DUTY_PE, time);
    }
}

void inlet_wake(Inlet *inlet, Lanes lanes, Time time) {
    Gang *gang = inlet->gang;
    Lanes awaited = inlet->awaited & lanes;
    inlet->awaited &= ~lanes;
    if (awaited & gang->ordered) wake_ordered(gang, awaited, time);
    if (!(lanes &= ~gang->ordered)) return;
    if (gang->exchange && !inlet->dormant) {
        if (awaited && inlet->starves && !inlet->awaited) inlet->starves = false, gang->starved--;
        if (!gang->starved) gang_call(gang);
        return;
    }
    gang->roused |= lanes & inlet->dormant;
    const bool patient = gang->task_count <= 1 && !inlet->chained && !gang->scattered &&
                         !gang->impatient && !gang->skewed;
    if ((awaited & lanes && !(patient && inlet->awaited & ~gang->ordered)) || gang->roused)
        gang_call(gang);
    else if (gang->transfer_count)
        actor_list(&gang->shard->touched, &gang->actor);
}

void writers_wake(Shard *shard, const Channel *channel, Lanes nths, Time time) {
    Actor *writer = channel->writer;
    if (!writer) return;
    if (writer->kind == ACTOR_FORK || writer->kind == ACTOR_FEED) {
        actor_list(&shard->ready, writer);
    } else if (writer->kind == ACTOR_GANG) {
        Gang *gang = (Gang *)writer;
        Lanes ordered = nths << channel->writer_lane & gang->ordered;
        if (ordered && channel->reader_bell.rings)
            time += gang->extras[first_lane(ordered)].pe->leeway;
        wake_ordered(gang, ordered, time);
        if (!(nths << channel->writer_lane & ~gang->ordered)) return;
        if (gang->short_of_room)
            gang_call(gang);
        else if (gang->transfer_count)
            actor_list(&shard->touched, writer);
    }
}
