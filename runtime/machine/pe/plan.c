#include "runtime/machine/pe/plan.h"

#include "lib/timing.h"
#include "runtime/machine/fabric/channel.h"
#include "runtime/machine/pe/program.h"

Dsr dsr_from(const Object *object, uint32_t index) {
    const Descriptor *descriptor = &object->descriptors[index];
    Dsr dsr = {.descriptor = index + 1, .base = descriptor->base, .length = descriptor->length};
    memcpy(dsr.extents, descriptor->extents, sizeof dsr.extents);
    memcpy(dsr.strides, descriptor->strides, sizeof dsr.strides);
    return dsr;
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
        plan->kind = STAMP_CONTROL;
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
    *plan = (Plan){
        .opcode = instruction->opcode, .input = NO_QUEUE, .output = NO_QUEUE, .slot = NO_SLOT};
    uint32_t length = 0, source_length = 0;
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
        steps |= descriptor->step;
        bool saves = descriptor->save || descriptor->step;
        FOR_EACH_BIT(earlier, plan->saving)
        saves &= instruction->operands[earlier].number != operand.number;
        plan->saving |= saves << position;
        if (!source_length && dsr->length) *(position ? &source_length : &length) = dsr->length;
    }
    if (source_length) length = source_length;
    plan->count = steps || !length ? 1 : length == ENDLESS_LENGTH ? ENDLESS_COUNT : length;
    if (plan->slot != NO_SLOT && plan->walks[0].kind == WALK_REGISTER)
        return "a microthread cannot write a register";
    if (plan->count == ENDLESS_COUNT && !plan_transfers(plan))
        return "only a transfer can have an endless length";
    return NULL;
}

void walk_bounds(const Walk *walk, uint64_t count, int64_t *low, int64_t *high) {
    uint64_t first = walk->start, last = first + MIN(count, UINT32_MAX) - 1;
    *low = *high = walk->base;
    for (int loop = 0; loop < walk->rank; loop++) {
        uint64_t from = first, to = last;
        if (loop < walk->rank - 1) {
            uint32_t extent = walk->extents[loop];
            first /= extent, last /= extent;
            from = first == last ? from % extent : 0;
            to = first == last ? to % extent : extent - 1;
        }
        int64_t stride = walk->strides[loop];
        *low += stride * (int64_t)(stride < 0 ? to : from);
        *high += stride * (int64_t)(stride < 0 ? from : to);
    }
    *high += walk->words;
}

static Copy classify_copy(const Plan *plan) {
    if (!opcode_moves(plan->opcode) || plan->kind || plan->rate != RATE_UNIT || !plan->direct)
        return COPY_NONE;
    if (plan->input != NO_QUEUE) return plan->output != NO_QUEUE ? COPY_RELAY : COPY_RECEIVE;
    return plan->output != NO_QUEUE ? COPY_SEND : COPY_NONE;
}

static inline void complete_memory(Plan *plan, int position, const Program *program) {
    Walk *walk = &plan->walks[position];
    Stretch first = walk_stretch(walk, 0);
    int64_t low, high;
    if (walk->rank == 1 || first.count >= plan->count) {
        walk->base = (int32_t)CLAMP(first.address, INT32_MIN / 2, INT32_MAX / 2);
        walk->start = 0;
        walk->rank = 1;
        int64_t reach = (int64_t)(MIN(plan->count, UINT32_MAX) - 1) * walk->strides[0];
        low = walk->base + MIN(reach, 0);
        high = walk->base + MAX(reach, 0) + walk->words;
    } else {
        walk_bounds(walk, plan->count, &low, &high);
        plan->direct = false;
    }
    if (low < 0 || high > program->memory_words) {
        plan->direct = false;
        plan->ordered |= access_is_ordered(program, low, high, position == 0);
    }
}

void plan_set_rate(Plan *plan) {
    Access accesses[OPERAND_COUNT] = {0};
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        if (walk->kind == WALK_QUEUE) accesses[position].kind = ACCESS_QUEUE;
        if (walk->kind == WALK_MEMORY)
            accesses[position] =
                (Access){ACCESS_MEMORY, (uint16_t)walk_stretch(walk, 0).address, walk->strides[0]};
    }
    plan->rate = plan->count == 1 ? RATE_UNIT * opcode_info[plan->opcode].cycles
                                  : vector_rate(plan->opcode, accesses);
}

static bool is_destination(const Walk *walk) {
    return walk->kind == WALK_REGISTER && !walk->scalar;
}

