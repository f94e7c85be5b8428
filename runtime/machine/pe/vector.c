#include "runtime/machine/pe/vector.h"

#include "runtime/machine/pe/memory.h"

// A run of elements in which every operand has one stride.
typedef struct Run {
    Shape shape;
    char *operands[OPERAND_COUNT]; // NULL for one that is not plain storage
    int64_t addresses[OPERAND_COUNT];
} Run;

static char *stored_run(const Act *act, const Run *run, int position) {
    Range range = shape_range(&run->shape, position, run->shape.rank);
    int64_t first = run->addresses[position], low = first + range.low / 2,
            high = first + range.high / 2;
    Tile *tile = act->tile;
    if (low >= 0 && high <= tile->memory_words) return (char *)(tile->memory + first);
    char *stored = memory_span(act->shard, tile, low, high, !position);
    return stored ? stored + (first - low) * (int64_t)sizeof(Word) : NULL;
}

// Takes several rows at once where every walk that has rows is at the start of one of the same
// length.
static void measure_run(const Walk *walks, uint64_t first, uint32_t left, Run *run) {
    Shape *shape = &run->shape;
    uint32_t rows = UINT32_MAX, longest_row = 0;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &walks[position];
        if (walk->kind != WALK_MEMORY) continue;
        Stretch stretch = walk_stretch(walk, first);
        run->addresses[position] = stretch.address;
        shape->counts[0] = MIN(shape->counts[0], stretch.count);
        rows = MIN(rows, stretch.rows);
        if (walk->rank > 1) longest_row = MAX(longest_row, walk->extents[0]);
    }
    shape->counts[1] = longest_row == shape->counts[0] ? MIN(rows, left / shape->counts[0]) : 1;
    shape->rank = 1 + (shape->counts[1] > 1);
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &walks[position];
        int64_t stride =
            walk->rank > 1 ? walk->strides[1] : (int64_t)shape->counts[0] * walk->strides[0];
        shape->steps[1][position] =
            (int32_t)CLAMP(stride, -MAPPED_END, MAPPED_END) * (int)sizeof(Word);
    }
}

// Returns whether all of its operands are plain storage.
INLINE bool find_run(const Act *act, const Elements *elements, uint32_t done, Run *run,
                     bool direct) {
    const Walk *walks = elements->plan->walks;
    uint64_t first = elements->first + done;
    run->shape.counts[0] = elements->count - done;
    if (!direct) measure_run(walks, first, elements->count - done, run);
    bool stored = true;
    // The destination comes first, because reaching it may move the memory.
#pragma GCC unroll 4
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &walks[position];
        char **operand = &run->operands[position];
        int64_t *address = &run->addresses[position];
        run->shape.steps[0][position] = walk->strides[0] * (int)sizeof(Word);
        run->shape.sizes[position] = walk->words * sizeof(Word);
        if (walk->kind == WALK_QUEUE) {
            *operand =
                (char *)((position ? elements->received : elements->sent) + done * walk->words);
        } else if (walk->kind != WALK_MEMORY) {
            *operand = (char *)&elements->scalars[walk->scalar];
        } else if (direct) {
            *address = walk->base + (int64_t)first * walk->strides[0];
            *operand = (char *)(act->tile->memory + *address);
        } else {
            *operand = stored_run(act, run, position);
            stored &= *operand != NULL;
        }
    }
    return stored;
}

INLINE bool call_kernel(const Act *act, const Plan *plan, const Run *run) {
    char *const *operands = run->operands;
    Kernel *kernel =
        kernel_choose(&act->tile->program->engine->kernels[plan->opcode], &run->shape, operands);
    if (kernel(&run->shape, operands[0], operands[1], operands[2], operands[3])) return true;
    act_fault(act, DIVISION_BY_ZERO);
    return false;
}

static bool run_one_element(const Act *act, const Plan *plan, Run *run) {
    uint32_t values[OPERAND_COUNT] = {0};
    run->shape.counts[0] = run->shape.counts[1] = 1;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        if (walk->kind != WALK_MEMORY) continue;
        run->operands[position] = (char *)&values[position];
        if (position && !memory_load(act, run->addresses[position], walk->words, &values[position]))
            return false;
    }
    return call_kernel(act, plan, run) &&
           (plan->walks[0].kind != WALK_MEMORY ||
            memory_store(act, run->addresses[0], plan->walks[0].words, values[0]));
}

bool elements_run(const Act *act, const Elements *elements) {
    const Plan *plan = elements->plan;
    Run run;
    run.shape.rank = 1;
    if (plan->direct) return find_run(act, elements, 0, &run, true) && call_kernel(act, plan, &run);
    for (uint32_t done = 0; done < elements->count;
         done += run.shape.counts[0] * run.shape.counts[1]) {
        bool stored = find_run(act, elements, done, &run, false);
        if (!(stored ? call_kernel(act, plan, &run) : run_one_element(act, plan, &run)))
            return false;
    }
    return true;
}
