#include "lib/formats/object.h"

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
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    bool leaves = info->effect == EFFECT_JUMP || instruction->opcode == OP_TRAP ||
                  (info->effect == EFFECT_SCHEDULE && info->schedule == SCHEDULE_FINISH);
    return !leaves || instruction->guard;
}

// Carbide has no `call`. It writes `imov16 R0 = IP; add16 [--SP] = R0, 6; jmp f;`.
bool object_calls(const Object *object, uint32_t index) {
    const Instruction *jump = &object->code[index];
    if (opcode_info[jump->opcode].effect == EFFECT_CALL) return true;
    if (opcode_info[jump->opcode].effect != EFFECT_JUMP || jump->guard || index < 2) return false;
    const Operand *copy = jump[-2].operands, *push = jump[-1].operands;
    return copy[1].kind == OPERAND_IP && jump[-1].opcode == OP_ADD16 &&
           push[0].kind == OPERAND_PUSH && push[1].kind == copy[0].kind &&
           push[1].number == copy[0].number && push[2].kind == OPERAND_IMMEDIATE &&
           push[2].value == 3 * INSTRUCTION_WORDS;
}

const char *object_queue_name(const Object *object, int queue, bool input) {
    if (queue >= FABRIC_QUEUES) return object->fifos[queue - FABRIC_QUEUES].name;
    return (input ? object->inputs : object->outputs)[queue].name;
}

// Of `count` items that are sorted by `field`, the last whose field is at most `most`; or NULL.
#define LAST_AT_MOST(items, count, field, most)                                                    \
    ({                                                                                             \
        uint32_t low = 0, high = (count);                                                          \
        while (low < high) {                                                                       \
            uint32_t middle = (low + high) / 2;                                                    \
            if ((items)[middle].field <= (most))                                                   \
                low = middle + 1;                                                                  \
            else                                                                                   \
                high = middle;                                                                     \
        }                                                                                          \
        low ? &(items)[low - 1] : NULL;                                                            \
    })

const Label *object_label_before(const Object *object, uint32_t index) {
    return LAST_AT_MOST(object->labels, object->label_count, instruction, index);
}

bool object_is_labelled(const Object *object, uint32_t index) {
    const Label *label = object_label_before(object, index);
    return label && label->instruction == index;
}

static int by_address(const void *first, const void *second) {
    return (int)((const NamedRange *)first)->address - (int)((const NamedRange *)second)->address;
}

static void add_named_range(GArray *named_ranges, const char *name, uint32_t address,
                            uint32_t words) {
    if (words)
        g_array_append_vals(named_ranges, &(NamedRange){name, address, address + words, NULL}, 1);
}

void object_index_names(Object *object) {
    GArray *found = arena_array(object->arena, sizeof(NamedRange));
    // Backwards, and the sort is stable, so that a search ends at the first that was declared.
    for (uint32_t i = object->symbol_count; i--;) {
        const Symbol *symbol = &object->symbols[i];
        add_named_range(found, symbol->name, symbol->address, symbol->words);
    }
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        const Descriptor *descriptor = &object->descriptors[i];
        add_named_range(found, descriptor->name, descriptor->address,
                        descriptor->preloaded == NO_REGISTER);
    }
    g_array_sort(found, by_address);
    NamedRange *named_ranges = object->named_ranges = (NamedRange *)found->data;
    object->named_range_count = found->len;
    for (guint i = 0; i < found->len; i++) {
        const NamedRange *before = i ? named_ranges[i - 1].furthest : NULL;
        named_ranges[i].furthest =
            before && before->end > named_ranges[i].end ? before : &named_ranges[i];
    }
}

const NamedRange *object_named_range_at(const Object *object, uint32_t address) {
    const NamedRange *nearest =
        LAST_AT_MOST(object->named_ranges, object->named_range_count, address, address);
    if (!nearest || address < nearest->end) return nearest;
    return address < nearest->furthest->end ? nearest->furthest : NULL;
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
    memset(used + object->origin, true, object_code_words(object));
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
