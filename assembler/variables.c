// `record` and `variable`, which describe the source's variables to the debugger.
#include "assembler/assembly.h"

// `records` maps the names of those declared so far.
static DataType build_type(YetiAssembly *assembly, const Statement *statement,
                           GHashTable *records) {
    DataType type = {0};
    if (statement->type->code != RECORD_TYPE)
        type.scalar = statement->type->code;
    else if (!(type.record = g_hash_table_lookup(records, statement->type->name)))
        diag_error(assembly->diagnostics, statement->type->span, "no earlier record has this name");
    evaluate_shape(assembly, statement, &type);
    return type;
}

static void build_record(YetiAssembly *assembly, const Statement *statement, GHashTable *records) {
    Record *record = &assembly->object->records[statement->index];
    check_attributes(assembly, statement, "size");
    required_item(assembly, statement, statement->attributes, "size", "size(4)");
    record->name = keep_string(assembly, statement->word->name);
    record->words = item_between(assembly, statement->attributes, "size", 0, UINT16_MAX, 0);
    for (const Statement *at = statement->next; at && at->kind == STATEMENT_MEMBER; at = at->next)
        record->member_count++;
    record->members = ARENA_NEW(assembly->object->arena, RecordMember, record->member_count);
    const Statement *member = statement->next;
    for (uint32_t i = 0; i < record->member_count; i++, member = member->next) {
        check_attributes(assembly, member, "offset");
        record->members[i] = (RecordMember){
            keep_string(assembly, member->word->name), build_type(assembly, member, records),
            item_between(assembly, member->attributes, "offset", 0, record->words, 0)};
        if (record->members[i].offset + data_type_words(&record->members[i].type, 0) >
            record->words)
            diag_error(assembly->diagnostics, member->span, "this runs past the end of its record");
    }
    if (!g_hash_table_insert(records, (char *)record->name, record))
        diag_error(assembly->diagnostics, statement->span, "'%s' is declared twice", record->name);
}

// The index of the instruction at an address, which may also be the end of the code.
static uint32_t scope_edge(YetiAssembly *assembly, const YetiNode *node, uint32_t least) {
    const Object *object = assembly->object;
    uint32_t address = evaluate_between(assembly, node, object_address(object, least),
                                        object_address(object, object->code_count));
    return (address - object->origin) / INSTRUCTION_WORDS;
}

static void build_place(YetiAssembly *assembly, const Statement *statement,
                        DebugVariable *variable) {
    const YetiNode *at = item_value(statement->attributes, "at"),
                   *via = item_value(statement->attributes, "via");
    if (!at && !via) return;
    if (at && via) diag_error(assembly->diagnostics, via->span, "give at() or via(), not both");
    const YetiNode *place = via ? via : at;
    variable->indirect = via != NULL;
    variable->place = evaluate_operand(assembly, place, via ? SCALAR_U16 : variable->type.scalar);
    const char *flaw = variable_flaw(variable);
    if (flaw) diag_error(assembly->diagnostics, place->span, "%s", flaw);
}

static void build_variable(YetiAssembly *assembly, const Statement *statement,
                           GHashTable *records) {
    DebugVariable *variable = &assembly->object->variables[statement->index];
    check_attributes(assembly, statement, "at via scope");
    *variable = (DebugVariable){
        keep_string(assembly, statement->word->name), build_type(assembly, statement, records),
        statement_location(assembly, statement), .end = assembly->object->code_count};
    const YetiNode *scope = item_value(statement->attributes, "scope");
    if (scope && scope->next) {
        variable->first = scope_edge(assembly, scope, 0);
        variable->end = scope_edge(assembly, scope->next, variable->first);
    }
    build_place(assembly, statement, variable);
}

void build_variables(YetiAssembly *assembly) {
    Object *object = assembly->object;
    g_autoptr(GHashTable) records = g_hash_table_new(g_str_hash, g_str_equal);
    number_statements(assembly, STATEMENT_MEMBER, STATEMENT_MEMBER);
    object->record_count = number_statements(assembly, STATEMENT_RECORD, STATEMENT_RECORD);
    object->records = ARENA_NEW(object->arena, Record, object->record_count);
    FOR_DECLARATIONS (statement, assembly, STATEMENT_RECORD, STATEMENT_RECORD)
        build_record(assembly, statement, records);
    object->variable_count = number_statements(assembly, STATEMENT_VARIABLE, STATEMENT_VARIABLE);
    object->variables = ARENA_NEW(object->arena, DebugVariable, object->variable_count);
    FOR_DECLARATIONS (statement, assembly, STATEMENT_VARIABLE, STATEMENT_VARIABLE)
        build_variable(assembly, statement, records);
}
