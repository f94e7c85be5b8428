// Between a PE and the record of its threads.
#include "runtime/machine/store/pe_record.h"

void pe_record_init(PeRecord *record, const Program *program) {
    memset(record, 0, offsetof(PeRecord, threads) + program->slot_count * sizeof(ThreadRecord));
    record->program = program;
    record->holder = record->last = NO_SLOT;
}

// In the stepped code: the micro-operation that joins or that runs a vector instruction; or NULL.
static const Uop *action_of(const Program *program, uint32_t instruction) {
    const Decoded *decoded = &program->code[instruction];
    for (const Uop *uop = decoded->stepped + 1; uop <= decoded->stepped + decoded->phases; uop++)
        if (uop->kind == UOP_TRANSFER || uop->kind == UOP_JOIN || uop->kind == UOP_SWEEP ||
            uop->kind == UOP_MOVING_SWEEP)
            return uop;
    return NULL;
}

static void take_task(ThreadRecord *task, const Pe *pe, int slot) {
    const Thread *thread = &pe->threads[slot];
    task->activated = thread->activated;
    task->blocked = thread->blocked;
    for (size_t word = 0; word < G_N_ELEMENTS(task->file); word++)
        task->file[word] = *lane_word(pe->gang, gang_file(pe->gang, slot), pe->lane, word);
    if (!(pe->live >> slot & 1)) return;
    task->started = thread->started;
    task->instruction = thread->uop->instruction;
    task->awaits = thread->awaits;
    const Uop *action = action_of(pe->gang->program, task->instruction);
    if ((pe->transferring | pe->joining) >> slot & 1)
        task->stage = STAGE_FETCHED;
    else if (action && thread->uop->phase && !(pe->faulted >> slot & 1))
        task->stage = thread->uop->phase > action->phase ? STAGE_COMPUTED : STAGE_FETCHED;
}

// A register that it is to write counts as holding its latest result.
static void take_transfer(ThreadRecord *record, const Thread *thread) {
    TransferRecord *transfer = &record->transfer;
    *transfer = (TransferRecord){thread->instruction, *thread->plan, thread->done,
                                 .slept = thread->slept && thread->done};
    const Walk *walks = thread->plan->walks;
    for (const Walk *walk = walks + 1; walk < walks + OPERAND_COUNT; walk++)
        if (walk->kind == WALK_CONSTANT || walk->kind == WALK_REGISTER)
            transfer->scalars[walk->scalar] = thread->scalars[walk->scalar];
    if (walks->kind != WALK_REGISTER || walks->base >= FILE_HIDDEN) return;
    transfer->scalars[0] = thread->scalars[0];
    memcpy((char *)record->file + walks->base, thread->scalars, walks->words * sizeof(Word));
}

// Endless and faulted transfers come last, and their order of issue does not count.
static void take_order(PeRecord *record, const Pe *pe) {
    uint32_t endless = 0, count = 0;
    for (const uint8_t *slot = pe->order; slot < pe->order + pe->transfer_count; slot++) {
        if (pe->threads[*slot].plan->count == ENDLESS_COUNT)
            endless |= 1U << *slot;
        else
            record->order[count++] = *slot;
    }
    FOR_EACH_BIT (slot, endless | (pe->transferring & pe->faulted)) record->order[count++] = slot;
}

// Of a clock from before the history that is kept, only its rank among the others is.
static Time clock_to_keep(const Pe *pe, int slot, Time now) {
    Time clock = *pe_clock(pe, slot);
    if (!(pe->live >> slot & 1)) return clock > now ? clock : 0;
    if (clock + HISTORY >= now) return clock;
    Time kept = now - HISTORY - THREAD_COUNT;
    FOR_EACH_BIT (other, pe->live) kept += *pe_clock(pe, other) < clock;
    return kept;
}

// A task that nothing can keep from its turn may as well have it.
static void settle_turn(PeRecord *record, Time now) {
    const Program *program = record->program;
    uint32_t tasks = record->live & program->task_slots;
    if (program->slot_of[TEARDOWN_TASK] != NO_SLOT) return;
    if (!tasks) record->last = NO_SLOT;
    if (__builtin_popcount(tasks) != 1 ||
        tasks & (record->transferring | record->joining | record->faulted))
        return;
    int slot = __builtin_ctz(tasks);
    FOR_EACH_BIT (other, record->transferring)
        if (!opcode_moves(record->threads[other].transfer.plan.opcode)) return;
    if ((record->last != slot && record->last != NO_SLOT) ||
        record->threads[slot].clock < MAX(now, record->datapath_free))
        return;
    record->holder = record->last = slot;
    record->threads[slot].started = true;
}

