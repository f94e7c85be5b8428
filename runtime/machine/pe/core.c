#include "runtime/machine/pe/core.h"

#include "runtime/machine/pe/control.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/pe/transfer.h"

static Result step(const Act *act) {
    Shard *shard = act->shard;
    if (act->now >= shard->cap) {
        tile_wait(shard, act->tile, thread_actor(act->slot), act->now);
        return RESULT_WAITS;
    }
    if (act_out_of_turn(act) && act->now >= task_limit(shard, act->tile)) return RESULT_WAITS;
    const Observer *observer = shard->machine->options.observer;
    if (!observer) return RESULT_DONE;
    if (observer->in_time_order && act_too_early(act)) return RESULT_WAITS;
    TaskState *task = tile_task(act->tile, act->slot);
    ThreadPlace place = thread_place(act->tile, act->slot, act->instruction, act->now);
    task->observed = !task->observed && !observer->instruction(observer->context, &place);
    if (!task->observed) return RESULT_DONE;
    shard->stopped = true;
    act->tile->ready |= thread_actor(act->slot);
    return RESULT_WAITS;
}

static inline Result carry_out(Act *act, const Uop *uop) {
    switch (uop->kind) {
    case UOP_VECTOR: return vector_issue(act, uop);
    case UOP_JOIN: return join_execute(act, uop->immediate);
    case UOP_STEP: return step(act);
    case UOP_DESCRIPTOR: return descriptor_execute(act, uop);
    case UOP_CONTROL: return control_execute(act, uop);
    case UOP_KINDS: return act_fault(act, DIVISION_BY_ZERO);
    default: return memory_access(act, uop);
    }
}

static int64_t acts_at(const Core *core, const Uop *uop) {
    return core->tile->program->code[uop->instruction].acts;
}

// Leaves the task in its tile, about to carry out `uop` at `now`.
static Act park(const Core *core, const Uop *uop, Time now) {
    tile_task(core->tile, core->slot)->next = uop;
    tile_clocks(core->tile)[core->slot] = now;
    return (Act){core->shard, core->tile, core->slot, uop->instruction, now};
}

// The memory moves when it grows.
static void find_memory(Core *core) {
    core->memory = core->tile->memory;
    core->last_addresses[0] = (int32_t)core->tile->memory_words - 1;
    core->last_addresses[1] = core->last_addresses[0] - 1;
}

static inline const Uop *go_on_from(Core *core, const Uop *uop, int64_t base) {
    const Program *program = core->tile->program;
    if (base >= core->pause) {
        Act act = park(core, uop, base + acts_at(core, uop));
        tile_wait(act.shard, act.tile, thread_actor(act.slot), act.now);
        core->mid_turn = true;
        return NULL;
    }
    int64_t near_limit = (int64_t)task_limit(core->shard, core->tile) - program->longest_run;
    bool stepped = base >= near_limit || (program->observed && !program->ignored);
    core->threshold = stepped ? core->pause : MIN(core->pause, near_limit);
    core->slack = core->threshold - base;
    if (G_LIKELY(stepped == uop->stepped)) return uop;
    return stepped ? program_stepped(program, uop->instruction, uop->phase)
                   : program->code[uop->instruction].fast + uop->phase;
}

const Uop *core_look_at_clock(Core *core, const Uop *uop) {
    return go_on_from(core, uop, core->threshold - core->slack);
}

const Uop *core_resume(Core *core) {
    const Uop *uop = tile_task(core->tile, core->slot)->next;
    find_memory(core);
    return go_on_from(core, uop, (int64_t)tile_clocks(core->tile)[core->slot] - acts_at(core, uop));
}

const Uop *core_jump(Core *core, const Uop *uop, uint32_t address) {
    const Program *program = core->tile->program;
    uint32_t target;
    if (G_UNLIKELY(!object_index(program->object, address, &target))) {
        Act act = park(core, uop, core_time(core, uop->cycles));
        act_fault(&act, "jump to 0x%04x, which is not an instruction", address);
        return NULL;
    }
    const Decoded *to = &program->code[target];
    core->slack -= (int64_t)program->code[uop->instruction].ends - to->starts +
                   taken_cycles(&program->object->code[uop->instruction]);
    return core_go_on(core, uop->stepped ? to->stepped : to->fast);
}

const Uop *core_hand_off(Core *core, const Uop *uop) {
    Time now = core_time(core, uop->cycles);
    Act act = park(core, uop, now);
    Result result = carry_out(&act, uop);
    if (result == RESULT_MOVED_ON) return core_resume(core);
    if (result == RESULT_WAITS || result == RESULT_BLOCKS) {
        core->mid_turn = result == RESULT_WAITS;
        return NULL;
    }
    core->slack -= (int64_t)(act.now - now);
    find_memory(core);
    if (result == RESULT_DONE)
        return task_limit(core->shard, core->tile) < core->shard->cap
                   ? core_look_at_clock(core, uop + 1)
                   : core_go_on(core, uop + 1);
    if (result == RESULT_EXITS_LOOP) return core_leave_loop(core, uop);
    park(core, uop + 1, core_time(core, acts_at(core, uop + 1)));
    return NULL;
}
