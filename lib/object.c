#include "lib/object.h"

#include <string.h>

Object *object_new(void) {
    Arena *arena = arena_new();
    Object *object = ARENA_NEW(arena, Object, 1);
    object->arena = arena;
    return object;
}

void object_free(Object *object) {
    if (object) arena_free(object->arena);
}

bool instruction_falls_through(const Instruction *instruction) {
    switch (instruction->opcode) {
    case OP_JMP:
    case OP_JNC:
    case OP_TERM:
    case OP_TRAP: return instruction->guard != 0;
    default: return true;
    }
}

bool object_index(const Object *object, uint32_t address, uint32_t *index) {
    uint32_t offset = address - object->origin;
    *index = offset / INSTRUCTION_WORDS;
    return offset % INSTRUCTION_WORDS == 0 && *index < object->code_count;
}

const char *object_queue_name(const Object *object, int queue, bool input) {
    if (queue >= FABRIC_QUEUES) return object->fifos[queue - FABRIC_QUEUES].name;
    return (input ? object->inputs : object->outputs)[queue].name;
}

const Label *object_label_before(const Object *object, uint32_t index) {
    uint32_t low = 0, high = object->label_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (object->labels[middle].instruction <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &object->labels[low - 1] : NULL;
}

bool object_is_labelled(const Object *object, uint32_t index) {
    const Label *label = object_label_before(object, index);
    return label && label->instruction == index;
}

uint32_t data_type_words(const DataType *type, int subscripts) {
    uint64_t words = type->record ? type->record->words : (uint32_t)scalar_info[type->scalar].words;
    for (int i = subscripts; i < type->rank; i++)
        words = MIN(words * type->dimensions[i].extent, UINT16_MAX + 1);
    return words;
}

void object_initial_words(const Object *object, uint32_t first, uint32_t count, uint16_t *words) {
    if (count) memset(words, 0, count * sizeof *words);
    for (uint32_t i = 0; i < object->symbol_count; i++) {
        const Symbol *symbol = &object->symbols[i];
        uint32_t from = MAX(first, symbol->address);
        uint32_t to = MIN(first + count, symbol->address + symbol->initial_words);
        if (from < to)
            memcpy(words + (from - first), symbol->initial + (from - symbol->address),
                   (to - from) * sizeof *words);
    }
}

uint32_t object_free_words(const Object *object) {
    bool used[MEMORY_WORDS] = {0};
    memset(used + object->origin, true, (size_t)object->code_count * INSTRUCTION_WORDS);
    for (uint32_t i = 0; i < object->symbol_count; i++)
        if (object->symbols[i].address < MEMORY_WORDS)
            memset(used + object->symbols[i].address, true, object->symbols[i].words);
    for (uint32_t i = 0; i < object->descriptor_count; i++)
        if (object->descriptors[i].preloaded == NO_REGISTER)
            memset(used + object->descriptors[i].address, true, DESCRIPTOR_WORDS);
    uint32_t words = 0;
    for (int address = 0; address < MEMORY_WORDS; address++) words += !used[address];
    return words;
}

void location_append(GString *out, const Location *location) {
    for (; location; location = location->caller) {
        g_string_append_printf(out, "%s:%u", location->file, location->line);
        if (location->function) g_string_append_printf(out, "[%s]", location->function);
        if (location->caller) g_string_append(out, " < @");
    }
}
