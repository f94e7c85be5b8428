#include "runtime/machine/pe/replan.h"

#include "runtime/machine/pe/whole.h"

static inline const Dsr *mover_dsr(const Mover *mover, const Dsr *dsrs) {
    return mover->place == NO_PLACE ? &mover->dsr : &dsrs[mover->place];
}

// Lengths of 0 and 1, and the endless one, have rules of their own.
static inline bool lengths_are_alike(uint16_t a, uint16_t b) {
    return a == b || (a > 1 && b > 1 && a != ENDLESS_LENGTH && b != ENDLESS_LENGTH);
}

// Makes the kept plan just what planning afresh would give, or returns false. `flat` is the plan's,
// as a constant, so that the commonest case is compiled without the rest.
INLINE bool mend_as(bool flat, KeptPlan *kept, const Tile *tile, const char *file) {
    Plan *plan = &kept->plan;
    const Dsr *dsrs = tile_dsrs(tile);
    const Mover *end = kept->movers + kept->mover_count;
    for (const Mover *mover = kept->movers; mover < end; mover++) {
        const Dsr *dsr = mover_dsr(mover, dsrs);
        if (!dsr_same_loops(dsr, &mover->dsr) || !lengths_are_alike(dsr->length, mover->dsr.length))
            return false;
        if (mover->counts) plan->count = dsr->length;
        Walk *walk = &plan->walks[mover->position];
        if (walk->kind != WALK_MEMORY) continue;
        int64_t first = (uint16_t)(dsr->base + (!flat && mover->waves ? file_wave(file) : 0));
        if (flat)
            first += (int64_t)dsr->position * walk->strides[0];
        else if (walk_settle(&mover->whole, dsr->position, plan->count, &first) != walk->rank)
            return false;
        walk->base = kept->accesses[mover->position].address = clamp_address(first);
    }
    if (G_UNLIKELY(plan->output >= FABRIC_QUEUES) && plan_feeds_itself(plan, tile->program))
        return false;
    if (kept->rates[false] != kept->rates[true])
        plan->rate = kept->rates[sources_clash(kept->accesses)];
    return sweep_place(&kept->sweep, flat ? 1 : kept->sweep.shape.rank, plan,
                       tile->program->memory_words);
}

INLINE bool mend(KeptPlan *kept, const Tile *tile, const char *file) {
    return kept->plan.flat ? mend_as(true, kept, tile, file) : mend_as(false, kept, tile, file);
}

// The elements after which a descriptor that keeps its place is back at its start.
static uint64_t period_of(const Descriptor *descriptor, const Dsr *dsr) {
    int outermost = MAX(descriptor->rank, 1) - 1;
    if (dsr->strides[outermost] || descriptor->exits_loop) return UINT64_MAX;
    uint64_t period = 1;
    for (int loop = 0; loop < outermost; loop++) period *= MAX(dsr->extents[loop], 1);
    return period;
}

static void add_mover(KeptPlan *kept, const Program *program, int position, int number,
                      const Dsr *dsr) {
    const Descriptor *descriptor = &program->object->descriptors[dsr->descriptor - 1];
    const Plan *plan = &kept->plan;

    bool recounted = kept->mover_count && kept->movers->counts && plan->walks[position].rank > 1;
    if (!descriptor->wave && program->dsr_places[number] == NO_PLACE && !recounted) return;
    kept->movers[kept->mover_count++] =
        (Mover){.position = position,
                .place = program->dsr_places[number],
                .waves = descriptor->wave,
                .saves = plan->saving >> position & 1,
                .exits_loop = descriptor->exits_loop,
                .counts = position == plan->counter && plan->count == dsr->length,
                .dsr = *dsr,
                .period = period_of(descriptor, dsr),
                .whole = plan->walks[position]};
}

static const char *replan(KeptPlan *kept, const Tile *tile, const char *file, const Uop *uop) {
    const Program *program = tile->program;
    const Instruction *instruction = &program->code[uop->instruction].vector;
    const Operand *operands = instruction->operands;
    Plan *plan = &kept->plan;
    Dsr dsrs[OPERAND_COUNT];
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (operands[position].kind == OPERAND_VECTOR)
            dsrs[position] = *tile_dsr(tile, operands[position].number);
    kept->uop = NULL;
    const char *flaw = plan_start(plan, program, instruction, dsrs, file_wave(file));
    if (flaw) return flaw;

    // The one that gives the count comes first, as the rest depend on it.
    kept->mover_count = 0;

    for (int i = 0; i < OPERAND_COUNT; i++) {
        int position = (plan->counter + i) % OPERAND_COUNT;
        if (operands[position].kind == OPERAND_VECTOR)
            add_mover(kept, program, position, operands[position].number, &dsrs[position]);
    }
    plan_complete(plan, program);
    plan_accesses(plan, kept->accesses);
    plan_rates(plan, kept->rates);
    if (sweep_make(&kept->sweep, plan, program) && !plan_feeds_itself(plan, program))
        kept->uop = uop;
    return NULL;
}

const KeptPlan *plan_at_issue(const Act *act, const Uop *uop) {
    const char *file = tile_task(act->tile, act->slot)->file;
    KeptPlan *kept = &act->shard->kept_plans[uop->immediate];
    if (G_LIKELY(kept->uop == uop && mend(kept, act->tile, file))) return kept;
    const char *flaw = replan(kept, act->tile, file, uop);
    if (flaw) act_fault(act, "%s", flaw);
    return flaw ? NULL : kept;
}

bool advance_descriptors(const KeptPlan *kept, Tile *tile) {
    const Mover *end = kept->movers + kept->mover_count;
    Dsr *dsrs = tile_dsrs(tile);
    for (const Mover *mover = kept->movers; mover < end; mover++) {
        if (!mover->exits_loop || !mover->saves) continue;
        Dsr *dsr = &dsrs[mover->place];
        if (dsr->position < dsr->length) continue;
        dsr->position = 0;
        return false;
    }
    for (const Mover *mover = kept->movers; mover < end; mover++) {
        if (!mover->saves) continue;
        Dsr *dsr = &dsrs[mover->place];
        dsr->position += kept->plan.count;
        if (dsr->position >= mover->period) dsr->position %= mover->period;
    }
    return true;
}

const Uop *issue_moving_sweep(Core *core, const Uop *uop) {
    KeptPlan *kept = &core->shard->kept_plans[uop->immediate];
    bool transfers = kept->sweep.transfers;
    if (kept->uop != uop || !(kept->sweep.runs || transfers) ||
        !mend(kept, core->tile, core->file) || (transfers && !whole_fits(core, uop, &kept->plan)))
        return core_hand_off(core, uop);
    if (kept->plan.saving && !advance_descriptors(kept, core->tile))
        return core_leave_loop(core, uop);
    if (transfers) return whole_sweep(core, uop, &kept->plan, &kept->sweep);
    sweep_run(&kept->sweep, core->memory, core->file, NULL);
    return core_after(core, uop, kept->sweep.cycles);
}
