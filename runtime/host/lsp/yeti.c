// Assembles a Yeti kernel, and finds what each name in it means.
#include "assembler/assembler.h"
#include "assembler/assembly.h"
#include "runtime/host/lsp/analysis.h"

#include <inttypes.h>

typedef struct YetiIndexer {
    Analysis *analysis;
    Arena *arena;
    const YetiAssembly *assembly;
    GHashTable *names, *queues, *records; // to Definitions; the second has filters too
    const Definition *instructions[OPCODE_COUNT];
} YetiIndexer;

// Assembling

static const YetiAssembly *assemble_with(Analysis *analysis, GPtrArray *settings) {
    const YetiAssembly *assembly = assembly_run(
        analysis->arena, analysis->source, list_strings(settings), analysis_diagnostics(analysis));
    arena_own(analysis->arena, assembly->object, (GDestroyNotify)object_free);
    return assembly;
}

static void add_setting(Arena *arena, GPtrArray *settings, const char *name, const char *value) {
    g_ptr_array_add(settings, arena_printf(arena, "%s=%s", name, value));
}

static bool lacks_color(const Statement *statement) {
    const YetiNode *fields = statement->initialiser;
    return (statement->kind == STATEMENT_IQUEUE || statement->kind == STATEMENT_OQUEUE) &&
           !(fields && item_value(fields->children, "color"));
}

// For a kernel that no layout places: a queue gets any color. Returns the params that stay open.
static GPtrArray *choose_settings(Analysis *analysis, GPtrArray *settings) {
    Arena *arena = analysis->arena;
    GPtrArray *open_params = arena_list(arena);
    YetiProgram program;
    parse_yeti(analysis->source, arena, &program, analysis_diagnostics(analysis));
    for (const Statement *statement = program.declarations; statement;
         statement = statement->next_declaration) {
        if (lacks_color(statement))
            add_setting(arena, settings, statement->word->name,
                        color_setting(arena, settings->len));
        if (statement->kind != STATEMENT_PARAM) continue;
        const Setting *given = setting_named(analysis->project->settings, statement->word->name);
        if (given && given->value)
            add_setting(arena, settings, given->name, given->value);
        else if (!statement->initialiser)
            g_ptr_array_add(open_params, (char *)statement->word->name);
    }
    return open_params;
}

// A problem is not the fault of the open params if it is still there when they have values.
static void excuse_open_params(Analysis *analysis, GPtrArray *settings, const GPtrArray *names) {
    EACH (char, name, names) add_setting(analysis->arena, settings, name, "8");
    const GPtrArray *remaining =
        analysis_problems(analysis, assemble_with(analysis, settings)->diagnostics);
    for (guint i = analysis->problems->len; i--;)
        if (!problem_is_among(analysis->problems->pdata[i], remaining))
            g_ptr_array_remove_index(analysis->problems, i);
}

// Descriptions

static const char *describe_data(YetiIndexer *indexer, const Statement *statement) {
    const Object *object = indexer->assembly->object;
    if (statement->index >= object->symbol_count) return NULL;
    const Symbol *symbol = &object->symbols[statement->index];
    g_autoptr(GString) out = g_string_new("Data: ");
    g_string_append(out, scalar_info[symbol->type].name);
    for (int i = 0; i < symbol->rank; i++)
        g_string_append_printf(out, "[%u]", symbol->dimensions[i].extent);
    return arena_printf(indexer->arena, "%s, %s, at 0x%04x", out->str,
                        size_text(indexer->arena, symbol->words), symbol->address);
}

static const char *describe_param(YetiIndexer *indexer, const Statement *statement) {
    YetiValue value = statement->resolved;
    if (value.kind == VALUE_INTEGER)
        return arena_printf(indexer->arena, "Its value is %" PRId64, (int64_t)value.integer);
    return value.kind == VALUE_REAL ? arena_printf(indexer->arena, "Its value is %g", value.real)
                                    : NULL;
}

