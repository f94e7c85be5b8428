#include "runtime/machine/native/moving.h"

static bool has_bit(uint64_t set, int bit) { return set >> bit & 1; }

// The elements after which an operand has finished its inner loops.
static uint64_t row_of(const Walk *walk) {
    uint64_t count = 1;
    for (int loop = 0; loop < walk->rank - 1; loop++) count *= walk->extents[loop];
    return count;
}

// A descriptor that keeps its place must go forwards, by whole rows.
static bool take_saving(Use *use, const Walk *walk, const Operation *operation) {
    if (walk->kind != WALK_MEMORY) return false;
    use->row = (int32_t)row_of(walk);
    use->row_words = walk->strides[walk->rank - 1];
    return operation->length && operation->length % use->row == 0 && use->row_words > 0;
}

bool moving_operation(Operation *operation, const Program *program, const Uop *uop) {
    const Instruction *instruction = &program->code[uop->instruction].vector;
    Dsr dsrs[OPERAND_COUNT];
    unsigned saving = 0;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        int number = instruction->operands[position].number;
        if (instruction->operands[position].kind != OPERAND_VECTOR) continue;
        Dsr *dsr = &dsrs[position];
        *dsr = program->preloaded[number];
        if (has_bit(program->reshaped_dsrs & ~program->saving_dsrs, number) || !dsr->descriptor)
            return false;
        const Descriptor *descriptor = &program->object->descriptors[dsr->descriptor - 1];
        if (descriptor->wave || descriptor->exits_loop) return false;
        saving |= has_bit(program->saving_dsrs, number) << position;
        if (has_bit(program->resized_dsrs, number)) dsr->length = LEAST_MOVING_LENGTH;
        if (has_bit(program->rebased_dsrs | program->saving_dsrs, number))
            operation->uses[position].place = program->dsr_places[number];
    }
    Plan plan;
    if (plan_start(&plan, program, instruction, dsrs, 0) || plan.count < LEAST_MOVING_LENGTH)
        return false;
    int counter = instruction->operands[plan.counter].number;
    uint64_t inner_count = 1;
    for (int position = 0; position < OPERAND_COUNT; position++)
        inner_count = MAX(inner_count, row_of(&plan.walks[position]));
    if (inner_count > UINT16_MAX) return false;
    if (has_bit(program->resized_dsrs, counter)) {
        operation->counter = program->dsr_places[counter];
        plan.count = LEAST_MOVING_LENGTH * inner_count;
    } else {
        operation->length = plan.count;
    }
    operation->saves = saving;
    FOR_EACH_BIT (position, saving)
        if (!take_saving(&operation->uses[position], &plan.walks[position], operation))
            return false;
    plan_complete(&plan);
    plan_rates(&plan, operation->rates);
    Sweep *sweep = &operation->sweep;
    return sweep_make(sweep, &plan, program, program->memory_words) && sweep->runs &&
           (operation->length || sweep->inner_count == inner_count);
}
