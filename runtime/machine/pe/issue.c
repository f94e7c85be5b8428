// The issue of a vector instruction that has no short cut.
#include "runtime/machine/pe/copy.h"
#include "runtime/machine/pe/replan.h"

static const Descriptor *descriptor_in(const Tile *tile, const Dsr *dsr) {
    return &tile->program->object->descriptors[dsr->descriptor - 1];
}

static Dsr *changing_dsr(const Tile *tile, Operand operand) {
    return &tile_dsrs(tile)[tile->program->dsr_places[operand.number]];
}

// Returns false, and moves none, if one has run out and leaves a stepped loop.
static bool advance_descriptors(const Tile *tile, const Instruction *instruction,
                                const Plan *plan) {
    FOR_EACH_BIT(position, plan->saving) {
        Dsr *dsr = changing_dsr(tile, instruction->operands[position]);
        if (dsr->position < dsr->length || !descriptor_in(tile, dsr)->exits_loop) continue;
        dsr->position = 0;
        return false;
    }
    FOR_EACH_BIT(position, plan->saving) {
        Dsr *dsr = changing_dsr(tile, instruction->operands[position]);
        const Descriptor *descriptor = descriptor_in(tile, dsr);
        int outermost = MAX(descriptor->rank, 1) - 1;
        dsr->position += plan->count;
        if (dsr->strides[outermost] || descriptor->exits_loop) continue;
        uint64_t period = 1;
        for (int loop = 0; loop < outermost; loop++) period *= MAX(dsr->extents[loop], 1);
        if (dsr->position >= period) dsr->position %= period;
    }
    return true;
}

static Result run_in_memory(Act *act, const Plan *plan) {
    char *file = tile_task(act->tile, act->slot)->file;
    Sweep sweep;
    if (plan->count >= LONG_ROW && sweep_make(&sweep, plan, act->tile->program)) {
        sweep_run(&sweep, act->tile->memory, file);
    } else {
        uint32_t scalars[OPERAND_COUNT];
        scalars_latch(plan, file, scalars);
        if (!elements_run(act, &(Elements){plan, scalars, 0, plan->count, NULL, NULL}))
            return RESULT_BLOCKS;
        scalars_write_back(plan, file, scalars);
    }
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
    const Instruction *instruction = &tile->program->code[act->instruction].vector;
    const char *flaw = NULL;
    const Plan *plan = uop->plan ? uop->plan : plan_at_issue(act, &flaw);
    if (!plan) return act_fault(act, "%s", flaw);

    bool transfers = plan_transfers(plan);
    if ((plan->ordered || (transfers && tile->program->ordered)) && act_too_early(act))
        return RESULT_WAITS;
    if (plan->slot != NO_SLOT) {
        // A microthread runs one instruction at a time.
        if (tile->live >> plan->slot & 1) return task_await(tile, act->slot, 1U << plan->slot);
        act->now = MAX(act->now, tile_clocks(tile)[plan->slot]);
    }
    if (plan->saving && !advance_descriptors(tile, instruction, plan)) return RESULT_EXITS_LOOP;
    return transfers ? start_transfer(act, plan, !uop->plan) : run_in_memory(act, plan);
}
