// Descriptors, and the issue and the elements of vector instructions.
#include "tests/machine/reference/tile.h"

#include <fenv.h>

bool ref_evaluate(const Tile *tile, Opcode opcode, const uint32_t operands[OPERAND_COUNT],
                  uint32_t *result) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    int mode = modes[tile->words[MAPPED_FLOAT_CONTROL] & 3];
    if (mode != FE_TONEAREST) fesetround(mode);
    bool defined = isa_evaluate(opcode, operands + 1, result);
    if (mode != FE_TONEAREST) fesetround(FE_TONEAREST);
    return defined;
}

Dsr ref_declared_dsr(const Object *object, uint32_t index) {
    return (Dsr){.source = index + 1, .fields = object->descriptors[index]};
}

// A stored descriptor is its base, its length, and its source in two words.
static bool load_descriptor(Tile *tile, Dsr *dsr, uint16_t address) {
    const Object *object = tile->object;
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        if (object->descriptors[i].preloaded != NO_REGISTER ||
            object->descriptors[i].address != address)
            continue;
        *dsr = ref_declared_dsr(object, i);
        return true;
    }
    uint32_t place, source;
    if (!ref_load(tile, address, 2, &place) || !ref_load(tile, address + 2, 2, &source) ||
        source > object->descriptor_count)
        return false;
    *dsr = source ? ref_declared_dsr(object, source - 1) : (Dsr){0};
    dsr->fields.base = place;
    dsr->fields.length = place >> 16;
    return true;
}

bool ref_change_descriptor(Tile *tile, const Thread *task, const Instruction *instruction) {
    DescriptorEffect effect = opcode_info[instruction->opcode].descriptor;
    Dsr *dsr = &tile->dsrs[instruction->operands[effect == DSR_STORE].number];
    uint16_t value = task->sources[1], loop = task->sources[2];
    switch (effect) {
    case DSR_STORE: {
        uint16_t address = ref_address_of(task, instruction->operands[0]);
        return ref_store(tile, instruction, address, 2,
                         dsr->fields.base | (uint32_t)dsr->fields.length << 16) &&
               ref_store(tile, instruction, address + 2, 2, dsr->source);
    }
    case DSR_LOAD: return load_descriptor(tile, dsr, value);
    case DSR_REBASE: dsr->fields.base = value, dsr->position = 0; break;
    case DSR_RESIZE: dsr->fields.length = value; break;
    case DSR_SET_EXTENT: dsr->fields.extents[loop] = value; break;
    case DSR_SET_STRIDE: dsr->fields.strides[loop] = (int16_t)value; break;
    }
    return true;
}

// The outermost loop never ends.
static int outermost(const Descriptor *fields) { return MAX(fields->rank, 1) - 1; }
static uint32_t trips(const Descriptor *fields, int loop) { return MAX(fields->extents[loop], 1); }

static uint16_t next_address(const Vector *vector, int position) {
    const Descriptor *fields = &vector->dsrs[position].fields;
    uint64_t rest = vector->dsrs[position].position + vector->done, offset = 0;
    for (int loop = 0; loop < outermost(fields); rest /= trips(fields, loop++))
        offset += rest % trips(fields, loop) * fields->strides[loop];
    offset += rest * fields->strides[outermost(fields)];
    return fields->base + offset * operand_words(&vector->instruction, position);
}

static bool walks_memory(const Vector *vector, int position) {
    return vector->dsrs[position].source && vector->dsrs[position].fields.kind == DESCRIPTOR_VECTOR;
}

// Elements go in order, so each sees what those before it wrote: in memory, or in a register that
// is both the destination and a source.
bool ref_compute_element(Tile *tile, Vector *vector, uint32_t received) {
    const Instruction *instruction = &vector->instruction;
    int reduced = ref_register_index(instruction->operands[0]);
    uint32_t operands[OPERAND_COUNT];
    for (int i = 1; i < OPERAND_COUNT; i++) {
        int words = operand_words(instruction, i);
        operands[i] = vector->dsrs[i].source ? received : vector->scalars[i];
        if (walks_memory(vector, i) &&
            !ref_load(tile, next_address(vector, i), words, &operands[i]))
            return false;
        if (vector->done && reduced != NONE &&
            reduced == ref_register_index(instruction->operands[i]) &&
            words == operand_words(instruction, 0))
            operands[i] = vector->sent.data;
    }
    if (!ref_evaluate(tile, instruction->opcode, operands, &vector->sent.data)) return false;
    if (walks_memory(vector, 0) && !ref_store(tile, instruction, next_address(vector, 0),
                                              operand_words(instruction, 0), vector->sent.data))
        return false;
    vector->done++;
    return true;
}