// After errors, sizes and addresses are only stand-ins.
static const char *describe(YetiIndexer *indexer, const Statement *statement) {
    if (statement->kind == STATEMENT_PARAM) return describe_param(indexer, statement);
    if (indexer->assembly->diagnostics->errors) return NULL;
    if (statement->kind == STATEMENT_DATA) return describe_data(indexer, statement);
    if (statement->kind == STATEMENT_MESSAGE || statement->resolved.kind != VALUE_INTEGER)
        return NULL;
    return arena_printf(indexer->arena, "At 0x%04x", (unsigned)statement->resolved.integer);
}

// From its name to the end of its last part.
static Span extent_of(const Statement *statement) {
    Span span = statement->word->span;
    const YetiNode *parts[] = {statement->dimensions, statement->attributes,
                               statement->initialiser};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        FOR_NODES (node, parts[i]) span.end = MAX(span.end, node->span.end);
    return span;
}

static DefinitionKind kind_of(StatementKind kind) {
    switch (kind) {
    case STATEMENT_PARAM:
    case STATEMENT_MESSAGE: return DEFINES_CONSTANT;
    case STATEMENT_TASK:
    case STATEMENT_HANDLER: return DEFINES_FUNCTION;
    case STATEMENT_LABEL: return DEFINES_LABEL;
    case STATEMENT_IQUEUE ... STATEMENT_FIFO: return DEFINES_CHANNEL;
    case STATEMENT_RECORD: return DEFINES_TYPE;
    default: return DEFINES_VARIABLE;
    }
}

// Names

static Definition *define_statement(YetiIndexer *indexer, const Statement *statement,
                                    const Definition *block) {
    const Source *source = indexer->analysis->source;
    const char *keyword =
        statement->type ? statement->type->name : statement_keyword(statement->kind);
    Span extent = extent_of(statement);
    const char *text = span_excerpt(indexer->arena, extent);
    Definition model = {kind_of(statement->kind),
                        statement->word->name,
                        statement->kind == STATEMENT_LABEL
                            ? arena_printf(indexer->arena, "%s:", text)
                            : arena_printf(indexer->arena, "%s %s", keyword, text),
                        describe(indexer, statement),
                        statement->word->span,
                        extent,
                        {source, 0, source->size},
                        .parent = block};
    Definition *definition = analysis_define(indexer->analysis, model);
    bool is_set = statement->kind == STATEMENT_PARAM || definition->kind == DEFINES_CHANNEL;
    const char *origin = is_set ? analysis_trace_setting(indexer->analysis, definition) : NULL;
    if (origin && definition->facts)
        definition->facts = arena_printf(indexer->arena, "%s, %s", definition->facts, origin);
    GHashTable *table = statement->kind <= STATEMENT_LABEL    ? indexer->names
                        : statement->kind == STATEMENT_RECORD ? indexer->records
                                                              : indexer->queues;
    if (!g_hash_table_contains(table, definition->name))
        g_hash_table_insert(table, (char *)definition->name, definition);
    return definition;
}

static void define_statements(YetiIndexer *indexer) {
    Definition *block = NULL;
    FOR_DECLARATIONS (statement, indexer->assembly, STATEMENT_PARAM, STATEMENT_BLOCK_END) {
        if (statement->kind == STATEMENT_BLOCK_END) {
            if (block) block->extent.end = statement->span.end;
            block = NULL;
        }
        if (statement->kind > STATEMENT_RECORD) continue;
        bool opens = statement->kind == STATEMENT_TASK || statement->kind == STATEMENT_HANDLER;
        Definition *definition = define_statement(indexer, statement, opens ? NULL : block);
        if (opens) block = definition;
        if (block) block->extent.end = definition->extent.end;
    }
}

static void refer(YetiIndexer *indexer, const YetiNode *name, GHashTable *table) {
    analysis_refer(indexer->analysis, name->span, g_hash_table_lookup(table, name->name), NULL);
}

