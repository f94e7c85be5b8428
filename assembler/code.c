// Instructions and their operands.
#include "assembler/assembler.h"
#include "assembler/assembly.h"

typedef struct CodeBuilder {
    YetiAssembly *assembly;
    GPtrArray *messages; // each text once, in the order of first use
    GHashTable *message_numbers;
} CodeBuilder;

ScalarType immediate_type(Opcode opcode, int position) {
    const OpcodeInfo *info = &opcode_info[opcode];
    // fmov32, fnegs and their kin work on bits, but their constants are written as floats.
    bool of_floats = info->computes && info->mnemonic[0] == 'f';
    switch (info->classes[position]) {
    case CLASS_F16: return SCALAR_HP;
    case CLASS_F32: return SCALAR_SP;
    case CLASS_F19: return SCALAR_EP;
    case CLASS_U16: return of_floats ? SCALAR_HP : SCALAR_U16;
    case CLASS_U32: return of_floats ? SCALAR_SP : SCALAR_U32;
    case CLASS_S16: return SCALAR_S16;
    default: return SCALAR_S32;
    }
}

static Operand memory_operand(YetiAssembly *assembly, const YetiNode *node) {
    YetiValue value = evaluate(assembly, node->children);
    if (value.kind != VALUE_REGISTER)
        return (Operand){OPERAND_MEMORY, 0,
                         value_between(assembly, value, node->children->span, 0, UINT16_MAX)};
    Operand base = value.operand;
    uint16_t offset = value_between(assembly, integer_value(value.integer), node->children->span,
                                    -UINT16_MAX, UINT16_MAX);
    if (base.kind == OPERAND_REGISTER) return (Operand){OPERAND_INDEXED, base.number, offset};
    if (base.kind == OPERAND_SP) return (Operand){OPERAND_STACK, 0, offset};
    if (base.kind == OPERAND_DSR && !offset) return (Operand){OPERAND_VECTOR, base.number, 0};
    diag_error(assembly->diagnostics, node->span,
               "expected [address], [Rn+offset], [SP+offset] or [Txx]");
    return (Operand){0};
}

Operand evaluate_operand(YetiAssembly *assembly, const YetiNode *node, ScalarType type) {
    if (node->kind == NODE_MEMORY) return memory_operand(assembly, node);
    YetiValue value = evaluate(assembly, node);
    if (value.kind == VALUE_INVALID) return (Operand){0};
    if (value.kind != VALUE_REGISTER)
        return (Operand){OPERAND_IMMEDIATE, 0, value_bits(assembly, value, node->span, type)};
    if (value.integer)
        diag_error(assembly->diagnostics, node->span, "a register takes an offset only inside [ ]");
    return value.operand;
}

static Operand message_operand(CodeBuilder *builder, const YetiNode *node) {
    YetiValue value = evaluate(builder->assembly, node);
    if (value.kind != VALUE_TEXT) {
        if (value.kind)
            diag_error(builder->assembly->diagnostics, node->span, "a message is needed here");
        return (Operand){0};
    }
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->message_numbers, value.text));
    if (!number) {
        g_ptr_array_add(builder->messages, (char *)keep_string(builder->assembly, value.text));
        number = builder->assembly->object->message_count = builder->messages->len;
        g_hash_table_insert(builder->message_numbers, (char *)value.text, GUINT_TO_POINTER(number));
    }
    return (Operand){OPERAND_IMMEDIATE, 0, number - 1};
}

static void warn_of_unloaded_descriptor(YetiAssembly *assembly, const YetiNode *node) {
    const Statement *named =
        node->kind == NODE_MEMORY ? declaration_of(assembly, node->children) : NULL;
    if (!named || named->kind < STATEMENT_VECTOR || named->kind > STATEMENT_SEND ||
        named->resolved.kind != VALUE_INTEGER)
        return;
    diag_warning(assembly->diagnostics, node->span,
                 "this is the memory of a descriptor, not the vector that it describes");
    diag_hint(assembly->diagnostics, "declare it with register(Txx), or load it and write [Txx]");
}

static Operand build_operand(CodeBuilder *builder, Opcode opcode, int position,
                             const YetiNode *node) {
    YetiAssembly *assembly = builder->assembly;
    OperandClass class = opcode_info[opcode].classes[position];
    if (class == CLASS_MESSAGE) return message_operand(builder, node);
    if (class == CLASS_QUEUE)
        return (Operand){OPERAND_IMMEDIATE, 0, evaluate_queue(assembly, node, false)};
    if (class_words(class)) warn_of_unloaded_descriptor(assembly, node);
    ScalarType type = immediate_type(opcode, position);
    if (scalar_info[type].is_float) refuse_short_float(assembly, node);
    if (class >= CLASS_TASK)
        assembly->thread_names = class == CLASS_THREADS ? THREAD_AS_BIT : THREAD_AS_NUMBER;
    Operand operand = evaluate_operand(assembly, node, type);
    assembly->thread_names = THREAD_AS_ADDRESS;
    return operand;
}

