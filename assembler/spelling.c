// How names, operands and instructions are written.
#include "assembler/assembler.h"
#include "assembler/assembly.h"

#include <string.h>

static void append_quoted(GString *out, const char *text, char quote) {
    g_string_append_c(out, quote);
    for (; *text; text++) {
        if (*text == quote || *text == '\\') g_string_append_c(out, '\\');
        if (g_ascii_iscntrl(*text))
            g_string_append_printf(out, "\\x%02x", *text);
        else
            g_string_append_c(out, *text);
    }
    g_string_append_c(out, quote);
}

void yeti_string_append(GString *out, const char *text) { append_quoted(out, text, '"'); }

bool yeti_register(const char *name, Operand *operand) {
    YetiValue value = {0};
    bool found = parse_register(name, &value) && value.kind == VALUE_REGISTER;
    *operand = value.operand;
    return found;
}

void yeti_name_append(GString *out, const char *name) {
    bool plain = !name[strspn(name, NAME_CHARACTERS)];
    if (plain && !g_ascii_isdigit(*name) && !parse_register(name, &(YetiValue){0}))
        g_string_append(out, name);
    else
        append_quoted(out, name, '`');
}

void address_append(GString *out, const Object *object, uint32_t address) {
    const NamedRange *range = object_named_range_at(object, address);
    if (!range) {
        g_string_append_printf(out, "0x%x", address);
    } else if (address == range->address) {
        yeti_name_append(out, range->name);
    } else {
        yeti_name_append(g_string_append_c(out, '('), range->name);
        g_string_append_printf(out, "+0x%x)", address - range->address);
    }
}

static void append_offset(GString *out, uint16_t offset) {
    if (offset > INT16_MAX)
        g_string_append_printf(out, "-0x%x", (uint16_t)-offset);
    else if (offset)
        g_string_append_printf(out, "+0x%x", offset);
    g_string_append_c(out, ']');
}

void operand_append(GString *out, const Object *object, Operand operand) {
    static const char *const forms[OPERAND_KIND_COUNT] = {
        [OPERAND_NONE] = "",         [OPERAND_REGISTER] = "R%x",    [OPERAND_PAIR] = "D%x",
        [OPERAND_PREDICATE] = "P%x", [OPERAND_ACCUMULATOR] = "A%x", [OPERAND_SP] = "SP",
        [OPERAND_IP] = "IP",         [OPERAND_JTR] = "JTR0",        [OPERAND_IMMEDIATE] = "0x%x",
        [OPERAND_MEMORY] = "[",      [OPERAND_INDEXED] = "[R%x",    [OPERAND_STACK] = "[SP",
        [OPERAND_PUSH] = "[--SP]",   [OPERAND_POP] = "[SP++]",      [OPERAND_VECTOR] = "[T%02x]",
        [OPERAND_DSR] = "T%02x",
    };
    g_string_append_printf(out, forms[operand.kind],
                           operand.kind == OPERAND_IMMEDIATE ? operand.value : operand.number);
    if (operand.kind == OPERAND_MEMORY) address_append(out, object, operand.value);
    if (operand.kind >= OPERAND_MEMORY && operand.kind <= OPERAND_STACK)
        append_offset(out, operand.kind == OPERAND_MEMORY ? 0 : operand.value);
}

const char *yeti_hex_prefix(Opcode opcode, int position, uint32_t bits) {
    bool is_short =
        bits && bits <= UINT8_MAX && scalar_info[immediate_type(opcode, position)].is_float;
    return is_short ? "0x00" : "0x";
}

static const char *label_at(const Object *object, uint32_t address) {
    uint32_t index = 0;
    bool labelled = object_index(object, address, &index) && object_is_labelled(object, index);
    return labelled ? object_label_before(object, index)->name : NULL;
}

static void append_source(GString *out, const Object *object, const Instruction *instruction,
                          int position) {
    Operand operand = instruction->operands[position];
    OperandClass class = opcode_info[instruction->opcode].classes[position];
    bool jumps = opcode_takes_label(instruction->opcode, position);
    const char *label =
        jumps && operand.kind == OPERAND_IMMEDIATE ? label_at(object, operand.value) : NULL;
    if (label)
        yeti_name_append(out, label);
    else if (class == CLASS_MESSAGE)
        yeti_string_append(out, object->messages[operand.value]);
    else if (operand.kind == OPERAND_IMMEDIATE)
        g_string_append_printf(out, "%s%x",
                               yeti_hex_prefix(instruction->opcode, position, operand.value),
                               operand.value);
    else
        operand_append(out, object, operand);
}

static const char *separator(const OpcodeInfo *info, int position) {
    return position > 1 ? ", " : position && info->classes[0] ? " = " : " ";
}

void instruction_append(GString *out, const Object *object, uint32_t index) {
    const Instruction *instruction = &object->code[index];
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    if (instruction->routing) g_string_append(out, "routing ");
    if (instruction->guard)
        g_string_append_printf(out, "%sP%d? ", instruction->negated ? "!" : "",
                               instruction->guard - 1);
    g_string_append(out, info->mnemonic);
    for (int i = 0; i < OPERAND_COUNT; i++) {
        if (!info->classes[i]) continue;
        g_string_append(out, separator(info, i));
        append_source(out, object, instruction, i);
    }
}

void instruction_form_append(GString *out, Opcode opcode) {
    static const char *const class_names[] = {
        [CLASS_U16] = "u16",       [CLASS_S16] = "s16",         [CLASS_F16] = "hp",
        [CLASS_U32] = "u32",       [CLASS_S32] = "s32",         [CLASS_F32] = "sp",
        [CLASS_F19] = "ep",        [CLASS_PRED] = "Pn",         [CLASS_DSR] = "Txx",
        [CLASS_QUAD] = "[memory]", [CLASS_LABEL] = "label",     [CLASS_MESSAGE] = "message",
        [CLASS_TASK] = "task",     [CLASS_THREADS] = "threads", [CLASS_QUEUE] = "queue",
        [CLASS_LOOP] = "loop",     [CLASS_EVENT] = "event",     [CLASS_NUMBER] = "number",
    };
    const OpcodeInfo *info = &opcode_info[opcode];
    g_string_append(out, info->mnemonic);
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (info->classes[i])
            g_string_append_printf(out, "%s%s", separator(info, i), class_names[info->classes[i]]);
}
