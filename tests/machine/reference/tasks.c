// Tasks take turns on the processor, and the one that holds it runs its instructions.
#include "tests/machine/reference/tile.h"

// No stall is carried across a label.
static int issue_of(const Object *object, uint32_t index) {
    const Label *label = object_label_before(object, index);
    uint32_t first = label ? label->instruction : 0;
    return issue_cycles(object->code + first, (int)(index - first));
}

static int stall_of(const Object *object, uint32_t index) {
    return stall_cycles(&object->code[index], issue_of(object, index));
}

void ref_go_to(Tile *tile, Thread *task, uint32_t instruction, Cycle start) {
    task->state = THREAD_READY;
    task->next = instruction;
    set_clock(tile, task, start + stall_of(tile->object, instruction));
}

void ref_jump(Tile *tile, Thread *task, uint16_t address, Cycle start) {
    uint32_t target;
    if (object_index(tile->object, address, &target))
        ref_go_to(tile, task, target, start);
    else
        ref_fault(tile, task);
}

// A task that faults outside a transfer keeps the processor.
void ref_fault(Tile *tile, Thread *thread) {
    thread->state = THREAD_FAULTED;
    tile->machine->faulted = true;
}

static bool is_live(const Tile *tile, const Thread *thread) {
    return tile->live >> thread->number & 1;
}

static void start_if_free(Tile *tile, Thread *task, Cycle cycle) {
    if (!task->activated || task->blocked || is_live(tile, task)) return;
    task->activated = task->started = false;
    tile->live |= 1U << task->number;
    ref_go_to(tile, task, tile->object->tasks[task->number].entry, MAX(task->clock, cycle));
}

// Activations collapse until the task has had the processor.
void ref_activate(Tile *tile, Thread *task, Cycle cycle) {
    if (is_live(tile, task) && !task->started) return;
    task->activated = true;
    start_if_free(tile, task, cycle);
}

static void release_if_done(Tile *tile, Thread *task) {
    if ((task->state != THREAD_JOINING && task->state != THREAD_AWAITING) ||
        task->awaits & tile->live)
        return;
    Cycle latest = task->clock;
    for (int number = 0; number < THREAD_COUNT; number++)
        if (task->awaits >> number & 1) latest = MAX(latest, tile->threads[number].clock);
    if (task->state == THREAD_JOINING) {
        ref_go_to(tile, task, task->next + 1, latest + 1);
    } else {
        task->state = THREAD_READY;
        set_clock(tile, task, latest);
    }
}

void ref_finish(Tile *tile, Thread *thread) {
    tile->live &= ~(1U << thread->number);
    start_if_free(tile, thread, thread->clock);
    for (int task = MAIN_TASK; tile->live >> task; task++)
        release_if_done(tile, &tile->threads[task]);
}

void ref_end_turn(Tile *tile) {
    tile->holder = NULL;
    tile->turn_free = now(tile) + 1;
}

void ref_await(Tile *tile, Thread *task, ThreadState state, uint32_t threads) {
    ref_end_turn(tile);
    task->state = state;
    task->awaits = threads;
    release_if_done(tile, task);
}

// Returns whether the task goes on.
static bool schedule(Tile *tile, Thread *task, ScheduleEffect effect, Cycle after) {
    uint32_t other = task->sources[1];
    switch (effect) {
    case SCHEDULE_FINISH:
        ref_end_turn(tile);
        set_clock(tile, task, after);
        ref_finish(tile, task);
        return false;
    case SCHEDULE_YIELD:
        ref_end_turn(tile);
        tile->last_yielded = true;
        break;
    case SCHEDULE_ACTIVATE: ref_activate(tile, &tile->threads[other], after); break;
    case SCHEDULE_BLOCK: tile->threads[other].blocked = true; break;
    case SCHEDULE_UNBLOCK:
        tile->threads[other].blocked = false;
        start_if_free(tile, &tile->threads[other], after);
        break;
    case SCHEDULE_MARK_ENDLESS: break;
    }
    return true;
}

