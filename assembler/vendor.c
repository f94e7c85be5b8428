// What the vendor's compilers write, and ours does not.
#include "assembler/assembly.h"

#include <string.h>

bool is_empty_blocked_task(const Statement *statement) {
    if (statement->kind != STATEMENT_TASK || !statement->next ||
        statement->next->kind != STATEMENT_BLOCK_END)
        return false;
    const YetiNode *status = item_value(statement->attributes, "status");
    return is_word(status, "block") && !status->next && item_value(statement->attributes, "id");
}

// Carbide declares one for each input queue, so that a wavelet's arrival starts nothing.
bool drop_idle_data_task(YetiAssembly *assembly, Statement *task) {
    YetiValue id = evaluate(assembly, item_value(task->attributes, "id"));
    if (id.kind && (id.kind != VALUE_INTEGER || id.integer < 0 || id.integer >= MAIN_TASK))
        return false;
    check_attributes(assembly, task, "id status");
    task->kind = task->next->kind = STATEMENT_DROPPED;
    return true;
}

void refuse_short_float(YetiAssembly *assembly, const YetiNode *node) {
    if (node->kind != NODE_LITERAL || !node->literal.bits || !node->literal.integer ||
        node->span.end - node->span.start > strlen("0xff") ||
        g_ascii_tolower(node->span.source->text[node->span.start + 1]) != 'x')
        return;
    unsigned bits = (unsigned)node->literal.integer;
    diag_error(assembly->diagnostics, node->span,
               "0x%x is a short float constant of the vendor's earlier compiler, whose encoding "
               "is not public",
               bits);
    diag_hint(assembly->diagnostics,
              "write its value, as in 0.0; or 0x%04x for the tiny float with these bits", bits);
}

static bool is_unnamed_with_color(const Queue *queue, Integer color) {
    return queue->name && parse_register(queue->name, &(YetiValue){0}) && queue->color == color;
}

bool is_color_of_unnamed_queue(const Object *object, Integer color) {
    for (int i = 0; i < FABRIC_QUEUES; i++)
        if (is_unnamed_with_color(&object->inputs[i], color) ||
            is_unnamed_with_color(&object->outputs[i], color))
            return true;
    return false;
}

// The descriptor registers that hold vectors, and never anything else.
static uint64_t vector_registers(const Object *object) {
    g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL); // the vectors' addresses
    uint64_t vectors = 0, others = 0;
    for (uint32_t i = 0; i < object->descriptor_count; i++) {
        const Descriptor *descriptor = &object->descriptors[i];
        bool is_vector = descriptor->kind == DESCRIPTOR_VECTOR;
        if (descriptor->preloaded != NO_REGISTER)
            *(is_vector ? &vectors : &others) |= UINT64_C(1) << descriptor->preloaded;
        else if (is_vector)
            g_hash_table_add(stored, GUINT_TO_POINTER(descriptor->address));
    }
    for (const Instruction *at = object->code; at < object->code + object->code_count; at++) {
        if (!opcode_does(at->opcode, DSR_LOAD)) continue;
        bool is_vector = at->operands[1].kind == OPERAND_MEMORY &&
                         g_hash_table_contains(stored, GUINT_TO_POINTER(at->operands[1].value));
        *(is_vector ? &vectors : &others) |= UINT64_C(1) << at->operands[0].number;
    }
    return vectors & ~others;
}

// The register whose base this instruction stores to, or NO_REGISTER.
static int stored_base(const Instruction *store) {
    enum { BASE_WORD = 1 };
    bool copies =
        store->opcode == OP_ST16 || store->opcode == OP_IMOV16 || store->opcode == OP_MOVC16;
    uint32_t word = store->operands[0].value - MAPPED_DSRS;
    if (!copies || instruction_is_vector(store) || store->operands[0].kind != OPERAND_MEMORY ||
        word >= DSR_COUNT * DESCRIPTOR_WORDS || word % DESCRIPTOR_WORDS != BASE_WORD)
        return NO_REGISTER;
    return (int)word / DESCRIPTOR_WORDS;
}

// The layout of a descriptor's other words is not public, so any other use of them is a fault.
void convert_stores_to_bases(Object *object) {
    static const Opcode setters[] = {OP_SETS0A, OP_SETS1A, OP_SETDA};
    uint64_t vectors = vector_registers(object);
    for (Instruction *at = object->code; at < object->code + object->code_count; at++) {
        int number = stored_base(at);
        if (number == NO_REGISTER || !(vectors >> number & 1)) continue;
        at->opcode = setters[number * G_N_ELEMENTS(setters) / DSR_COUNT];
        at->operands[0] = (Operand){OPERAND_DSR, number, 0};
    }
}
