#include "runtime/machine/pe/actions.h"

#include "runtime/machine/pe/control.h"
#include "runtime/machine/pe/core.h"
#include "runtime/machine/pe/replan.h"
#include "runtime/machine/pe/whole.h"

static uint16_t sum_of(const Core *core, const Uop *uop) {
    return words_get(core->file + uop->a, 1) + uop->immediate;
}

// An instruction that the observer does not heed is only counted.
static const Uop *step(Core *core, const Uop *uop) {
    const Tile *tile = core->tile;
    Decoded *decoded = &tile->program->code[uop->instruction];
    if (!decoded->unheeded || tile->heeded ||
        core_time(core, uop->cycles) >= task_limit(core->shard, tile))
        return core_hand_off(core, uop);
    const Instruction *instruction = &tile->program->object->code[uop->instruction];
    uint32_t cycles = decoded->ends - decoded->starts;
    if (taken_cycles(instruction) &&
        !words_get(core->file + FILE_PREDICATES + 2 * (instruction->guard - 1), 1) ==
            instruction->negated)
        cycles += taken_cycles(instruction);
    decoded->unheeded_runs++;
    decoded->unheeded_cycles += cycles;
    *tile_unheeded_cycles(tile) += cycles;
    tile_task(tile, core->slot)->observed = false;
    return uop + 1;
}

static const Uop *jump_to(Core *core, const Uop *uop) {
    return core_jump(core, uop, sum_of(core, uop));
}

static const Uop *sweep(Core *core, const Uop *uop) {
    sweep_run(uop->sweep, core->memory, core->file, NULL);
    return core_after(core, uop, uop->sweep->cycles);
}

static const Uop *rebase(Core *core, const Uop *uop) {
    Dsr *dsr = &core->dsrs[uop->d];
    dsr->base = sum_of(core, uop);
    dsr->position = 0;
    return uop + 1;
}

static const Uop *resize(Core *core, const Uop *uop) {
    core->dsrs[uop->d].length = sum_of(core, uop);
    return uop + 1;
}

static const Uop *reload(Core *core, const Uop *uop) {
    core->dsrs[uop->d] = *uop->dsr;
    return uop + 1;
}

static const Uop *join(Core *core, const Uop *uop) {
    const Tile *tile = core->tile;
    if (tile->program->ordered || tile->live & uop->immediate) return core_hand_off(core, uop);
    Time now = core_time(core, uop->cycles);
    return core_after(core, uop, (int64_t)(join_cycle(tile, uop->immediate, now) - now));
}

Action *const actions[UOP_KINDS] = {
    [UOP_STEP] = step,
    [UOP_JUMP_TO] = jump_to,
    [UOP_SWEEP] = sweep,
    [UOP_VECTOR] = core_hand_off,
    [UOP_MOVING_SWEEP] = issue_moving_sweep,
    [UOP_SWEPT_TRANSFER] = issue_swept_transfer,
    [UOP_SEND16] = send16,
    [UOP_SEND32] = send32,
    [UOP_RECEIVE16] = receive16,
    [UOP_RECEIVE32] = receive32,
    [UOP_SEND_RUN16] = send_run16,
    [UOP_SEND_RUN32] = send_run32,
    [UOP_RECEIVE_RUN16] = receive_run16,
    [UOP_RECEIVE_RUN32] = receive_run32,
    [UOP_JOIN] = join,
    [UOP_REBASE] = rebase,
    [UOP_RESIZE] = resize,
    [UOP_RELOAD] = reload,
    [UOP_DESCRIPTOR] = core_hand_off,
    [UOP_CONTROL] = core_hand_off,
};
