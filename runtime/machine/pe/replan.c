#include "runtime/machine/pe/replan.h"

enum { KEPT_PLANS = 256 };

static const Descriptor *descriptor_in(const Program *program, const Dsr *dsr) {
    return &program->object->descriptors[dsr->descriptor - 1];
}

// Returns false if the operand can no longer follow its plan.
static inline bool move(Mover *mover, Plan *plan, const Dsr *dsr, uint16_t wave) {
    if (!dsr_same_but_for_place(dsr, &mover->dsr)) return false;
    Walk *walk = &plan->walks[mover->position];
    if (walk->kind != WALK_MEMORY) return true;
    int64_t first = (uint16_t)(dsr->base + (mover->waves ? wave : 0));
    if (walk->rank > 1) {
        if (dsr->position != walk->start) return false;
    } else {
        mover->whole.start = dsr->position;
        Stretch stretch = walk_stretch(&mover->whole, 0);
        if (stretch.count < plan->count) return false;
        first += stretch.address;
    }
    if (!range_holds(mover->bases, first)) return false;
    walk->base = (int32_t)first;
    mover->access->address = (int)first + mover->skipped;
    return true;
}

static inline bool mend(KeptPlan *kept, const Tile *tile, uint16_t wave) {
    for (Mover *mover = kept->movers; mover < kept->movers + kept->mover_count; mover++) {
        const Dsr *dsr = mover->place == NO_PLACE ? &mover->dsr : &tile_dsrs(tile)[mover->place];
        if (!move(mover, &kept->plan, dsr, wave)) return false;
    }
    if (kept->rates[false] != kept->rates[true])
        kept->plan.rate = kept->rates[sources_clash(kept->accesses)];
    if (kept->sweeps) sweep_place(&kept->sweep, &kept->plan);
    return true;
}

// The elements after which a descriptor that keeps its place is back at its start.
static uint64_t period_of(const Descriptor *descriptor, const Dsr *dsr) {
    int outermost = MAX(descriptor->rank, 1) - 1;
    if (dsr->strides[outermost] || descriptor->exits_loop) return UINT64_MAX;
    uint64_t period = 1;
    for (int loop = 0; loop < outermost; loop++) period *= MAX(dsr->extents[loop], 1);
    return period;
}

// `whole` is the operand's walk as it was before the plan was completed.
static void add_mover(KeptPlan *kept, const Program *program, int position, int number, Walk whole,
                      const Dsr *dsr) {
    const Descriptor *descriptor = descriptor_in(program, dsr);
    if (!descriptor->wave && program->dsr_places[number] == NO_PLACE) return;
    Mover *mover = &kept->movers[kept->mover_count++];
    *mover = (Mover){.position = position,
                     .place = program->dsr_places[number],
                     .waves = descriptor->wave,
                     .saves = kept->plan.saving >> position & 1,
                     .exits_loop = descriptor->exits_loop,
                     .period = period_of(descriptor, dsr),
                     .dsr = *dsr,
                     .whole = whole,
                     .access = &kept->accesses[position]};
    const Walk *walk = &kept->plan.walks[position];
    if (walk->kind != WALK_MEMORY) return;
    Range range = walk_range(walk, kept->plan.count);
    mover->bases =
        (Range){walk->base - range.low, walk->base + program->memory_words - range.high + 1};
    mover->whole.base = 0;
    mover->skipped = mover->access->address - walk->base;
}

static const char *replan(KeptPlan *kept, const Tile *tile, const Instruction *instruction,
                          uint16_t wave) {
    const Program *program = tile->program;
    const Operand *operands = instruction->operands;
    Plan *plan = &kept->plan;
    Dsr dsrs[OPERAND_COUNT];
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (operands[position].kind == OPERAND_VECTOR)
            dsrs[position] = *tile_dsr(tile, operands[position].number);
    kept->instruction = NULL;
    const char *flaw = plan_start(plan, program, instruction, dsrs, wave);
    if (flaw) return flaw;
    Plan started = *plan;
    plan_complete(plan, program);

    plan_accesses(plan, kept->accesses);
    for (int clash = false; clash <= true; clash++)
        kept->rates[clash] = plan_rate(plan, kept->accesses, clash);
    kept->mover_count = 0;
    for (int position = 0; position < OPERAND_COUNT; position++)
        if (operands[position].kind == OPERAND_VECTOR)
            add_mover(kept, program, position, operands[position].number, started.walks[position],
                      &dsrs[position]);
    kept->sweeps = sweep_make(&kept->sweep, plan, program);
    if (plan->in_data) kept->instruction = instruction;
    return NULL;
}

const KeptPlan *plan_at_issue(const Act *act) {
    Shard *shard = act->shard;
    const Tile *tile = act->tile;
    const Program *program = tile->program;
    const Instruction *instruction = &program->code[act->instruction].vector;
    uint16_t wave =
        words_get(tile_task(tile, act->slot)->file + FILE_GENERAL + 2 * WAVE_REGISTER, 1);
    if (G_UNLIKELY(!shard->kept_plans))
        shard->kept_plans = pool_alloc(&shard->pool, KEPT_PLANS * sizeof(KeptPlan), CACHE_LINE);
    KeptPlan *kept = &shard->kept_plans[(act->instruction + 61U * program->kernel) % KEPT_PLANS];
    if (G_LIKELY(kept->instruction == instruction && mend(kept, tile, wave))) return kept;
    const char *flaw = replan(kept, tile, instruction, wave);
    if (flaw) act_fault(act, "%s", flaw);
    return flaw ? NULL : kept;
}
