// The interpreter: threaded code, one handler for each micro-operation and each fused run.
#include "runtime/machine/pe/control.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/pe/micro.h"
#include "runtime/machine/pe/vector.h"

// How long a task of an ordered PE runs between looks at the clock. The horizon would not do, as
// it depends on the host, and what microthreads take from a task depends on where it stops.
enum { ORDERED_QUANTUM = 1 << 16 };

static Result step(const Act *act) {
    Shard *shard = act->shard;
    if (act->now >= shard->cap) {
        tile_wait(shard, act->tile, thread_actor(act->slot), act->now);
        return RESULT_WAITS;
    }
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

static Result hand_off(Act *act, const Uop *uop) {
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

INLINE int64_t acts_at(const Core *core, const Uop *uop) {
    return core->tile->program->code[uop->instruction].acts;
}

INLINE void park(const Core *core, const Uop *uop, Time now) {
    tile_task(core->tile, core->slot)->next = uop;
    tile_clocks(core->tile)[core->slot] = now;
}

INLINE void set_time(Core *core, const Uop *uop, Time now) {
    core->slack = core->threshold - ((int64_t)now - acts_at(core, uop));
}

// Chooses the code to go on in, and how long for. NULL if the task has to wait.
INLINE const Uop *look_at_clock(Core *core, const Uop *uop, int64_t pause) {
    const Program *program = core->tile->program;
    int64_t base = core->threshold - core->slack;
    int64_t near_cap = (int64_t)core->shard->cap - program->longest_run;
    if (base >= pause) {
        Time now = base + acts_at(core, uop);
        park(core, uop, now);
        tile_wait(core->shard, core->tile, thread_actor(core->slot), now);
        return NULL;
    }
    bool stepped = base >= near_cap || program->observed;
    core->threshold = stepped ? pause : MIN(pause, near_cap);
    core->slack = core->threshold - base;
    if (G_LIKELY(stepped == uop->stepped)) return uop;
    return stepped ? program_stepped(program, uop->instruction, uop->phase)
                   : program->code[uop->instruction].fast + uop->phase;
}

// NULL after a fault.
INLINE const Uop *jump_to(Core *core, const Uop *uop, uint32_t address) {
    const Program *program = core->tile->program;
    int target = program_instruction_at(program, address);
    if (G_UNLIKELY(target == NO_PLACE)) {
        Act act = {core->shard, core->tile, core->slot, uop->instruction,
                   core_time(core, uop->cycles)};
        park(core, uop, act.now);
        act_fault(&act, "jump to 0x%04x, which is not an instruction", address);
        return NULL;
    }
    const Decoded *to = &program->code[target];
    core->slack -= (int64_t)program->code[uop->instruction].ends - to->starts;
    return uop->stepped ? to->stepped : to->fast;
}

// clang-format off
#define DISPATCH goto *uop->handler
#define CHECK_CLOCK if (G_UNLIKELY(core.slack <= 0)) goto look
#define TAKE_JUMP { core.slack -= uop->cycles; uop = uop->target; CHECK_CLOCK; DISPATCH; }
#define TRANSFER(move, ...) if (!move(&core, uop, __VA_ARGS__)) goto slow; uop++; CHECK_CLOCK; DISPATCH;

// DO carries out one micro-operation: by its JUMPS_ macro if it has one, else by its run_ function.
#define JUMPS_JUMP(chain) , TAKE_JUMP
#define JUMPS_JUMP_IF(chain) , if (predicate_holds(&core, uop, chain)) TAKE_JUMP
#define JUMPS_JUMP_UNLESS(chain) , if (!predicate_holds(&core, uop, chain)) TAKE_JUMP
#define SECOND(first, second, ...) second
#define EITHER(...) SECOND(__VA_ARGS__, )
#define DO(name, chain) EITHER(JUMPS_##name(chain), if (G_UNLIKELY(!run_##name(&core, uop, chain))) goto slow;) uop++;
#define ALONE(name) name: DO(name, 0) DISPATCH;
// clang-format on

// With no shard, it only gives its handlers.
// NOLINTNEXTLINE(readability-function-size): labels cannot be shared between functions
static bool interpret(Shard *shard, Tile *tile, int slot, Handlers *handlers) {
    static const void *const single[UOP_COUNT] = {
#define X(name) [UOP_##name] = &&name,
        FOR_EACH_UOP(X)
#undef X
#define COMPUTE(id, ...) [ID_##id##_R] = &&id##_R, [ID_##id##_I] = &&id##_I,
#include "lib/isa.def"
    };
    static const Fusion fusions[] = {
#define CHAIN(a, b, chain) {2, {ID_##a, ID_##b}, {0, chain}, &&a##_##b##_##chain},
#define BRANCH(a, b, chain, c)                                                                     \
    {3, {ID_##a, ID_##b, ID_##c}, {0, chain, 3}, &&a##_##b##_##chain##_##c},
#include "runtime/machine/pe/fusions.def"
    };
    if (!shard) {
        *handlers = (Handlers){single, fusions, G_N_ELEMENTS(fusions)};
        return false;
    }
    TaskState *task = tile_task(tile, slot);
    Core core = {.file = task->file, .shard = shard, .tile = tile, .slot = slot};
    Time started = tile_clocks(tile)[slot];
    int64_t pause = (int64_t)(tile->program->ordered ? started + ORDERED_QUANTUM : shard->horizon);
    const Uop *uop;
    task->started = true;

    // clang-format off
resume:
    uop = task->next;
    set_time(&core, uop, tile_clocks(tile)[slot]);
    core.memory = tile->memory;
    core.memory_words = tile->memory_words;
look:
    uop = look_at_clock(&core, uop, pause);
    if (!uop) return true;
    DISPATCH;

#define COMPUTE(id, ...) ALONE(id##_R) ALONE(id##_I)
#include "lib/isa.def"
#define CHAIN(a, b, chain) a##_##b##_##chain: DO(a, 0) DO(b, chain) DISPATCH;
#define BRANCH(a, b, chain, c) a##_##b##_##chain##_##c: DO(a, 0) DO(b, chain) DO(c, 3) DISPATCH;
#include "runtime/machine/pe/fusions.def"

ALONE(LOAD16) ALONE(LOAD32) ALONE(STORE16) ALONE(STORE32) ALONE(REBASE)
ALONE(JUMP) ALONE(JUMP_IF) ALONE(JUMP_UNLESS)
NOP:           uop++; DISPATCH;
SEND16:        TRANSFER(move_wavelet, 1, true)
SEND32:        TRANSFER(move_wavelet, 2, true)
RECEIVE16:     TRANSFER(move_wavelet, 1, false)
RECEIVE32:     TRANSFER(move_wavelet, 2, false)
SEND_RUN16:    TRANSFER(move_run, issue_send16)
SEND_RUN32:    TRANSFER(move_run, issue_send32)
RECEIVE_RUN16: TRANSFER(move_run, issue_receive16)
RECEIVE_RUN32: TRANSFER(move_run, issue_receive32)
    // clang-format on

JUMP_TO:
    uop = jump_to(&core, uop, words_get(core.file + uop->a, 1));
jumped:
    if (!uop) return false;
    CHECK_CLOCK;
    DISPATCH;

SWEEP:
    sweep_run(uop->sweep, core.memory, core.file);
    core.slack -= uop++->sweep->cycles;
    CHECK_CLOCK;
    DISPATCH;

JOIN:
    if (tile->program->ordered || tile->live & uop->immediate) goto slow;
    {
        Time now = core_time(&core, uop->cycles);
        core.slack -= (int64_t)(join_cycle(tile, uop++->immediate, now) - now);
    }
    CHECK_CLOCK;
    DISPATCH;

STEP:
VECTOR:
DESCRIPTOR:
CONTROL:
slow : {
    Time now = core_time(&core, uop->cycles);
    Act act = {shard, tile, slot, uop->instruction, now};
    park(&core, uop, now);
    Result result = hand_off(&act, uop);
    if (result == RESULT_WAITS || result == RESULT_BLOCKS) return result == RESULT_WAITS;
    if (result == RESULT_MOVED_ON) goto resume;
    core.slack -= (int64_t)(act.now - now);
    core.memory = tile->memory;
    core.memory_words = tile->memory_words;
    uop = result == RESULT_EXITS_LOOP ? jump_to(&core, uop, words_get(core.file + FILE_JTR, 1))
                                      : uop + 1;
    if (result != RESULT_YIELDS) goto jumped;
    park(&core, uop, core_time(&core, acts_at(&core, uop)));
    return false;
}
}

static bool execute(Shard *shard, Tile *tile, int slot) {
    return interpret(shard, tile, slot, NULL);
}

static Handlers list_handlers(void) {
    Handlers handlers;
    interpret(NULL, NULL, 0, &handlers);
    return handlers;
}

const Engine ENGINE_NAME(engine) = {execute, list_handlers, ENGINE_NAME(kernels)};
