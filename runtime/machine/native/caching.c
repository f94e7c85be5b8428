// Divides the code into regions, and gives the host's spare registers to the cells that each
// region needs most.
#include "runtime/machine/native/translation.h"

// A load of a cell that the region never writes has no store to wait for.
enum { WRITTEN_WEIGHT = 8 };

#define GENERAL_HOSTS (((1U << HOST_SLACK) - 1) & -(1U << R8))
#define FLOAT_HOSTS (UINT32_MAX << FIRST_SPARE_VECTOR)

typedef struct Usage {
    uint32_t reads[CELL_COUNT];
    int32_t as_float[CELL_COUNT]; // less as an integer
    Cells written;
} Usage;

static void vote(Usage *usage, Cell cell, OperandClass class) {
    if (cell != NO_CELL) usage->as_float[cell] += class == CLASS_F32 ? 1 : -1;
}

static void count_uses(Usage *usage, const Step *step, const Uop *uop) {
    FOR_EACH_BIT (cell, step_reads(step)) usage->reads[cell]++;
    usage->written |= cell_bit(step->result);
    uop += step->selects;
    if (uop->kind != UOP_KINDS || opcode_moves(uop_opcode(uop))) return;
    const OperandClass *classes = opcode_info[uop_opcode(uop)].classes;
    vote(usage, step->result, classes[0]);
    for (int i = 0; i < OPERAND_COUNT - 1; i++) vote(usage, step->sources[i], classes[i + 1]);
}

static uint32_t weight(const Usage *usage, uint64_t cell) {
    return usage->reads[cell] * (usage->written >> cell & 1 ? WRITTEN_WEIGHT : 1);
}

static Cells heaviest(const Usage *usage, Cells candidates, int count) {
    Cells chosen = 0;
    while (count-- && candidates != chosen) {
        uint64_t best = __builtin_ctzll(candidates ^ chosen);
        FOR_EACH_BIT (cell, candidates ^ chosen)
            if (weight(usage, cell) > weight(usage, best)) best = cell;
        chosen |= (Cells)1 << best;
    }
    return chosen;
}

// A cell keeps the register that it had in the region before, so that it need not be loaded again.
static void assign(Region *region, const Region *before, Cells chosen, uint32_t spare) {
    region->cached |= chosen;
    FOR_EACH_BIT (cell, chosen & before->cached) {
        if (!(spare >> before->hosts[cell] & 1)) continue;
        region->hosts[cell] = before->hosts[cell];
        spare ^= 1U << before->hosts[cell];
        chosen ^= (Cells)1 << cell;
    }
    FOR_EACH_BIT (cell, chosen) {
        region->hosts[cell] = __builtin_ctz(spare);
        spare &= spare - 1;
    }
}

static void add_region(Step *steps, const Uop *uops, uint32_t first, uint32_t end,
                       GPtrArray *regions) {
    Region *region = g_new0(Region, 1), none = {0};
    const Region *before = regions->len ? regions->pdata[regions->len - 1] : &none;
    g_ptr_array_add(regions, region);
    Usage usage = {0};
    Cells read = 0;
    for (uint32_t k = first; k < end; k += steps[k].length) {
        steps[k].region = region;
        count_uses(&usage, &steps[k], &uops[k]);
        read |= step_reads(&steps[k]);
    }
    for (int cell = FIRST_PAIR; cell < CELL_COUNT; cell++)
        region->floats |= (Cells)(usage.as_float[cell] > 0) << cell;
    assign(region, before, heaviest(&usage, read & region->floats, __builtin_popcount(FLOAT_HOSTS)),
           FLOAT_HOSTS);
    assign(region, before,
           heaviest(&usage, read & ~region->floats, __builtin_popcount(GENERAL_HOSTS)),
           GENERAL_HOSTS);
}

void steps_choose_caching(Step *steps, const Uop *uops, uint32_t count, GPtrArray *regions) {
    // The last innermost loop found, which a further jump to its head may yet lengthen.
    uint32_t head = 0, end = 0;
    for (uint32_t k = 0; k < count; k += steps[k].length) {
        if (!uop_jumps(&uops[k]) || uops[k].target > &uops[k]) continue;
        uint32_t target = uops[k].target - uops;
        if (target < end && target != head) continue;
        if (target != head) {
            if (head < end) add_region(steps, uops, head, end, regions);
            if (end < target) add_region(steps, uops, end, target, regions);
        }
        head = target, end = k + 1;
    }
    add_region(steps, uops, head, end, regions);
    add_region(steps, uops, end, count, regions);
}