bool pe_record_take(PeRecord *record, Seat seat) {
    const Gang *gang = seat.gang;
    const Program *program = gang->program;
    const Machine *machine = gang->shard->machine;
    bool may_run = program->slot_of[TEARDOWN_TASK] != NO_SLOT;
    if (machine->outcome.idle && !may_run && !gang->task_count && !gang->transfer_count &&
        !(gang->extras && gang->extras[seat.lane].pe))
        return false;
    PeRoom room;
    const Pe *pe = pe_view(seat.gang, seat.lane, &room);
    pe_record_init(record, program);
    record->live = pe->live;
    record->transferring = pe->transferring;
    record->joining = pe->joining;
    record->faulted = pe->faulted;
    record->holder = pe->holder;
    record->last = pe->last;
    record->datapath_free = pe->datapath_free > machine->now ? pe->datapath_free : 0;
    for (int slot = 0; slot < program->slot_count; slot++) {
        ThreadRecord *thread = &record->threads[slot];
        thread->clock = clock_to_keep(pe, slot, machine->now);
        thread->fault_cycle = cycle_of(machine, *pe_clock(pe, slot)) - pe->threads[slot].fault_lead;
        may_run |= thread->clock != 0;
        if (slot_is_task(program, slot)) take_task(thread, pe, slot);
        if (pe->transferring >> slot & 1) take_transfer(thread, &pe->threads[slot]);
        if (pe->live >> slot & 1 || thread->activated) record->endless |= pe->endless & 1U << slot;
    }
    for (int fifo = 0; pe->fifos && fifo < FIFO_COUNT; fifo++) {
        record->fifos[fifo].head = pe->fifos[fifo].head;
        record->fifos[fifo].count = pe->fifos[fifo].count;
        may_run |= pe->fifos[fifo].count != 0;
    }
    take_order(record, pe);
    settle_turn(record, machine->now);
    record->yielded = pe->yielded && record->holder == NO_SLOT;
    return may_run;
}

static bool task_is_sound(const PeRecord *record, int slot) {
    const ThreadRecord *task = &record->threads[slot];
    const Uop *action = action_of(record->program, task->instruction);
    bool transfers = record->transferring >> slot & 1, joins = record->joining >> slot & 1;
    if (task->stage == STAGE_NONE) return !transfers && !joins;
    if (!action) return false;
    if (task->stage == STAGE_COMPUTED)
        return !transfers && !joins &&
               action->phase + 1U < record->program->code[task->instruction].phases;
    if (transfers)
        return action->kind == UOP_TRANSFER && task->transfer.instruction == task->instruction;
    if (!joins) return true;
    if (action->kind == UOP_JOIN) return !(task->awaits & ~action->immediate);
    return action->kind == UOP_TRANSFER && __builtin_popcount(task->awaits) == 1 &&
           !(task->awaits & record->program->task_slots);
}

static bool record_is_sound(const PeRecord *record) {
    const Program *program = record->program;
    uint32_t tasks = record->live & program->task_slots, ordered = 0;
    uint32_t able = tasks & ~record->transferring & ~record->joining;
    for (int i = __builtin_popcount(record->transferring); i--;) ordered |= 1U << record->order[i];
    if (ordered != record->transferring || record->joining & ~(tasks & ~record->transferring) ||
        (record->transferring | record->faulted) & ~record->live ||
        record->live & ~tasks & ~record->transferring ||
        (record->last != NO_SLOT && !slot_is_task(program, record->last)) ||
        (record->holder != NO_SLOT &&
         (record->holder != record->last || !(able >> record->holder & 1))))
        return false;
    FOR_EACH_BIT (slot, tasks)
        if (!task_is_sound(record, slot)) return false;
    FOR_EACH_BIT (slot, record->transferring & ~tasks)
        if (record->threads[slot].transfer.plan.walks[0].kind == WALK_REGISTER) return false;
    return true;
}