// Returns false for a fault. Unless it sends the task elsewhere, the next starts at `after`.
static bool execute_scalar(Tile *tile, Thread *task, const Instruction *instruction, Cycle after) {
    static const Instruction push = {OP_ST16, .operands = {{.kind = OPERAND_PUSH}}};
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    uint32_t source = task->sources[1], result;
    bool done = true;
    switch (info->effect) {
    case EFFECT_CALL:
        if (!ref_write_scalar(tile, task, &push, object_address(tile->object, task->next + 1)))
            return false;
        // fall through
    case EFFECT_JUMP: ref_jump(tile, task, source, after + taken_cycles(instruction)); return true;
    case EFFECT_JOIN: ref_await(tile, task, THREAD_JOINING, source); return true;
    case EFFECT_FLIP:
        ref_start_transfer(tile, task,
                           &(Vector){.instruction = {OP_IMOV16},
                                     .count = 1,
                                     .input = NONE,
                                     .output = (int)source,
                                     .microthread = NONE,
                                     .sent = {.kind = KIND_FLIP}});
        return true;
    case EFFECT_SCHEDULE:
        if (!schedule(tile, task, info->schedule, after)) return true;
        break;
    case EFFECT_COMPUTE:
        done = ref_evaluate(tile, instruction->opcode, task->sources, &result) &&
               ref_write_scalar(tile, task, instruction, result);
        break;
    case EFFECT_SET_EXIT: done = ref_write_scalar(tile, task, instruction, source); break;
    case EFFECT_CHECK:
        done = !isa_check_fails(instruction->opcode, task->sources[2], task->sources[3]);
        break;
    case EFFECT_DESCRIPTOR: done = ref_change_descriptor(tile, task, instruction); break;
    case EFFECT_WATCH: g_error("the reference does not search for races");
    case EFFECT_NOTHING: break;
    }
    if (done) ref_go_to(tile, task, task->next + 1, after);
    return done;
}

// Returns false for a fault.
static bool execute(Tile *tile, Thread *task) {
    const Object *object = tile->object;
    const Instruction *instruction = &object->code[task->next];
    Cycle after = now(tile) + issue_of(object, task->next) - stall_of(object, task->next);
    if (task->owes_store &&
        !ref_write_scalar(tile, task, &task->vector.instruction, task->vector.sent.data))
        return false;
    task->owes_store = false;
    if (instruction->guard &&
        !task->registers[FIRST_PREDICATE + instruction->guard - 1] != instruction->negated) {
        ref_go_to(tile, task, task->next + 1, after);
        return true;
    }
    if (!task->fetched && !ref_read_scalars(tile, task, instruction)) return false;
    task->fetched = false;
    return instruction_is_vector(instruction) ? ref_issue_vector(tile, task, instruction)
                                              : execute_scalar(tile, task, instruction, after);
}

// The task that has waited longest goes first; but the one that ran last has a head start, which
// spares a switch, unless it has just yielded.
static Cycle place_in_line(const Tile *tile, const Thread *task) {
    return task->clock - (task == tile->last && !tile->last_yielded ? TIME_SLICE_CYCLES : 0);
}

static void hand_out_processor(Tile *tile) {
    if (now(tile) < tile->turn_free || now(tile) < tile->datapath_free) return;
    Thread *chosen = NULL;
    for (int number = MAIN_TASK; tile->live >> number; number++) {
        Thread *task = &tile->threads[number];
        if (!(tile->live >> number & 1) || task->state != THREAD_READY || task->clock > now(tile))
            continue;
        if (!chosen || place_in_line(tile, task) < place_in_line(tile, chosen)) chosen = task;
    }
    if (!chosen) return;
    set_clock(tile, chosen,
              now(tile) + (tile->last && tile->last != chosen ? TASK_SWITCH_CYCLES : 0));
    tile->holder = tile->last = chosen;
    tile->last_yielded = false;
    chosen->started = true;
}

void ref_step_task(Tile *tile) {
    if (!tile->holder) hand_out_processor(tile);
    for (Thread *task;
         (task = tile->holder) && task->state == THREAD_READY && task->clock == now(tile);)
        if (!execute(tile, task)) ref_fault(tile, task);
}