// A rate depends on where each operand starts, and on its innermost loop of more than one trip.
static int rate_of(const Vector *vector) {
    if (vector->count == 1) return RATE_UNIT * opcode_info[vector->instruction.opcode].cycles;
    Access accesses[OPERAND_COUNT];
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const Descriptor *fields = &vector->dsrs[i].fields;
        accesses[i] = (Access){.kind = vector->dsrs[i].source ? ACCESS_QUEUE : ACCESS_SCALAR};
        if (!walks_memory(vector, i)) continue;
        int loop = 0;
        while (loop < outermost(fields) && trips(fields, loop) == 1) loop++;
        accesses[i] = (Access){ACCESS_MEMORY, next_address(vector, i),
                               fields->strides[loop] * operand_words(&vector->instruction, i)};
    }
    return vector_rate(vector->instruction.opcode, accesses);
}

// Latches the instruction's descriptors. Returns false for a fault.
static bool latch(const Tile *tile, const Thread *task, Vector *vector) {
    bool steps = false;
    uint32_t length = 0;
    for (int turn = 1; turn <= OPERAND_COUNT; turn++) {
        int i = turn % OPERAND_COUNT; // the sources, then the destination
        Operand operand = vector->instruction.operands[i];
        vector->scalars[i] = task->sources[i];
        if (operand.kind != OPERAND_VECTOR) continue;
        vector->dsrs[i] = tile->dsrs[operand.number];
        Descriptor *fields = &vector->dsrs[i].fields;
        if (!vector->dsrs[i].source) return false;
        if (!length) length = fields->length;
        if (fields->wave) fields->base += task->registers[WAVE_REGISTER];
        steps |= fields->step;
        if (fields->kind == DESCRIPTOR_VECTOR) continue;
        if ((fields->kind == DESCRIPTOR_SEND) != (i == 0) || (i && vector->input != NONE))
            return false;
        *(i ? &vector->input : &vector->output) = fields->queue;
        if (!i && fields->control) vector->sent.kind = KIND_CONTROL;
        if (vector->microthread == NONE) vector->microthread = fields->microthread;
    }
    vector->count = steps || !length ? 1 : length == ENDLESS_LENGTH ? ENDLESS_COUNT : length;
    vector->rate = rate_of(vector);
    if (vector->microthread != NONE && !vector->dsrs[0].source) return false;
    return vector->count != ENDLESS_COUNT || vector->input != NONE || vector->output != NONE;
}

// Moves on the descriptors that keep their place. Returns false, in place of that, if one has run
// out and so ends a stepped loop.
static bool save_places(Tile *tile, const Vector *vector) {
    for (int pass = 0; pass < 2; pass++)
        for (int turn = 1; turn <= OPERAND_COUNT; turn++) {
            const Dsr *latched = &vector->dsrs[turn % OPERAND_COUNT];
            const Descriptor *fields = &latched->fields;
            if (!fields->save && !fields->step) continue;
            uint32_t *position =
                &tile->dsrs[vector->instruction.operands[turn % OPERAND_COUNT].number].position;
            if (pass == 0 && fields->exits_loop && *position >= fields->length)
                return *position = 0, false;
            if (pass == 0) continue;
            uint64_t round = 1;
            for (int loop = 0; loop < outermost(fields); loop++) round *= trips(fields, loop);
            *position = latched->position + vector->count;
            if (!fields->strides[outermost(fields)] && !fields->exits_loop) *position %= round;
        }
    return true;
}

// Within memory, all of its elements act at once.
bool ref_issue_vector(Tile *tile, Thread *task, const Instruction *instruction) {
    Vector vector = {*instruction, .input = NONE, .output = NONE, .microthread = NONE};
    if (!latch(tile, task, &vector)) return false;
    if (vector.microthread != NONE && (tile->live >> vector.microthread & 1 ||
                                       tile->threads[vector.microthread].clock > now(tile))) {
        task->fetched = true;
        ref_await(tile, task, THREAD_AWAITING, 1U << vector.microthread);
    } else if (!save_places(tile, &vector)) {
        ref_jump(tile, task, task->registers[LOOP_EXIT], now(tile) + 1);
    } else if (vector.input != NONE || vector.output != NONE) {
        ref_start_transfer(tile, task, &vector);
    } else {
        while (vector.done < vector.count)
            if (!ref_compute_element(tile, &vector, 0)) return false;
        if (!ref_write_scalar(tile, task, instruction, vector.sent.data)) return false;
        ref_go_to(tile, task, task->next + 1,
                  now(tile) + 1 + vector_cycles(vector.rate, vector.count));
    }
    return true;
}