static void install_task(const ThreadRecord *task, Pe *pe, int slot) {
    const Program *program = pe->gang->program;
    Thread *thread = &pe->threads[slot];
    thread->started = task->started;
    thread->activated = task->activated;
    thread->blocked = task->blocked;
    thread->awaits = task->awaits;
    for (size_t word = 0; word < G_N_ELEMENTS(task->file); word++)
        if (word != FILE_ZERO / sizeof(Word))
            *lane_word(pe->gang, gang_file(pe->gang, slot), pe->lane, word) = task->file[word];
    thread->uop = program_entry(program, task->instruction);
    if (task->stage == STAGE_NONE) return;
    const Uop *action = action_of(program, task->instruction);
    thread->uop = program_usual(program, action + (task->stage == STAGE_COMPUTED));
    thread->retries = pe->joining >> slot & 1 && action->kind != UOP_JOIN;
}

// The kernel's own where it is the same, which saves a copy for each PE.
static const Plan *plan_to_keep(const Program *program, const TransferRecord *transfer, int slot) {
    Plan plan = transfer->plan;
    plan.slot = (int8_t)(slot_is_task(program, slot) ? NO_SLOT : slot);
    for (Walk *walk = plan.walks; walk < plan.walks + OPERAND_COUNT; walk++)
        if (walk->kind == WALK_CONSTANT) walk->base = (int32_t)transfer->scalars[walk->scalar];
    plan_complete(&plan);
    const Uop *action = action_of(program, transfer->instruction);
    const Plan *own = action && action->kind == UOP_TRANSFER ? action->plan : NULL;
    bool same = own && memcmp(own, &plan, offsetof(Plan, plain)) == 0 &&
                memcmp((const char *)own->walks, (char *)plan.walks, sizeof plan.walks) == 0;
    return same ? own : plan_retain(&plan, true);
}

static void install_transfer(const TransferRecord *transfer, Pe *pe, int slot) {
    Thread *thread = &pe->threads[slot];
    thread->instruction = transfer->instruction;
    thread->plan = plan_to_keep(pe->gang->program, transfer, slot);
    thread->done = transfer->done;
    thread->slept = transfer->slept;
    thread->issued = *pe_clock(pe, slot);
    memcpy(thread->scalars, transfer->scalars, sizeof thread->scalars);
}

bool pe_record_install(const PeRecord *record, Seat seat) {
    if (!record_is_sound(record)) return false;
    Pe *pe = pe_order(seat.gang, seat.lane);
    const Machine *machine = seat.gang->shard->machine;
    Time now = machine->now;
    pe->live = record->live;
    pe->transferring = record->transferring;
    pe->joining = record->joining;
    pe->faulted = record->faulted;
    pe->endless = record->endless;
    pe->holder = (int8_t)record->holder;
    pe->last = (int8_t)record->last;
    pe->yielded = record->yielded;
    pe->datapath_free = record->datapath_free;
    // What has held its threads back until now is not stored.
    pe->turn_free = pe->ramp_free[RAMP_DOWN] = pe->ramp_free[RAMP_UP] = now;
    for (int slot = 0; slot < record->program->slot_count; slot++) {
        const ThreadRecord *thread = &record->threads[slot];
        bool runs = slot == pe->holder && !(pe->faulted >> slot & 1);
        *pe_clock(pe, slot) = MAX(thread->clock, runs ? now : 0);
        if (pe->faulted >> slot & 1)
            pe->threads[slot].fault_lead =
                (int64_t)(cycle_of(machine, thread->clock) - thread->fault_cycle);
        if (slot_is_task(record->program, slot)) install_task(thread, pe, slot);
        if (pe->transferring >> slot & 1) install_transfer(&thread->transfer, pe, slot);
    }
    for (int i = 0; i < __builtin_popcount(record->transferring); i++)
        if (!(pe->faulted >> record->order[i] & 1)) add_to_order(pe, record->order[i]);
    for (int fifo = 0; pe->fifos && fifo < FIFO_COUNT; fifo++) {
        pe->fifos[fifo].head = record->fifos[fifo].head;
        pe->fifos[fifo].count = record->fifos[fifo].count;
        pe->fifos[fifo].next_push = pe->fifos[fifo].next_pop = now;
    }
    FOR_EACH_BIT (slot, pe->joining) pe_release(pe, slot);
    return true;
}
