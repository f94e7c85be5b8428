#include "runtime/machine/code/plan.h"

#include "lib/machine/numbers.h"
#include "runtime/machine/code/program.h"

Dsr dsr_from(const Object *object, uint32_t index) {
    const Descriptor *descriptor = &object->descriptors[index];
    Dsr dsr = {.descriptor = index + 1, .base = descriptor->base, .length = descriptor->length};
    memcpy(dsr.extents, descriptor->extents, sizeof dsr.extents);
    memcpy(dsr.strides, descriptor->strides, sizeof dsr.strides);
    return dsr;
}

Opcode simpler_with_constant(Opcode opcode, uint32_t *constant) {
    if (opcode != OP_FSCALES) return opcode;
    *constant = float_bits(scale_by_power(1, (int16_t)*constant));
    return OP_FMULS;
}

// Drops loops of one trip and joins those that carry on from each other, so that runs are long.
static void walk_memory(Walk *walk, const Descriptor *descriptor, const Dsr *dsr, uint16_t wave) {
    walk->kind = WALK_MEMORY;
    walk->base = (uint16_t)(dsr->base + (descriptor->wave ? wave : 0));
    walk->start = dsr->position;
    uint32_t extent = 1;
    for (int loop = 0, loops = MAX(descriptor->rank, 1); loop < loops; loop++) {
        bool outermost = loop == loops - 1;
        uint32_t trips = outermost ? 1 : MAX(dsr->extents[loop], 1);
        int32_t stride = dsr->strides[loop] * walk->words;
        if (trips == 1 && !outermost) continue;
        if (walk->rank && stride == (int64_t)walk->strides[walk->rank - 1] * extent &&
            extent * trips <= UINT16_MAX) {
            extent *= trips;
            continue;
        }
        if (walk->rank) walk->extents[walk->rank - 1] = extent;
        walk->strides[walk->rank++] = stride;
        extent = trips;
    }
}

static const char *walk_queue(Plan *plan, const Program *program, int position,
                              const Descriptor *descriptor) {
    bool sends = descriptor->kind == DESCRIPTOR_SEND;
    if (sends != (position == 0))
        return sends ? "a send descriptor cannot be read" : "a recv descriptor cannot be written";
    if (!sends && plan->input != NO_QUEUE) return "only one operand may receive";
    *(sends ? &plan->output : &plan->input) = (int8_t)descriptor->queue;
    if (sends && descriptor->control && descriptor->queue < FABRIC_QUEUES)
        plan->kind = WAVELET_CONTROL;
    if (descriptor->microthread != NO_MICROTHREAD)
        plan->slot = program->slot_of[descriptor->microthread];
    plan->walks[position].kind = WALK_QUEUE;
    return NULL;
}

static void walk_scalar(Plan *plan, int position, Operand operand) {
    Walk *walk = &plan->walks[position];
    bool constant = operand.kind == OPERAND_IMMEDIATE;
    walk->kind = constant ? WALK_CONSTANT : WALK_REGISTER;
    walk->base = constant ? (int32_t)operand.value : file_offset(operand);
    if (!constant && plan->walks[0].kind == WALK_REGISTER && plan->walks[0].base == walk->base &&
        plan->walks[0].words == walk->words)
        walk->scalar = 0;
}

const char *plan_start(Plan *plan, const Program *program, const Instruction *instruction,
                       const Dsr dsrs[OPERAND_COUNT], uint16_t wave) {
    memset(plan, 0, sizeof *plan); // so that plans can be compared as bytes
    plan->opcode = instruction->opcode;
    plan->flat = true;
    plan->input = plan->output = NO_QUEUE;
    plan->slot = NO_SLOT;
    uint32_t length = 0;
    bool steps = false;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        Operand operand = instruction->operands[position];
        Walk *walk = &plan->walks[position];
        if (operand.kind == OPERAND_NONE) continue;
        walk->words = MAX(class_words(opcode_info[plan->opcode].classes[position]), 1);
        walk->scalar = position;
        if (operand.kind != OPERAND_VECTOR) {
            walk_scalar(plan, position, operand);
            continue;
        }
        const Dsr *dsr = &dsrs[position];
        if (!dsr->descriptor) return "the descriptor register is empty";
        const Descriptor *descriptor = &program->object->descriptors[dsr->descriptor - 1];
        if (descriptor->kind == DESCRIPTOR_VECTOR) {
            walk_memory(walk, descriptor, dsr, wave);
        } else {
            const char *flaw = walk_queue(plan, program, position, descriptor);
            if (flaw) return flaw;
        }
        plan->flat &= walk->rank <= 1 && !descriptor->wave;
        steps |= descriptor->step;
        bool saves = descriptor->save || descriptor->step;
        FOR_EACH_BIT (earlier, plan->saving)
            saves &= instruction->operands[earlier].number != operand.number;
        plan->saving |= saves << position;
        // The first source that has a length overrules the destination.
        if (dsr->length && !plan->counter) length = dsr->length, plan->counter = position;
    }
    plan->count = steps || !length ? 1 : length == ENDLESS_LENGTH ? ENDLESS_COUNT : length;
    if (plan->slot != NO_SLOT && plan->walks[0].kind == WALK_REGISTER)
        return "a microthread cannot write a register";
    if (plan->count == ENDLESS_COUNT && !plan_transfers(plan))
        return "only a transfer can have an endless length";
    return NULL;
}

