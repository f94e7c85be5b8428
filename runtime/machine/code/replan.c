#include "runtime/machine/code/replan.h"

static inline const Dsr *mover_dsr(const Mover *mover, const Dsr *dsrs) {
    return mover->place == NO_PLACE ? &mover->dsr : &dsrs[mover->place];
}

// Lengths of 0 and 1, and the endless one, have rules of their own.
static inline bool lengths_are_alike(uint16_t a, uint16_t b) {
    return a == b || (a > 1 && b > 1 && a != ENDLESS_LENGTH && b != ENDLESS_LENGTH);
}

// Makes the kept plan just what planning afresh would give, or returns false. `flat` is the plan's,
// as a constant, so that the commonest case is compiled without the rest.
INLINE bool patch_as(bool flat, KeptPlan *kept, const Issue *issue) {
    Plan *plan = &kept->plan;
    const Dsr *dsrs = issue->dsrs;
    const Mover *end = kept->movers + kept->mover_count;
    for (const Mover *mover = kept->movers; mover < end; mover++) {
        const Dsr *dsr = mover_dsr(mover, dsrs);
        if (!dsr_same_loops(dsr, &mover->dsr) || !lengths_are_alike(dsr->length, mover->dsr.length))
            return false;
        if (mover->counts) plan->count = dsr->length;
        Walk *walk = &plan->walks[mover->position];
        if (walk->kind != WALK_MEMORY) continue;
        int64_t first = (uint16_t)(dsr->base + (!flat && mover->waves ? issue->wave : 0));
        if (flat)
            first += (int64_t)dsr->position * walk->strides[0];
        else if (walk_settle(&mover->whole, dsr->position, plan->count, &first) != walk->rank)
            return false;
        walk->base = kept->accesses[mover->position].address = clamp_address(first);
    }
    if (kept->rates[false] != kept->rates[true])
        plan->rate = kept->rates[sources_clash(kept->accesses)];
    return sweep_place(&kept->sweep, flat ? 1 : kept->sweep.shape.rank, plan, issue->memory_words);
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

static const char *replan(KeptPlan *kept, const Issue *issue, const Uop *uop) {
    const Program *program = issue->program;
    const Instruction *instruction = &program->code[uop->instruction].vector;
    const Operand *operands = instruction->operands;
    Plan *plan = &kept->plan;
    Dsr dsrs[OPERAND_COUNT];
    for (int position = 0; position < OPERAND_COUNT; position++) {
        if (operands[position].kind != OPERAND_VECTOR) continue;
        int number = operands[position].number, place = program->dsr_places[number];
        dsrs[position] = place == NO_PLACE ? program->preloaded[number] : issue->dsrs[place];
    }
    kept->made = kept->patches = false;
    const char *flaw = plan_start(plan, program, instruction, dsrs, issue->wave);
    if (flaw) return flaw;

    // The one that gives the count comes first, as the rest depend on it.
    kept->mover_count = 0;

    for (int i = 0; i < OPERAND_COUNT; i++) {
        int position = (plan->counter + i) % OPERAND_COUNT;
        if (operands[position].kind == OPERAND_VECTOR)
            add_mover(kept, program, position, operands[position].number, &dsrs[position]);
    }
    plan_complete(plan);
    plan_accesses(plan, kept->accesses);
    plan_rates(plan, kept->rates);
    kept->made = true;
    if (!sweep_make(&kept->sweep, plan, program, issue->memory_words)) return NULL;
    kept->patches = true;
    plan->end = 0; // patching keeps it within the memory that there is
    return NULL;
}

static bool is_unchanged(const KeptPlan *kept, const Issue *issue) {
    for (const Mover *mover = kept->movers; mover < kept->movers + kept->mover_count; mover++)
        if (mover->waves || memcmp(mover_dsr(mover, issue->dsrs), &mover->dsr, sizeof(Dsr)) != 0)
            return false;
    return kept->made;
}

const char *plan_at_issue(KeptPlan *kept, const Issue *issue, const Uop *uop) {
    bool serves = !kept->patches    ? is_unchanged(kept, issue)
                  : kept->plan.flat ? patch_as(true, kept, issue)
                                    : patch_as(false, kept, issue);
    return G_LIKELY(serves) ? NULL : replan(kept, issue, uop);
}

Dsr *exhausted_descriptor(const KeptPlan *kept, Dsr *dsrs) {
    for (const Mover *mover = kept->movers; mover < kept->movers + kept->mover_count; mover++)
        if (mover->exits_loop && mover->saves &&
            dsrs[mover->place].position >= dsrs[mover->place].length)
            return &dsrs[mover->place];
    return NULL;
}

void advance_descriptors(const KeptPlan *kept, Dsr *dsrs) {
    for (const Mover *mover = kept->movers; mover < kept->movers + kept->mover_count; mover++) {
        if (!mover->saves) continue;
        Dsr *dsr = &dsrs[mover->place];
        dsr->position += kept->plan.count;
        if (dsr->position >= mover->period) dsr->position %= mover->period;
    }
}
