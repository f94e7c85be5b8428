// What must hold of an object, since the simulator and the debugger trust it. The ranges of single
// fields are checked as they are read, in object_tables.c.
#include "lib/formats/object.h"

#include <string.h>

static const char *reference_flaw(const Object *object, const Instruction *instruction,
                                  int position) {
    Operand operand = instruction->operands[position];
    uint32_t target = 0;
    if (operand.kind != OPERAND_IMMEDIATE) return NULL;
    if (opcode_takes_label(instruction->opcode, position))
        return object_index(object, operand.value, &target)
                   ? NULL
                   : "no instruction starts at this address";
    switch (opcode_info[instruction->opcode].classes[position]) {
    case CLASS_MESSAGE:
        return operand.value < object->message_count ? NULL : "there is no such message";
    case CLASS_TASK: return object->tasks[operand.value].name ? NULL : "this task is not declared";
    case CLASS_QUEUE:
        return object->outputs[operand.value].name ? NULL : "this output queue is not declared";
    case CLASS_THREADS:
        for (int task = MAIN_TASK; task < THREAD_COUNT; task++)
            if (operand.value >> task & 1 && !object->tasks[task].name)
                return "this set holds a task that is not declared";
        return NULL;
    default: return NULL;
    }
}

const char *object_instruction_flaw(const Object *object, uint32_t index, int *position) {
    const char *flaw = instruction_flaw(&object->code[index], position);
    for (int source = 1; !flaw && source < OPERAND_COUNT; source++)
        flaw = reference_flaw(object, &object->code[index], *position = source);
    return flaw;
}

static const char *code_flaw(const Object *object) {
    if (!object->code_count ||
        object_address(object, object->code_count) > code_limit(object->origin))
        return "the code is not within memory";
    for (uint32_t i = 0; i < object->code_count; i++) {
        int position = 0;
        const char *flaw = object_instruction_flaw(object, i, &position);
        if (flaw) return flaw;
    }
    if (instruction_falls_through(&object->code[object->code_count - 1]))
        return "the code runs past its end";
    for (uint32_t i = 1; i < object->label_count; i++)
        if (object->labels[i].instruction < object->labels[i - 1].instruction)
            return "the labels are out of order";
    return NULL;
}

// `sealed` marks the words of the code and of descriptors.
static bool is_storage(const bool *sealed, uint32_t first, uint32_t count) {
    return first + count <= MEMORY_WORDS && !memchr(sealed + first, true, count);
}

static const char *descriptor_flaw(const Object *object, const Descriptor *descriptor) {
    if (descriptor->kind == DESCRIPTOR_VECTOR) return NULL;
    const char *queue =
        object_queue_name(object, descriptor->queue, descriptor->kind == DESCRIPTOR_RECV);
    return queue ? NULL : "a descriptor's queue is not declared";
}

static const char *descriptors_flaw(const Object *object, bool *sealed) {
    bool loaded[DSR_COUNT] = {0};
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        const Descriptor *descriptor = &object->descriptors[i];
        const char *flaw = descriptor_flaw(object, descriptor);
        if (flaw) return flaw;
        if (descriptor->preloaded != NO_REGISTER) {
            if (loaded[descriptor->preloaded]) return "two descriptors share a register";
            loaded[descriptor->preloaded] = true;
        } else {
            if (!is_storage(sealed, descriptor->address, DESCRIPTOR_WORDS))
                return "a descriptor is not in free memory";
            memset(sealed + descriptor->address, true, DESCRIPTOR_WORDS);
        }
    }
    return NULL;
}

static const char *data_flaw(const Object *object, const bool *sealed) {
    for (uint32_t i = 0; i < object->symbol_count; i++) {
        const Symbol *symbol = &object->symbols[i];
        DataType type = symbol_type(symbol);
        if (symbol->words != data_type_words(&type, 0) || symbol->initial_words > symbol->words ||
            symbol->initial_words % scalar_info[symbol->type].words)
            return "a symbol's size does not match its shape";
        bool mapped =
            symbol->address >= MAPPED_FIRST && symbol->address + symbol->words <= MAPPED_END;
        if (!mapped && !is_storage(sealed, symbol->address, symbol->words))
            return "a symbol is not in free memory";
    }
    for (int i = 0; i < FIFO_COUNT; i++) {
        const Fifo *fifo = &object->fifos[i];
        if (fifo->name && !is_storage(sealed, fifo->base, (uint32_t)fifo->length * fifo->words))
            return "a FIFO is not in free memory";
    }
    return NULL;
}

const char *variable_flaw(const DebugVariable *variable) {
    Operand place = variable->place;
    if (place.kind == OPERAND_NONE) return NULL;
    bool in_memory = place.kind >= OPERAND_MEMORY && place.kind <= OPERAND_STACK;
    if (!in_memory && place.kind > OPERAND_IMMEDIATE) return "a variable cannot be kept there";
    uint32_t words = variable->indirect || in_memory ? 1 : data_type_words(&variable->type, 0);
    if (words > 2) return "a variable of this size must be in memory";

    // The place is sound if an instruction could read it.
    Instruction reader = {words == 2 ? OP_IMOV32 : OP_IMOV16,
                          .operands = {{.kind = OPERAND_ACCUMULATOR}, place}};
    if (place.kind == OPERAND_PREDICATE && words == 1)
        reader =
            (Instruction){OP_EQ16, .operands = {place, reader.operands[0], reader.operands[0]}};
    int position = 0;
    return instruction_flaw(&reader, &position);
}

const char *object_flaw(const Object *object) {
    const char *flaw = code_flaw(object);
    if (flaw) return flaw;
    bool sealed[MEMORY_WORDS] = {0};
    memset(sealed + object->origin, true, object_code_words(object));
    flaw = descriptors_flaw(object, sealed);
    if (!flaw) flaw = data_flaw(object, sealed);
    for (uint32_t i = 0; i < object->variable_count && !flaw; i++)
        flaw = variable_flaw(&object->variables[i]);
    return flaw;
}