Range walk_range(const Walk *walk, uint64_t count) {
    uint64_t first = walk->start, last = first + MIN(count, UINT32_MAX) - 1;
    Range range = {walk->base, (int64_t)walk->base + walk->words};
    for (int loop = 0; loop < walk->rank; loop++) {
        uint64_t from = first, to = last;
        if (loop < walk->rank - 1) {
            uint32_t extent = walk->extents[loop];
            first /= extent, last /= extent;
            from = first == last ? from % extent : 0;
            to = first == last ? to % extent : extent - 1;
        }
        int64_t stride = walk->strides[loop];
        range.low += stride * (int64_t)(stride < 0 ? to : from);
        range.high += stride * (int64_t)(stride < 0 ? from : to);
    }
    return range;
}

static void complete_memory(Plan *plan, int position) {
    Walk *walk = &plan->walks[position];
    int64_t first = walk->base;
    int rank = walk_settle(walk, walk->start, plan->count, &first);
    if (rank) walk->base = clamp_address(first), walk->start = 0, walk->rank = rank;
    plan->in_rows &= walk->rank == 1;
    Range range = walk_range(walk, plan->count);
    plan->plain &= range.low >= 0 && range.high <= MEMORY_WORDS;
    plan->routes |= range.low < 0 || range.high > UINT16_MAX ||
                    touches_routing((int)range.low, (int)(range.high - range.low));
    plan->end = CLAMP(range.high, plan->end, MEMORY_WORDS);
}

void plan_accesses(const Plan *plan, Access accesses[OPERAND_COUNT]) {
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        accesses[position] =
            (Access){.kind = walk->kind == WALK_QUEUE ? ACCESS_QUEUE : ACCESS_SCALAR};
        if (walk->kind == WALK_MEMORY)
            accesses[position] =
                (Access){ACCESS_MEMORY, (uint16_t)walk_stretch(walk, 0).address, walk->strides[0]};
    }
}

static int plan_rate(const Plan *plan, const Access accesses[OPERAND_COUNT], bool clash) {
    return plan->count == 1 ? RATE_UNIT * opcode_info[plan->opcode].cycles
                            : vector_rate_with_clash(plan->opcode, accesses, clash);
}

void plan_rates(const Plan *plan, uint16_t rates[2]) {
    Access accesses[OPERAND_COUNT];
    plan_accesses(plan, accesses);
    for (int clash = false; clash <= true; clash++) rates[clash] = plan_rate(plan, accesses, clash);
}

void plan_complete(Plan *plan) {
    const Walk *to = plan->walks;
    plan->routes = false;
    plan->in_rows = true;
    plan->plain = !opcode_info[plan->opcode].divides;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        if (walk->kind == WALK_MEMORY) complete_memory(plan, position);
        // Sources are latched, so only the destination itself may change as it goes.
        if (to->kind == WALK_REGISTER && walk->kind == WALK_REGISTER && walk->scalar)
            plan->plain &= !words_overlap(to->base / 2, to->words, walk->base / 2, walk->words);
    }
    plan->ramps = is_fabric_queue(plan->input) << RAMP_DOWN | is_fabric_queue(plan->output)
                                                                  << RAMP_UP;
    plan->scalar = opcode_moves(plan->opcode) && plan->input < FABRIC_QUEUES &&
                   plan->output < FABRIC_QUEUES && to[0].kind != WALK_MEMORY &&
                   to[1].kind != WALK_MEMORY;
    plan->copies = opcode_moves(plan->opcode) && plan->in_rows;
    Access accesses[OPERAND_COUNT];
    plan_accesses(plan, accesses);
    plan->rate = plan_rate(plan, accesses, sources_clash(accesses));
}
