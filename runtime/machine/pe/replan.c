#include "runtime/machine/pe/replan.h"

enum { KEPT_PLANS = 256 };

struct KeptPlan {
    const Instruction *instruction; // NULL unless the plan is direct
    Plan plan;
    uint8_t changing, waving;         // sets of operand positions
    int8_t first_source, last_source; // in memory
    Dsr dsrs[OPERAND_COUNT];
    Walk walks[OPERAND_COUNT]; // whole, as they were before the plan was completed
};

static inline bool same_but_for_place(const Dsr *a, const Dsr *b) {
    return a->descriptor == b->descriptor && a->length == b->length &&
           memcmp(a->extents, b->extents, sizeof a->extents) == 0 &&
           memcmp(a->strides, b->strides, sizeof a->strides) == 0;
}

// How the first and last sources in memory lie among the banks, which is all that their addresses
// add to the rate; but with three, the one between counts too.
static inline int bank_relation(const KeptPlan *kept) {
    const Walk *walks = kept->plan.walks;
    int apart = walks[kept->last_source].base - walks[kept->first_source].base;
    return !apart + !(apart % MEMORY_BANKS);
}

static inline bool mend(KeptPlan *kept, const Tile *tile, uint16_t wave) {
    Plan *plan = &kept->plan;
    int relation = bank_relation(kept);
    FOR_EACH_BIT(position, kept->changing) {
        const Dsr *dsr = tile_dsr(tile, kept->instruction->operands[position].number);
        if (!same_but_for_place(dsr, &kept->dsrs[position])) return false;
        Walk *walk = &plan->walks[position], *whole = &kept->walks[position];
        if (walk->kind != WALK_MEMORY) continue;
        whole->base = (uint16_t)(dsr->base + (kept->waving >> position & 1 ? wave : 0));
        whole->start = dsr->position;
        Stretch first = walk_stretch(whole, 0);
        int64_t last =
            first.address + (int64_t)(MIN(plan->count, UINT32_MAX) - 1) * walk->strides[0];
        if (first.count < plan->count || MIN(first.address, last) < 0 ||
            MAX(first.address, last) + walk->words > tile->program->memory_words)
            return false;
        walk->base = (int32_t)first.address;
    }
    if (relation != bank_relation(kept) || kept->last_source - kept->first_source > 1)
        plan_set_rate(plan);
    return true;
}

static void keep(KeptPlan *kept, const Program *program, const Instruction *instruction) {
    kept->instruction = instruction;
    kept->changing = kept->waving = kept->first_source = kept->last_source = 0;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        Operand operand = instruction->operands[position];
        if (operand.kind != OPERAND_VECTOR) continue;
        bool waves = program->object->descriptors[kept->dsrs[position].descriptor - 1].wave;
        kept->waving |= waves << position;
        kept->changing |= (waves || program->dsr_places[operand.number] != NO_PLACE) << position;
        if (kept->plan.walks[position].kind != WALK_MEMORY) continue;
        kept->last_source = (int8_t)position;
        if (!kept->first_source) kept->first_source = (int8_t)position;
    }
}

const Plan *plan_at_issue(const Act *act, const char **flaw) {
    Shard *shard = act->shard;
    const Tile *tile = act->tile;
    const Program *program = tile->program;
    const Instruction *instruction = &program->code[act->instruction].vector;
    uint16_t wave =
        words_get(tile_task(tile, act->slot)->file + FILE_GENERAL + 2 * WAVE_REGISTER, 1);
    if (!shard->kept_plans)
        shard->kept_plans = pool_alloc(&shard->pool, KEPT_PLANS * sizeof(KeptPlan), CACHE_LINE);
    KeptPlan *kept = &shard->kept_plans[(act->instruction + 61U * program->kernel) % KEPT_PLANS];
    if (kept->instruction == instruction && mend(kept, tile, wave)) return &kept->plan;

    for (int position = 0; position < OPERAND_COUNT; position++) {
        Operand operand = instruction->operands[position];
        if (operand.kind == OPERAND_VECTOR) kept->dsrs[position] = *tile_dsr(tile, operand.number);
    }
    kept->instruction = NULL;
    *flaw = plan_start(&kept->plan, program, instruction, kept->dsrs, wave);
    if (*flaw) return NULL;
    memcpy(kept->walks, kept->plan.walks, sizeof kept->walks);
    plan_complete(&kept->plan, program);
    if (kept->plan.direct) keep(kept, program, instruction);
    return &kept->plan;
}
