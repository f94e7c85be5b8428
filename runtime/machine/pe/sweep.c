#include "runtime/machine/pe/sweep.h"

#include "runtime/machine/pe/program.h"

// The length of the rows that all of the plan's walks share, or 0.
static uint32_t common_row(const Plan *plan) {
    uint32_t row = plan->count;
    bool fixed = false;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        if (walk->kind != WALK_MEMORY || walk->rank == 1) continue;
        if (walk->rank > 2 || walk->start || (fixed && row != walk->extents[0])) return 0;
        row = walk->extents[0];
        fixed = true;
    }
    return plan->count % row ? 0 : row;
}

static void take_operand(Sweep *sweep, const Walk *walk, int position) {
    Shape *shape = &sweep->shape;
    shape->sizes[position] = 2 * walk->words;
    switch (walk->kind) {
    case WALK_MEMORY:
        sweep->origins[position] = ORIGIN_MEMORY;
        shape->steps[position] = 2 * walk->strides[0];
        if (shape->rows == 1) break;
        shape->row_steps[position] =
            2 * (walk->rank == 2 ? walk->strides[1] : walk->strides[0] * (int32_t)shape->count);
        break;
    case WALK_REGISTER:
        sweep->origins[position] = ORIGIN_REGISTERS;
        sweep->offsets[position] = walk->base;
        break;
    default:
        sweep->origins[position] = ORIGIN_CONSTANTS;
        sweep->offsets[position] = position * (int)sizeof(uint32_t);
        sweep->constants[position] = walk->base;
    }
}

bool sweep_make(Sweep *sweep, const Plan *plan, const Program *program) {
    if (plan_transfers(plan) || opcode_info[plan->opcode].divides || !plan->in_data) return false;
    uint32_t row = common_row(plan);
    if (!row) return false;
    *sweep = (Sweep){.shape = {.count = row, .rows = plan->count / row}, .opcode = plan->opcode};
    for (int position = 0; position < OPERAND_COUNT; position++)
        take_operand(sweep, &plan->walks[position], position);
    if (sweep->origins[2] == ORIGIN_CONSTANTS) {
        sweep->opcode = simpler_with_constant(plan->opcode, &sweep->constants[2]);
        sweep->shape.sizes[2] = 2 * class_words(opcode_info[sweep->opcode].classes[2]);
    }
    for (int position = 1; position < OPERAND_COUNT; position++)
        sweep->hazards[position] = shape_hazard(&sweep->shape, position);
    const Kernels *kernels = &program->engine->kernels[sweep->opcode];
    sweep->in_order = kernels->in_order;
    sweep->wide = kernel_for_blocks(kernels, &sweep->shape);
    sweep_place(sweep, plan);
    return true;
}