static void hint_form(YetiAssembly *assembly, Opcode opcode) {
    g_autoptr(GString) form = g_string_new(NULL);
    instruction_form_append(form, opcode);
    diag_hint(assembly->diagnostics, "the form is '%s'", form->str);
}

// Finds the node for each position. The values that a trap shows may be left out.
static bool match_operands(YetiAssembly *assembly, const Statement *statement,
                           const YetiNode **nodes) {
    Opcode opcode = statement->word->code;
    const OperandClass *classes = opcode_info[opcode].classes;
    const YetiNode *source = statement->sources;
    nodes[0] = statement->destination;
    bool matches = !nodes[0] == !classes[0];
    for (int i = 1; i < OPERAND_COUNT && classes[i]; i++) {
        nodes[i] = source;
        matches &= source || (opcode == OP_TRAP && i > 1);
        if (source) source = source->next;
    }
    if (matches && !source) return true;
    diag_error(assembly->diagnostics, statement->span, "these are not the operands of %s",
               statement->word->name);
    hint_form(assembly, opcode);
    return false;
}

static uint8_t build_guard(YetiAssembly *assembly, const YetiNode *node) {
    if (!node) return 0;
    Operand operand = node->literal.operand;
    if (operand.kind != OPERAND_PREDICATE || operand.number >= PREDICATE_COUNT)
        return diag_error(assembly->diagnostics, node->span, "a guard is P0, P1 or P2");
    return operand.number + 1;
}

// Whether the destination is plainly aimed at the routing registers.
static bool aims_at_routing(const YetiAssembly *assembly, const Instruction *instruction) {
    Operand target = instruction->operands[0];
    int words = class_words(opcode_info[instruction->opcode].classes[0]);
    if (target.kind == OPERAND_MEMORY || target.kind == OPERAND_INDEXED)
        return touches_routing((int)target.value, words);
    const Statement *vector =
        target.kind == OPERAND_VECTOR ? assembly->preloaded[target.number] : NULL;
    return vector && touches_routing(assembly->object->descriptors[vector->index].base, words);
}

static void check_instruction(YetiAssembly *assembly, uint32_t index,
                              const YetiNode *const *nodes) {
    const Instruction *instruction = &assembly->object->code[index];
    int position = 0;
    const char *flaw = object_instruction_flaw(assembly->object, index, &position);
    if (!flaw || !instruction->operands[position].kind) return;
    diag_error(assembly->diagnostics, nodes[position]->span, "%s", flaw);
    if (g_str_has_suffix(flaw, "needed here")) hint_form(assembly, instruction->opcode);
}

static void build_instruction(CodeBuilder *builder, uint32_t index) {
    YetiAssembly *assembly = builder->assembly;
    const Statement *statement = assembly->instructions->pdata[index];
    Object *object = assembly->object;
    object->locations[index] = statement_location(assembly, statement);
    object->statements[index] = statement->marks & MARK_STATEMENT;
    Instruction *instruction = &object->code[index];
    *instruction = (Instruction){statement->word->code, build_guard(assembly, statement->guard),
                                 .negated = statement->marks & MARK_NEGATED};
    const YetiNode *nodes[OPERAND_COUNT] = {0};
    if (!match_operands(assembly, statement, nodes)) return;
    int errors = assembly->diagnostics->errors;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        if (nodes[i])
            instruction->operands[i] = build_operand(builder, instruction->opcode, i, nodes[i]);
        else if (opcode_info[instruction->opcode].classes[i])
            instruction->operands[i].kind = OPERAND_IMMEDIATE;
    }
    instruction->routing =
        statement->marks & MARK_ROUTING || aims_at_routing(assembly, instruction);
    if (assembly->diagnostics->errors == errors) check_instruction(assembly, index, nodes);
}

void build_code(YetiAssembly *assembly) {
    Object *object = assembly->object;
    object->code = ARENA_NEW(object->arena, Instruction, object->code_count);
    object->locations = ARENA_NEW(object->arena, const Location *, object->code_count);
    object->statements = ARENA_NEW(object->arena, bool, object->code_count);
    CodeBuilder builder = {assembly, arena_list(object->arena),
                           arena_table(assembly->scratch, g_str_hash, g_str_equal)};
    for (uint32_t i = 0; i < object->code_count; i++) build_instruction(&builder, i);
    object->messages = (const char **)builder.messages->pdata;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_INDEPENDENT, STATEMENT_INDEPENDENT)
        object->independent = true;
}
