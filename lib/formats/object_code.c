// The encoding of instructions: 32 bits each, little-endian.
//
//    31 30    25 24    19 18    13  12   11   10  9   8 7       0
//   +--+--------+--------+--------+---+----+----+-----+--------+
//   |0 |   b    |   a    |   d    | 0 |rout| !  |guard| opcode |   short operands
//   +--+--------+--------+--------+---+----+----+-----+--------+
//   |   row of .operands          | 1 |rout| !  |guard| opcode |   any others
//   +-----------------------------+---+----+----+-----+--------+
//
// A short operand is an index into the runs below. A row of .operands holds d, a, b and c, each as
// its kind (8 bits), its register's number (8) and its value (32). No two rows are equal.
#include "lib/formats/object_file.h"

enum {
    GUARD_SHIFT = 8,
    NEGATED = 1 << 10,
    ROUTING = 1 << 11,
    IN_ROW = 1 << 12,
    OPERANDS_SHIFT = 13,
    SHORT_BITS = 6,
    SHORT_CODES = 1 << SHORT_BITS,
    SHORT_OPERANDS = 3,
    INSTRUCTION_BYTES = 4,
    OPERAND_BYTES = 6,
    ROW_BYTES = OPERAND_COUNT * OPERAND_BYTES,
};
_Static_assert(OPCODE_COUNT <= 1 << GUARD_SHIFT, "an opcode has 8 bits");

// Each run numbers registers of one kind. The codes after them are the constants from 0 up.
static const struct Run {
    uint8_t kind, count, spacing;
} runs[] = {
    {OPERAND_NONE, 1, 1},
    {OPERAND_REGISTER, REGISTER_COUNT, 1},
    {OPERAND_PAIR, REGISTER_COUNT / 2, 2},
    {OPERAND_PREDICATE, PREDICATE_COUNT, 1},
    {OPERAND_ACCUMULATOR, ACCUMULATOR_COUNT, 1},
    {OPERAND_SP, 1, 1},
    {OPERAND_PUSH, 1, 1},
    {OPERAND_POP, 1, 1},
};

// SHORT_CODES for an operand that has no short form.
static uint32_t short_code(Operand operand) {
    uint32_t code = 0;
    for (const struct Run *run = runs; run < runs + G_N_ELEMENTS(runs); code += run++->count)
        if (run->kind == operand.kind) return code + operand.number / run->spacing;
    bool small = operand.kind == OPERAND_IMMEDIATE && operand.value < SHORT_CODES - code;
    return small ? code + operand.value : SHORT_CODES;
}

static Operand short_operand(uint32_t code) {
    for (const struct Run *run = runs; run < runs + G_N_ELEMENTS(runs); code -= run++->count)
        if (code < run->count) return (Operand){run->kind, code * run->spacing, 0};
    return (Operand){OPERAND_IMMEDIATE, 0, code};
}

static bool encode_short(const Operand *operands, uint32_t *field) {
    *field = 0;
    for (int i = 0; i < SHORT_OPERANDS; i++) {
        uint32_t code = short_code(operands[i]);
        if (code == SHORT_CODES) return false;
        *field |= code << i * SHORT_BITS;
    }
    return operands[SHORT_OPERANDS].kind == OPERAND_NONE;
}

static guint hash_row(const void *row) {
    guint hash = 0;
    for (const Operand *at = row, *end = at + OPERAND_COUNT; at < end; at++)
        hash = (hash + (at->value ^ at->kind << 24 ^ at->number << 16)) * 0x01000193;
    return hash;
}

static gboolean rows_equal(const void *first, const void *second) {
    const Operand *a = first, *b = second;
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (a[i].kind != b[i].kind || a[i].number != b[i].number || a[i].value != b[i].value)
            return false;
    return true;
}

static uint32_t find_row(GHashTable *rows, const Operand *operands, GByteArray *section) {
    void *found = NULL;
    if (g_hash_table_lookup_extended(rows, operands, NULL, &found)) return GPOINTER_TO_UINT(found);
    uint32_t row = g_hash_table_size(rows);
    g_hash_table_insert(rows, (void *)operands, GUINT_TO_POINTER(row));
    for (int i = 0; i < OPERAND_COUNT; i++) {
        bytes_put(section, operands[i].kind | operands[i].number << 8, 2);
        bytes_put(section, operands[i].value, 4);
    }
    return row;
}

void code_encode(const Object *object, GByteArray *text, GByteArray *operands) {
    g_autoptr(GHashTable) rows = g_hash_table_new(hash_row, rows_equal);
    for (const Instruction *at = object->code; at < object->code + object->code_count; at++) {
        uint32_t word = at->opcode | at->guard << GUARD_SHIFT, field = 0;
        word |= at->negated * NEGATED | at->routing * ROUTING;
        if (!encode_short(at->operands, &field)) {
            word |= IN_ROW;
            field = find_row(rows, at->operands, operands);
        }
        bytes_put(text, word | field << OPERANDS_SHIFT, INSTRUCTION_BYTES);
    }
}

static bool decode_row(Cursor row, Operand *operands) {
    for (Operand *operand = operands; operand < operands + OPERAND_COUNT; operand++) {
        cursor_copy(&row, &operand->kind, 1);
        cursor_copy(&row, &operand->number, 1);
        operand->value = cursor_u32(&row);
        bool has_value = operand->kind >= OPERAND_IMMEDIATE && operand->kind <= OPERAND_STACK;
        if (operand->value && !has_value) return false;
    }
    return !row.overran;
}

static bool decode(uint32_t word, Cursor rows, Instruction *instruction) {
    *instruction = (Instruction){.opcode = (uint8_t)word,
                                 .guard = word >> GUARD_SHIFT & 3,
                                 .negated = word & NEGATED,
                                 .routing = word & ROUTING};
    if (instruction->negated && !instruction->guard) return false;
    size_t field = word >> OPERANDS_SHIFT;
    if (word & IN_ROW)
        return cursor_take(&rows, field * ROW_BYTES) && decode_row(rows, instruction->operands);
    for (int i = 0; i < SHORT_OPERANDS; i++, field >>= SHORT_BITS)
        instruction->operands[i] = short_operand(field % SHORT_CODES);
    return field == 0;
}

bool code_decode(Object *object, Cursor text, Cursor operands) {
    size_t count = text.left / INSTRUCTION_BYTES;
    if (text.left % INSTRUCTION_BYTES || !count || count > CHECKED_CODE_END / INSTRUCTION_WORDS)
        return false;
    object->code_count = count;
    object->code = ARENA_NEW(object->arena, Instruction, count);
    for (size_t i = 0; i < count; i++)
        if (!decode(cursor_u32(&text), operands, &object->code[i])) return false;
    return true;
}