void plan_complete(Plan *plan, const Program *program) {
    Walk *walks = plan->walks;
    plan->direct = true;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        if (walks[position].kind == WALK_MEMORY) complete_memory(plan, position, program);
        if (walks[position].kind != WALK_QUEUE) continue;
        walks[position].strides[0] = walks[position].words;
        if (position) plan->input_words = walks[position].words;
    }
    if (plan->input != NO_QUEUE) plan->input_end = program->input_ends[plan->input];
    if (plan->output != NO_QUEUE) plan->output_end = program->output_ends[plan->output];
    plan->accumulates =
        is_destination(&walks[1]) && !is_destination(&walks[2]) && !is_destination(&walks[3]);
    plan_set_rate(plan);
    plan->copy = classify_copy(plan);
}

// Whether loading a block of the source before storing one changes what either holds.
static bool blocks_would_differ(const Walk *to, const Walk *from, const Shape *shape, int position,
                                int64_t to_address, int64_t from_address) {
    int64_t ahead = 2 * (to_address - from_address), rows = shape->rows - 1;
    int64_t to_bytes = (int64_t)shape->count * shape->steps[0];
    int64_t from_bytes = MAX((int64_t)shape->count * shape->steps[position], 2 * from->words);
    int64_t to_rows = rows * shape->row_steps[0], from_rows = rows * shape->row_steps[position];
    if (ahead + MIN(to_rows, 0) >= from_bytes + MAX(from_rows, 0) ||
        ahead + to_bytes + MAX(to_rows, 0) <= MIN(from_rows, 0))
        return false;
    bool in_step = to->words == from->words && shape->steps[position] && to_rows == from_rows;
    return !in_step || (ahead > 0 && ahead < LARGEST_BLOCK);
}

Kernel *kernel_choose(const Program *program, const Plan *plan, const Shape *shape,
                      const int64_t addresses[OPERAND_COUNT]) {
    const Kernels *kernels = &program->engine->kernels[plan->opcode];
    const Walk *to = &plan->walks[0];
    if (shape->count < WIDE_LEAST_COUNT || shape->steps[0] != 2 * to->words)
        return kernels->in_order;
    int scalar = 0;
    for (int position = 1; position < OPERAND_COUNT && plan->walks[position].kind; position++) {
        const Walk *from = &plan->walks[position];
        if (!scalar && !shape->steps[position] && !shape->row_steps[position])
            scalar = position;
        else if (shape->steps[position] != 2 * from->words)
            return kernels->in_order;
        if (to->kind == WALK_MEMORY && from->kind == WALK_MEMORY &&
            blocks_would_differ(to, from, shape, position, addresses[0], addresses[position]))
            return kernels->in_order;
    }
    return kernels->wide[scalar] ? kernels->wide[scalar] : kernels->in_order;
}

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

static void split_off_lead(Sweep *sweep, uint32_t skew) {
    SweepPart *body = &sweep->body;
    uint32_t count = -(skew + body->offsets[0]) % WIDE_BYTES / body->shape.steps[0];
    sweep->lead = *body;
    sweep->lead.shape.count = count;
    body->shape.count -= count;
    for (int position = 0; position < OPERAND_COUNT; position++)
        body->offsets[position] += (int32_t)count * body->shape.steps[position];
}

bool sweep_make(Sweep *sweep, const Plan *plan, const Program *program) {
    uint32_t row = plan_transfers(plan) || opcode_info[plan->opcode].divides ? 0 : common_row(plan);
    if (!row) return false;
    *sweep = (Sweep){.body.shape = {.count = row, .rows = plan->count / row},
                     .cycles = vector_cycles(plan->rate, plan->count)};
    int64_t addresses[OPERAND_COUNT] = {0}, low, high;
    for (int position = 0; position < OPERAND_COUNT; position++) {
        const Walk *walk = &plan->walks[position];
        switch (walk->kind) {
        case WALK_MEMORY:
            walk_bounds(walk, plan->count, &low, &high);
            if (low < 0 || high > program->memory_words) return false;
            addresses[position] = walk->base;
            sweep->origins[position] = ORIGIN_MEMORY;
            sweep->body.offsets[position] = 2 * walk->base;
            sweep->body.shape.steps[position] = 2 * walk->strides[0];
            sweep->body.shape.row_steps[position] =
                2 * (walk->rank == 2 ? walk->strides[1] : walk->strides[0] * (int32_t)row);
            break;
        case WALK_REGISTER:
            sweep->origins[position] = ORIGIN_REGISTERS;
            sweep->body.offsets[position] = walk->base;
            break;
        default:
            sweep->origins[position] = ORIGIN_CONSTANTS;
            sweep->body.offsets[position] = position * (int)sizeof(uint32_t);
            sweep->constants[position] = walk->base;
        }
    }
    sweep->body.shape.accumulates = plan->accumulates;
    sweep->kernel = kernel_choose(program, plan, &sweep->body.shape, addresses);
    if (row >= LONG_ROW && row == plan->count &&
        sweep->body.shape.steps[0] == 2 * plan->walks[0].words)
        split_off_lead(sweep, program->skew);
    return true;
}
