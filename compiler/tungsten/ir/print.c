// The IR as text.
#include "compiler/tungsten/ir/ir.h"

static void print_memory(GString *out, Memory memory) {
    g_string_append(out, memory.storage->name);
    if (memory.offset) g_string_append_printf(out, "%+d", memory.offset);
}

static void print_operand(GString *out, const Value *value) {
    if (value->op == IR_ADDRESS) {
        g_string_append_c(out, '&');
        print_memory(out, value->memory);
    } else if (!ir_is_constant(value)) {
        g_string_append_printf(out, "%%%u", value->id);
    } else if (value->width == WIDTH_32) {
        g_string_append_printf(out, "0x%08x", value->bits);
    } else {
        g_string_append_printf(out, "%d", (int16_t)value->bits);
    }
}

static void print_arguments(GString *out, const Value *value, int first, int count) {
    for (int i = 0; i < count; i++) {
        g_string_append(out, i ? ", " : " ");
        print_operand(out, ir_arg(value, first + i));
        if (value->op == IR_PHI)
            g_string_append_printf(out, " from b%d", value->block->predecessors[i]->id);
    }
}

static void print_vector(GString *out, const Value *value) {
    const Vector *vector = value->vector;
    g_string_append_printf(out, " %s, count", ir_opcode_name(vector->opcode));
    print_arguments(out, value, ARG_ELEMENTS, 1);
    g_string_append(out, ", extents");
    print_arguments(out, value, ARG_EXTENTS, vector->rank);
    if (vector->microthread != UNSET)
        g_string_append_printf(out, ", microthread %d", vector->microthread);
    for (int i = 0; i < OPERAND_COUNT && vector->operands[i].kind; i++) {
        const VectorOperand *operand = &vector->operands[i];
        g_string_append(out, i ? ";" : ":");
        if (operand->kind == VECTOR_CHANNEL) {
            g_string_append_printf(out, " %s[]", operand->channel->name);
            continue;
        }
        if (operand->kind == VECTOR_RESULT) g_string_append(out, " result from");
        if (operand->kind == VECTOR_MEMORY)
            print_memory(g_string_append_c(out, ' '), operand->memory);
        print_arguments(out, value, ARG_OPERANDS + i, 1);
        if (operand->kind != VECTOR_MEMORY) continue;
        g_string_append(out, " by");
        print_arguments(out, value, ARG_STRIDES + i * MAX_RANK, vector->rank);
    }
}

static void print_details(GString *out, const Value *value) {
    if (ir_has(value, TRAIT_USES_DESCRIPTOR) || value->op == IR_FLIP)
        g_string_append_printf(out, " %s[]", value->channel->name);
    if (value->op == IR_CALL || value->op == IR_SPAWN)
        g_string_append_printf(out, " %s", value->routine->name);
    if (value->op == IR_CHECK) g_string_append_printf(out, " %s", ir_opcode_name(value->check));
    if (value->op == IR_WATCH) g_string_append_printf(out, " 0x%x", value->event);
    if (value->op == IR_JOIN) g_string_append_printf(out, " 0x%x", value->bits);
    if (value->memory.storage) print_memory(g_string_append_c(out, ' '), value->memory);
    if (value->negated) g_string_append(out, " not");
    print_arguments(out, value, 0, value->count);
    for (int i = 0; !value->next && i < ir_successor_count(value->block); i++)
        g_string_append_printf(out, " %s b%d", i ? "else" : "to", value->block->successors[i]->id);
}

static void print_value(GString *out, const Value *value) {
    static const char *const widths[] = {"", ":16", ":32", ":p"};
    g_string_append(out, "    ");
    if (value->width) g_string_append_printf(out, "%%%u%s = ", value->id, widths[value->width]);
    g_string_append(out, ir_opcode_name(value->op));
    if (value->op == IR_VECTOR)
        print_vector(out, value);
    else
        print_details(out, value);
    g_string_append_printf(out, "  // line %u\n", value->site->line);
}

void ir_print(GString *out, const Module *module) {
    EACH (Routine, routine, module->routines) {
        g_string_append_printf(out, "routine %s\n", routine->name);
        EACH_BLOCK (block, routine) {
            g_string_append_printf(out, "b%d:\n", block->id);
            EACH_VALUE (value, block) print_value(out, value);
        }
    }
}
