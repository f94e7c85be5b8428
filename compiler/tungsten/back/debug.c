// Tells the debugger where the variables are. Under `debug` each has a fixed home in memory, so all
// there is to find is the stretch of code in which it is in scope.
#include "assembler/assembler.h"
#include "compiler/tungsten/back/listing.h"

typedef struct Scope {
    const Local *local;
    uint32_t first, end; // instructions, counted from the start of the routine
} Scope;

typedef struct Writer {
    Listing *listing;
    GHashTable *records; // their names, by type
} Writer;

static void write_typed(Writer *writer, const Type *type, const char *name) {
    GString *out = writer->listing->out;
    const Type *element = type_innermost(type);
    if (element->kind == TYPE_RECORD)
        yeti_name_append(g_string_append(out, "record "),
                         g_hash_table_lookup(writer->records, element));
    else
        g_string_append(out, scalar_info[element->scalar].name);
    yeti_name_append(g_string_append_c(out, ' '), name);
    write_dimensions(out, type);
}

static void write_record(Writer *writer, const Type *type) {
    type = type_innermost(type);
    if (type->kind != TYPE_RECORD || g_hash_table_contains(writer->records, type)) return;
    for (int i = 0; i < type->record.member_count; i++)
        write_record(writer, type->record.members[i].type);
    GString *out = writer->listing->out;
    const char *name =
        unique_name(writer->listing, type->record.tag ? type->record.tag : "untagged");
    g_hash_table_insert(writer->records, (void *)type, (void *)name);
    yeti_name_append(g_string_append(out, "record "), name);
    g_string_append_printf(out, " size(%u) {", type->words);
    for (int i = 0; i < type->record.member_count; i++) {
        const Member *member = &type->record.members[i];
        g_string_append_c(out, ' ');
        write_typed(writer, member->type, member->name);
        g_string_append_printf(out, " offset(%u);", member->offset);
    }
    g_string_append(out, " }\n");
}

// `routine` is NULL for a variable that is visible everywhere.
static void write_local(Writer *writer, Scope scope, const char *routine) {
    GString *out = writer->listing->out;
    const Variable *variable = scope.local->variable;
    Binding binding = scope.local->binding;
    write_record(writer, variable->type);
    g_string_append(out, "variable ");
    write_typed(writer, variable->type, variable->name);
    g_string_append(out, binding.pointer ? " via([" : " at([");
    if (binding.pointer) binding.home = (Memory){binding.pointer, 0};
    write_address(writer->listing, binding.home.storage, binding.home.offset);
    g_string_append(out, "])");
    for (int i = 0; routine && i < 2; i++) {
        yeti_name_append(g_string_append(out, i ? ", " : " scope("), routine);
        g_string_append_printf(out, i ? "+%u)" : "+%u",
                               INSTRUCTION_WORDS * (i ? scope.end : scope.first));
    }
    g_string_append(out, "; ");
    Site declared = *scope.local->declared;
    declared.span = variable->span;
    declared.line = span_line(variable->span);
    write_site(out, &declared);
}

static void write_scopes(Writer *writer, const AsmRoutine *routine) {
    g_autoptr(GHashTable) scopes = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) order = g_ptr_array_new_with_free_func(g_free);
    uint32_t index = 0;
    EACH (AsmBlock, block, routine->blocks) {
        EACH (AsmInstruction, instruction, block->code) {
            for (Local *local = instruction->site->locals; local; local = local->earlier) {
                Scope *scope = g_hash_table_lookup(scopes, local);
                if (!scope) {
                    scope = g_memdup2(&(Scope){local, index, index}, sizeof(Scope));
                    g_hash_table_insert(scopes, local, scope);
                    g_ptr_array_add(order, scope);
                }
                scope->end = index + 1;
            }
            index++;
        }
    }
    const AsmBlock *entry = routine->blocks->pdata[0];
    EACH (Scope, scope, order) write_local(writer, *scope, entry->name);
}

static void write_parameter(Writer *writer, const Parameter *parameter) {
    GString *out = g_string_append(writer->listing->out, "variable ");
    write_typed(writer, type_scalar(parameter->type), parameter->name);
    g_string_append_printf(out, " at(0x%x);\n", parameter->bits);
}

void write_variables(Listing *listing) {
    g_autoptr(GHashTable) records = g_hash_table_new(NULL, NULL);
    Writer writer = {listing, records};
    g_string_append_c(listing->out, '\n');
    const Program *program = listing->assembly->module->program;
    for (int i = 0; i < program->parameter_count; i++)
        write_parameter(&writer, program->parameters[i]);
    for (const Local *local = listing->assembly->module->globals; local; local = local->earlier)
        write_local(&writer, (Scope){.local = local}, NULL);
    EACH (AsmRoutine, routine, listing->assembly->routines) write_scopes(&writer, routine);
}
