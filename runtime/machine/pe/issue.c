// The issue of a vector instruction that has no short cut.
#include "runtime/machine/pe/replan.h"
#include "runtime/machine/pe/transfer.h"

static Result run_in_memory(Act *act, const Plan *plan) {
    char *file = tile_task(act->tile, act->slot)->file;
    uint32_t scalars[OPERAND_COUNT];
    scalars_latch(plan, file, scalars);
    if (!elements_run(act, &(Elements){plan, scalars, 0, plan->count, NULL, NULL}))
        return RESULT_BLOCKS;
    scalars_write_back(plan, file, scalars);
    act->now += vector_cycles(plan->rate, plan->count);
    return RESULT_DONE;
}

static Result start_transfer(const Act *act, const Plan *plan, bool planned_now) {
    Tile *tile = act->tile;
    int slot = plan->slot == NO_SLOT ? act->slot : plan->slot;
    if (planned_now) plan = memcpy(tile_plan(tile, slot), plan, sizeof *plan);
    transfer_begin(tile, slot, act->slot, plan, act->instruction, act->now);
    scalars_latch(plan, tile_task(tile, act->slot)->file, tile_transfer(tile, slot)->scalars);
    if (tile->program->observed) tile_issue_times(tile)[slot] = act->now;
    if (!tile->program->ordered) transfer_resume(act->shard, tile, slot);
    if (slot != act->slot) return RESULT_DONE;
    return (tile->transferring >> slot & 1) ? RESULT_BLOCKS : RESULT_MOVED_ON;
}

Result vector_issue(Act *act, const Uop *uop) {
    Tile *tile = act->tile;
    const KeptPlan *kept = uop->plan ? NULL : plan_at_issue(act, uop);
    if (!uop->plan && !kept) return RESULT_BLOCKS;
    const Plan *plan = kept ? &kept->plan : uop->plan;

    bool transfers = plan_transfers(plan);
    if ((plan->ordered && act_too_early(act)) || (transfers && act_out_of_turn(act)))
        return RESULT_WAITS;
    if (plan->slot != NO_SLOT) {
        // A microthread runs one instruction at a time.
        if (tile->live >> plan->slot & 1) return task_await(tile, act->slot, 1U << plan->slot);
        act->now = MAX(act->now, tile_clocks(tile)[plan->slot]);
    }
    if (kept && plan->saving && !advance_descriptors(kept, tile)) return RESULT_EXITS_LOOP;
    if (transfers) return start_transfer(act, plan, kept);
    if (!kept || !kept->uop || !kept->sweep.runs) return run_in_memory(act, plan);
    sweep_run(&kept->sweep, tile->memory, tile_task(tile, act->slot)->file, NULL);
    act->now += kept->sweep.cycles;
    return RESULT_DONE;
}
