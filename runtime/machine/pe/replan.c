#include "runtime/machine/pe/replan.h"

enum { KEPT_PLANS = 256 };

struct KeptPlan {
    const Instruction *instruction; // NULL unless the plan is direct
    Plan plan;
    Dsr dsrs[OPERAND_COUNT];
    Walk walks[OPERAND_COUNT]; // whole, as they were before the plan was completed
};

static inline bool same_but_for_place(const Dsr *a, const Dsr *b) {
    return a->descriptor == b->descriptor && a->length == b->length &&
           memcmp(a->extents, b->extents, sizeof a->extents) == 0 &&
           memcmp(a->strides, b->strides, sizeof a->strides) == 0;
}

static inline bool mend(KeptPlan *kept, const Tile *tile, uint16_t wave) {
    const Program *program = tile->program;
    Plan *plan = &kept->plan;
    int sources = 0, moved = 0;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        Operand operand = kept->instruction->operands[position];
        if (operand.kind != OPERAND_VECTOR) continue;
        const Dsr *dsr = tile_dsr(tile, operand.number);
        if (!same_but_for_place(dsr, &kept->dsrs[position])) return false;
        Walk *walk = &plan->walks[position], *whole = &kept->walks[position];
        if (walk->kind != WALK_MEMORY) continue;
        whole->base = dsr_base(dsr, &program->object->descriptors[dsr->descriptor - 1], wave);
        whole->start = dsr->position;
        Stretch first = walk_stretch(whole, 0);
        int64_t last =
            first.address + (int64_t)(MIN(plan->count, UINT32_MAX) - 1) * walk->strides[0];
        if (first.count < plan->count || MIN(first.address, last) < 0 ||
            MAX(first.address, last) + walk->words > program->memory_words)
            return false;
        sources += position > 0;
        moved |= position ? walk->base ^ (int32_t)first.address : 0;
        walk->base = (int32_t)first.address;
    }
    // Only the banks of two sources bear on the rate.
    if (sources > 1 && moved && plan->count > 1) plan_set_rate(plan);
    return true;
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
    if (kept->plan.direct) kept->instruction = instruction;
    return &kept->plan;
}
