#include "runtime/machine/native/moving.h"

static bool has_bit(uint64_t set, int bit) { return set >> bit & 1; }

// The elements after which every operand has finished its inner loops.
static uint64_t inner_count_of(const Plan *plan) {
    uint64_t most = 1;
    for (const Walk *walk = plan->walks; walk < plan->walks + OPERAND_COUNT; walk++) {
        uint64_t count = 1;
        for (int loop = 0; loop < walk->rank - 1; loop++) count *= walk->extents[loop];
        most = MAX(most, count);
    }
    return most;
}

bool moving_operation(Operation *operation, const Program *program, const Uop *uop) {
    const Instruction *instruction = &program->code[uop->instruction].vector;
    Dsr dsrs[OPERAND_COUNT];
    for (int position = 0; position < OPERAND_COUNT; position++) {
        int number = instruction->operands[position].number;
        if (instruction->operands[position].kind != OPERAND_VECTOR) continue;
        Dsr *dsr = &dsrs[position];
        *dsr = program->preloaded[number];
        if (has_bit(program->reshaped_dsrs, number) || !dsr->descriptor ||
            program->object->descriptors[dsr->descriptor - 1].wave)
            return false;
        if (has_bit(program->resized_dsrs, number)) dsr->length = LEAST_MOVING_LENGTH;
        if (has_bit(program->rebased_dsrs, number))
            operation->uses[position].place = program->dsr_places[number];
    }
    Plan plan;
    if (plan_start(&plan, program, instruction, dsrs, 0) || plan.count < LEAST_MOVING_LENGTH)
        return false;
    int counter = instruction->operands[plan.counter].number;
    uint64_t inner_count = inner_count_of(&plan);
    if (inner_count > UINT16_MAX) return false;
    if (has_bit(program->resized_dsrs, counter)) {
        operation->counter = program->dsr_places[counter];
        plan.count = LEAST_MOVING_LENGTH * inner_count;
    } else {
        operation->length = plan.count;
    }
    plan_complete(&plan, program);
    plan_rates(&plan, operation->rates);
    Sweep *sweep = &operation->sweep;
    return sweep_make(sweep, &plan, program) && sweep->runs &&
           (operation->length || sweep->inner_count == inner_count);
}
