#include "runtime/machine/code/sweep.h"

#include "lib/machine/behaviours.h"
#include "runtime/machine/code/program.h"

// How far a walk's loops have been shared out among the nest's.
typedef struct Progress {
    int loop;
    uint32_t taken; // the trips of that loop that the nest's inner ones make
} Progress;

// 0 for the outermost loop, which has no end.
static uint32_t trips_left(const Walk *walk, Progress progress) {
    if (walk->kind != WALK_MEMORY || progress.loop == walk->rank - 1) return 0;
    return walk->extents[progress.loop] / progress.taken;
}

// Each loop of the nest ends where the first of the walks' loops does. False if another of those
// is not then a whole number of such loops.
static bool find_nest(Shape *shape, const Plan *plan) {
    Progress progress[OPERAND_COUNT] = {{0, 1}, {0, 1}, {0, 1}, {0, 1}};
    for (uint32_t left = plan->count; shape->rank < MAX_RANK;) {
        uint32_t trips = left;
        for (int position = 0; position < OPERAND_COUNT; position++)
            trips = MIN(trips, trips_left(&plan->walks[position], progress[position]) ?: trips);
        for (int position = 0; position < OPERAND_COUNT; position++) {
            const Walk *walk = &plan->walks[position];
            Progress *at = &progress[position];
            if (walk->kind != WALK_MEMORY) continue;
            int64_t step = 2 * (int64_t)walk->strides[at->loop] * at->taken;
            uint32_t own = trips_left(walk, *at);
            if (walk->start || own % trips || ABS(step) > INT32_MAX) return false;
            shape->steps[shape->rank][position] = (int32_t)step;
            *at = own == trips ? (Progress){at->loop + 1, 1}
                               : (Progress){at->loop, at->taken * trips};
        }
        shape->counts[shape->rank++] = trips;
        if (left % trips) return false;
        left /= trips;
        if (left == 1) return true;
    }
    return false;
}

static void take_operand(Sweep *sweep, const Walk *walk, int position) {
    sweep->shape.sizes[position] = 2 * walk->words;
    if (walk->kind == WALK_MEMORY) {
        sweep->origins[position] = ORIGIN_MEMORY;
        sweep->in_step[position] = shape_in_step(&sweep->shape, position);
        sweep->inner_ranges[position] = shape_range(&sweep->shape, position, sweep->shape.rank - 1);
    } else if (walk->kind == WALK_REGISTER) {
        sweep->origins[position] = ORIGIN_REGISTERS;
        sweep->offsets[position] = walk->base;
    } else {
        sweep->origins[position] = ORIGIN_CONSTANTS;
        sweep->offsets[position] = position * (int)sizeof(uint32_t);
        sweep->constants[position] = walk->base;
    }
}

// The host multiplies short lanes faster than the compiler shifts them.
static void use_constant(Sweep *sweep, uint32_t *constant) {
    if (sweep->opcode == OP_SLL16)
        sweep->opcode = OP_IMUL16, *constant = apply_SLL16(1, *constant, 0);
    sweep->opcode = simpler_with_constant(sweep->opcode, constant);
    sweep->shape.sizes[2] = 2 * class_words(opcode_info[sweep->opcode].classes[2]);
}

bool sweep_make(Sweep *sweep, const Plan *plan, const Program *program, uint32_t memory_words) {
    *sweep = (Sweep){.opcode = plan->opcode, .runs = plan->plain && !plan_transfers(plan)};
    Shape *shape = &sweep->shape;
    if (plan->count >= ENDLESS_COUNT || !find_nest(shape, plan)) return false;
    sweep->inner_count = plan->count / shape->counts[shape->rank - 1];
    for (int position = 0; position < OPERAND_COUNT; position++)
        take_operand(sweep, &plan->walks[position], position);
    if (plan->walks[2].kind == WALK_CONSTANT) use_constant(sweep, &sweep->constants[2]);
    const Kernels *kernels = &program->kernels[sweep->opcode];
    sweep->in_order = kernels->in_order;
    sweep->wide = kernel_for_blocks(kernels, shape);
    return sweep_place(sweep, shape->rank, plan, memory_words);
}
