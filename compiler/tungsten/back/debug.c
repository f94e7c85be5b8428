// Tells the debugger where the variables are. Under `debug` each has a fixed home in memory, so all
// there is to find is the stretch of code in which it is in scope. Any build also tells the host
// of its probes, and of the symbols that are structs.
#include "assembler/assembler.h"
#include "compiler/tungsten/back/listing.h"

typedef struct VariableScope {
    const Local *local;
    uint32_t first, end; // instructions, counted from the start of the routine
} VariableScope;

typedef struct DebugWriter {
    Listing *listing;
    GHashTable *records; // their names, by type
} DebugWriter;

static void write_typed(DebugWriter *writer, const Type *type, const char *name) {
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

static void write_record(DebugWriter *writer, const Type *type) {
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

static void write_location(Listing *listing, const Local *local) {
    if (local->variable->is_constant) {
        g_string_append_printf(listing->out, " at(0x%x)", local->variable->bits);
        return;
    }
    Storage *pointer = local->binding.pointer;
    Memory memory = pointer ? (Memory){pointer, 0} : local->binding.home;
    g_string_append(listing->out, pointer ? " via([" : " at([");
    write_address(listing, memory.storage, memory.offset);
    g_string_append(listing->out, "])");
}

static void write_head(DebugWriter *writer, const Type *type, const char *name) {
    write_record(writer, type);
    g_string_append(writer->listing->out, "variable ");
    write_typed(writer, type, name);
}

static void write_scope(GString *out, VariableScope scope, const char *routine) {
    yeti_name_append(g_string_append(out, " scope("), routine);
    g_string_append_printf(out, "+%u, ", INSTRUCTION_WORDS * scope.first);
    yeti_name_append(out, routine);
    g_string_append_printf(out, "+%u)", INSTRUCTION_WORDS * scope.end);
}

// `routine` is NULL for a variable that is visible everywhere.
static void write_local(DebugWriter *writer, VariableScope scope, const char *routine) {
    GString *out = writer->listing->out;
    const Variable *variable = scope.local->variable;
    write_head(writer, variable->type, variable->name);
    write_location(writer->listing, scope.local);
    if (routine) write_scope(out, scope, routine);
    g_string_append(out, "; ");
    Site declared = *scope.local->declared;
    declared.span = variable->span;
    declared.line = span_line(variable->span);
    write_site(out, &declared);
}

// A list of locals shares its tail with earlier lists, so each walk stops at the first that it
// knows.
static void write_scopes(DebugWriter *writer, const AsmRoutine *routine) {
    g_autoptr(GPtrArray) lists = g_ptr_array_new(); // by instruction
    EACH (AsmBlock, block, routine->blocks)
        EACH (AsmInstruction, instruction, block->code)
            g_ptr_array_add(lists, instruction->site->locals);
    g_autoptr(GHashTable) ends = g_hash_table_new(NULL, NULL);
    for (guint end = lists->len; end; end--)
        for (Local *local = lists->pdata[end - 1]; local && !g_hash_table_contains(ends, local);
             local = local->earlier)
            g_hash_table_insert(ends, local, GUINT_TO_POINTER(end));
    const AsmBlock *entry = routine->blocks->pdata[0];
    void *end;
    for (guint first = 0; first < lists->len; first++)
        for (Local *local = lists->pdata[first];
             g_hash_table_steal_extended(ends, local, NULL, &end); local = local->earlier)
            write_local(writer, (VariableScope){local, first, GPOINTER_TO_UINT(end)}, entry->name);
}

// With no `place`, it only gives the type.
static void write_probe(DebugWriter *writer, const Site *site, const AsmOperand *place,
                        uint32_t index, const AsmRoutine *routine) {
    GString *out = writer->listing->out;
    write_head(writer, site->probe->probe.value->place->type, site->probe->probe.name);
    if (place) {
        g_string_append(out, " at(");
        write_operand(writer->listing, place, "0x");
        g_string_append_c(out, ')');
    }
    write_scope(out, (VariableScope){NULL, index, index + !!place},
                ((AsmBlock *)routine->blocks->pdata[0])->name);
    write_site(g_string_append(out, "; "), site);
}

static void write_probes(DebugWriter *writer) {
    const Assembly *assembly = writer->listing->assembly;
    const Program *program = assembly->module->program;
    for (int i = 0; i < program->probe_count; i++) {
        const Stmt *probe = program->probes[i];
        Site site = {probe->span, span_line(probe->span), .probe = probe};
        write_probe(writer, &site, NULL, 0, assembly->routines->pdata[0]);
    }
    EACH (AsmRoutine, routine, assembly->routines) {
        uint32_t index = 0;
        EACH (AsmBlock, block, routine->blocks)
            EACH (AsmInstruction, instruction, block->code) {
                if (instruction->opcode == OP_PROBE16 || instruction->opcode == OP_PROBE32)
                    write_probe(writer, instruction->site, &instruction->operands[1], index,
                                routine);
                index++;
            }
    }
}

static void write_exported_structs(DebugWriter *writer) {
    const Module *module = writer->listing->assembly->module;
    for (int i = 0; i < module->program->variable_count; i++) {
        const Variable *variable = module->program->variables[i];
        if (!variable->exported || type_innermost(variable->type)->kind != TYPE_RECORD) continue;
        Local local = {
            variable, {.home = module->statics[variable->id].home}, .declared = &(Site){.line = 0}};
        write_local(writer, (VariableScope){.local = &local}, NULL);
    }
}

void write_variables(Listing *listing) {
    const Module *module = listing->assembly->module;
    g_autoptr(GHashTable) records = g_hash_table_new(NULL, NULL);
    DebugWriter writer = {listing, records};
    size_t start = listing->out->len;
    write_probes(&writer);
    if (module->options->debug) {
        for (const Local *local = module->globals; local; local = local->earlier)
            write_local(&writer, (VariableScope){.local = local}, NULL);
        EACH (AsmRoutine, routine, listing->assembly->routines) write_scopes(&writer, routine);
    } else {
        write_exported_structs(&writer);
    }
    if (listing->out->len > start) g_string_insert_c(listing->out, (gssize)start, '\n');
}