// Without recursion: a chain of operators may be very deep.
static void index_lists(YetiIndexer *indexer, GPtrArray *lists) {
    EACH (YetiNode, list, lists) {
        FOR_NODES (node, list) {
            const YetiNode *value = node->children;
            if (node->kind == NODE_NAME) refer(indexer, node, indexer->names);
            bool names_queue =
                node->kind == NODE_FIELD &&
                (g_str_equal(node->name, "qid") || g_str_equal(node->name, "filter")) &&
                value->kind == NODE_NAME && g_hash_table_contains(indexer->queues, value->name);
            if (names_queue)
                refer(indexer, value, indexer->queues);
            else if (value)
                g_ptr_array_add(lists, (YetiNode *)value);
        }
    }
}

static void index_uses(YetiIndexer *indexer) {
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    for (const Statement *statement = indexer->assembly->program.statements; statement;
         statement = statement->next) {
        if (statement->kind == STATEMENT_INSTRUCTION) {
            analysis_refer(indexer->analysis, statement->word->span,
                           indexer->instructions[statement->word->code], NULL);
            g_ptr_array_add(lists, statement->destination);
            g_ptr_array_add(lists, statement->sources);
            continue;
        }
        if (statement->type && statement->type->code == RECORD_TYPE)
            refer(indexer, statement->type, indexer->records);
        g_ptr_array_add(lists, statement->dimensions);
        g_ptr_array_add(lists, statement->attributes);
        g_ptr_array_add(lists, statement->initialiser);
    }
    index_lists(indexer, lists);
}

static void add_builtins(YetiIndexer *indexer) {
    Analysis *analysis = indexer->analysis;
    for (StatementKind kind = 0; kind <= STATEMENT_INDEPENDENT; kind++)
        if (kind != STATEMENT_DATA && kind != STATEMENT_LABEL && kind != STATEMENT_MEMBER)
            analysis_define_builtin(analysis, DEFINES_KEYWORD, statement_keyword(kind),
                                    statement_keyword(kind), NULL);
    for (int i = 0; i < SCALAR_TYPE_COUNT; i++)
        analysis_define_builtin(analysis, DEFINES_TYPE, scalar_info[i].name, scalar_info[i].name,
                                NULL);
    for (int opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        g_autoptr(GString) entry = g_string_new(NULL);
        instruction_entry_append(entry, opcode);
        g_auto(GStrv) lines = g_strsplit(entry->str, "\n", 3);
        indexer->instructions[opcode] = analysis_define_builtin(
            analysis, DEFINES_KEYWORD, opcode_info[opcode].mnemonic,
            arena_strdup(indexer->arena, lines[0]),
            arena_printf(indexer->arena, "%s\n\n%s", g_strstrip(lines[1]), g_strstrip(lines[2])));
    }
}

void analyse_yeti(Analysis *analysis) {
    Arena *arena = analysis->arena;
    const Project *project = analysis->project;
    GPtrArray *settings = arena_list(arena);
    for (guint i = 0; project->layout && i < project->settings->len; i++) {
        const Setting *setting = &g_array_index(project->settings, Setting, i);
        add_setting(arena, settings, setting->name, setting->value);
    }
    const GPtrArray *open_params = project->layout ? NULL : choose_settings(analysis, settings);
    YetiIndexer indexer = {analysis,
                           arena,
                           assemble_with(analysis, settings),
                           .names = arena_table(arena, g_str_hash, g_str_equal),
                           .queues = arena_table(arena, g_str_hash, g_str_equal),
                           .records = arena_table(arena, g_str_hash, g_str_equal)};
    analysis->problems = analysis_problems(analysis, indexer.assembly->diagnostics);
    if (open_params && open_params->len) excuse_open_params(analysis, settings, open_params);
    add_builtins(&indexer);
    define_statements(&indexer);
    index_uses(&indexer);
}
