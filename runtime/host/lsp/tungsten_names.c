#include "runtime/host/lsp/tungsten_names.h"

#include "compiler/tungsten/front/check/checker.h"
#include "compiler/tungsten/front/parse/parse.h"
#include "lib/machine/values.h"

// Where the node that is being indexed stands.
typedef struct Surroundings {
    uint32_t scope_end;
    bool at_file_level;
    const Definition *parent;
} Surroundings;

typedef struct KernelIndexer {
    Analysis *analysis;
    Arena *arena;
    KernelSurvey survey;
    GHashTable *definitions;        // by Declaration
    GHashTable *builtins, *modules; // by name
} KernelIndexer;

static GPtrArray *index_node(KernelIndexer *indexer, const Node *node, Surroundings around);

static void index_list(KernelIndexer *indexer, const Node *list, Surroundings around) {
    for (; list; list = list->next) index_node(indexer, list, around);
}

static void index_children(KernelIndexer *indexer, const Node *node, Surroundings around) {
    for (int i = 0; i < NODE_CHILDREN; i++) index_list(indexer, node->children[i], around);
}

static Surroundings scope_until(Surroundings around, uint32_t end) {
    return (Surroundings){end, false, around.parent};
}

// Descriptions

static const char *capitalised(KernelIndexer *indexer, const char *text) {
    return arena_printf(indexer->arena, "%c%s", g_ascii_toupper(text[0]), text + 1);
}

static void add_fact(KernelIndexer *indexer, Definition *definition, const char *joint,
                     const char *fact) {
    if (fact)
        definition->facts = arena_printf(indexer->arena, "%s%s%s", definition->facts, joint, fact);
}

static void describe_type(KernelIndexer *indexer, Definition *definition, const Type *type) {
    if (!type) return;
    add_fact(indexer, definition, ": ", type_name(indexer->arena, type));
    if (type->words) add_fact(indexer, definition, ", ", size_text(indexer->arena, type->words));
}

static void describe_variable(KernelIndexer *indexer, Definition *definition,
                              const Variable *variable) {
    if (!variable) return;
    describe_type(indexer, definition, variable->type);
    if (variable->address != UNSET)
        add_fact(indexer, definition, ", at ",
                 arena_printf(indexer->arena, "0x%04x", variable->address));
}

static void describe_constant(KernelIndexer *indexer, Definition *definition, const RValue *value) {
    if (!value || value->kind == VALUE_ERROR) {
        g_hash_table_add(indexer->survey.unknown, definition);
        add_fact(indexer, definition, ", ", "whose value is not known here");
        return;
    }
    uint32_t bits = value->kind == VALUE_CONSTANT ? constant_bits(value->constant, value->type)
                                                  : value->expr->bits;
    g_autoptr(GString) text = g_string_new(NULL);
    value_append(text, value->type, (const uint16_t[4]){bits, bits >> 16});
    definition->signature =
        arena_printf(indexer->arena, "%s = %s", definition->signature, text->str);
    describe_type(indexer, definition, type_scalar(value->type));
}

static void describe_channel(KernelIndexer *indexer, Definition *definition,
                             const CheckedChannel *checked) {
    if (!checked) return;
    const Channel *channel = &checked->channel;
    if (channel->kind == CHANNEL_FIFO)
        add_fact(indexer, definition, " with room for ",
                 arena_printf(indexer->arena, "%u", channel->fifo.length));
    else if (channel->typed)
        add_fact(indexer, definition, " of ", scalar_info[channel->type].name);
}

static void describe(KernelIndexer *indexer, Definition *definition,
                     const Declaration *declaration) {
    Analysis *analysis = indexer->analysis;
    switch (declaration->kind) {
    case DECLARED_VARIABLE:
    case DECLARED_TABLE:
    case DECLARED_INDEX: describe_variable(indexer, definition, declaration->variable); break;
    case DECLARED_CONST: describe_constant(indexer, definition, declaration->constant); break;
    case DECLARED_PARAM:
        describe_constant(indexer, definition, declaration->constant);
        add_fact(indexer, definition, ", ", analysis_trace_setting(analysis, definition));
        break;
    case DECLARED_TYPEDEF:
    case DECLARED_TAG: describe_type(indexer, definition, declaration->type); break;
    case DECLARED_SOCKET:
        describe_channel(indexer, definition, declaration->channel);
        add_fact(indexer, definition, ", bound to ",
                 g_hash_table_lookup(analysis->project->colors, definition->name));
        add_fact(indexer, definition, " ", analysis_trace_setting(analysis, definition));
        break;
    case DECLARED_FIFO:
    case DECLARED_ITERATOR: describe_channel(indexer, definition, declaration->channel); break;
    case DECLARED_FUNCTION: {
        const Instance *instance = declaration->function ? declaration->function->instances : NULL;
        if (instance && instance->function.has_result && !instance->result_failed)
            add_fact(indexer, definition, " that gives ",
                     scalar_info[instance->function.result].name);
        break;
    }
    default: break;
    }
}

static const char *written_type(KernelIndexer *indexer, const Node *type) {
    if (type->kind == NODE_SCALAR_TYPE) return scalar_info[type->scalar].name;
    if (type->kind == NODE_NAMED_TYPE) return type->name->text;
    return arena_printf(indexer->arena, "%s %s", type->is_union ? "union" : "struct",
                        type->name ? type->name->text : "{...}");
}

// Without its initial value, or its neighbours in the same declaration.
static const char *written_declarator(KernelIndexer *indexer, const Node *group, const Node *node) {
    static const char *const words[DECLARED_NOTHING] = {
        [DECLARED_PARAM] = "param ", [DECLARED_CONST] = "const ",   [DECLARED_SOCKET] = "socket ",
        [DECLARED_FIFO] = "fifo ",   [DECLARED_FILTER] = "filter ", [DECLARED_STREAM] = "stream "};
    Span span = node->span;
    EACH_NODE (dimension, node->dimensions) span.end = dimension->span.end;
    return arena_printf(
        indexer->arena, "%s%s%s%s%s", group->declares == DECLARED_TYPEDEF ? "typedef " : "",
        group->type ? written_type(indexer, group->type) : "", group->type ? " " : "",
        words[group->declares] ?: "", span_excerpt(indexer->arena, span));
}

// Declarations

static DefinitionKind kind_of(DeclarationKind kind) {
    static const DefinitionKind kinds[DECLARED_NOTHING] = {
        [DECLARED_PARAM] = DEFINES_CONSTANT,   [DECLARED_CONST] = DEFINES_CONSTANT,
        [DECLARED_TABLE] = DEFINES_CONSTANT,   [DECLARED_TYPEDEF] = DEFINES_TYPE,
        [DECLARED_TAG] = DEFINES_TYPE,         [DECLARED_SOCKET] = DEFINES_CHANNEL,
        [DECLARED_FIFO] = DEFINES_CHANNEL,     [DECLARED_FILTER] = DEFINES_CHANNEL,
        [DECLARED_STREAM] = DEFINES_CHANNEL,   [DECLARED_ITERATOR] = DEFINES_CHANNEL,
        [DECLARED_FUNCTION] = DEFINES_FUNCTION};
    return kinds[kind];
}

static Definition *define(KernelIndexer *indexer, const Node *node, const char *signature,
                          Span extent, Surroundings around) {
    const Declaration *declaration = node->declaration;
    Definition *definition =
        analysis_define(indexer->analysis,
                        (Definition){kind_of(declaration->kind), node->name->text, signature,
                                     capitalised(indexer, declaration_kind_name(declaration->kind)),
                                     node->span, .extent = around.at_file_level ? extent : NO_SPAN,
                                     .scope = {node->span.source, node->span.end, around.scope_end},
                                     .is_global = around.at_file_level});
    describe(indexer, definition, declaration);
    g_hash_table_insert(indexer->definitions, (void *)declaration, definition);
    return definition;
}

static GPtrArray *refer(KernelIndexer *indexer, Span span, const Definition *definition) {
    analysis_refer(indexer->analysis, span, definition, NULL);
    return definition ? definition->members : NULL;
}

static GPtrArray *index_use(KernelIndexer *indexer, const Node *node) {
    const Definition *definition =
        node->declaration         ? g_hash_table_lookup(indexer->definitions, node->declaration)
        : node->kind == NODE_CALL ? g_hash_table_lookup(indexer->builtins, node->name->text)
                                  : NULL;
    return refer(indexer, span_of_name(node->span, node->name->text), definition);
}

// The name ends the node's span.
static GPtrArray *index_member(KernelIndexer *indexer, const Node *node, const GPtrArray *members) {
    Span span = {node->span.source, node->span.end - strlen(node->name->text), node->span.end};
    for (guint i = 0; members && i < members->len; i++)
        if (((const Definition *)members->pdata[i])->name == node->name->text)
            return refer(indexer, span, members->pdata[i]);
    return NULL;
}

static void index_initialiser(KernelIndexer *indexer, const Node *node, const GPtrArray *members,
                              Surroundings around) {
    if (node->kind != NODE_LIST) {
        index_node(indexer, node, around);
        return;
    }
    EACH_NODE (field, node->items)
        index_initialiser(indexer, field->operand,
                          field->name ? index_member(indexer, field, members) : members, around);
}

// Once the record's type is known, which for one without a tag is only from what it declares.
static void describe_members(KernelIndexer *indexer, const GPtrArray *members, const Type *type) {
    type = type ? type_innermost(type) : NULL;
    if (!members || !type || type->kind != TYPE_RECORD ||
        type->record.member_count != (int)members->len)
        return;
    for (guint i = 0; i < members->len; i++) {
        Definition *definition = members->pdata[i];
        const Member *member = &type->record.members[i];
        if (definition->facts) return;
        definition->facts = arena_printf(indexer->arena, "A member at word %u", member->offset);
        describe_type(indexer, definition, member->type);
        describe_members(indexer, definition->members, member->type);
    }
}

static GPtrArray *index_record(KernelIndexer *indexer, const Node *node, Surroundings around) {
    if (!node->items || (node->name && !node->declaration)) return index_use(indexer, node);
    Span extent = node->span;
    EACH_NODE (group, node->items) extent.end = group->span.end;
    Definition *tag =
        node->name ? define(indexer, node, written_type(indexer, node), extent, around) : NULL;
    GPtrArray *members = arena_list(indexer->arena);
    EACH_NODE (group, node->items) {
        GPtrArray *inner = index_node(indexer, group->type, around);
        EACH_NODE (each, group->declarators) {
            index_children(indexer, each, around);
            Definition member = {DEFINES_MEMBER,
                                 each->name->text,
                                 written_declarator(indexer, group, each),
                                 .span = each->span,
                                 .extent = tag && around.at_file_level ? group->span : NO_SPAN,
                                 .parent = tag,
                                 .members = inner};
            g_ptr_array_add(members, analysis_define(indexer->analysis, member));
        }
    }
    if (!tag) return members;
    describe_members(indexer, members, node->declaration->type);
    return tag->members = members;
}

static Span declarator_span(const Node *declarator) {
    Span span = declarator->span;
    EACH_NODE (dimension, declarator->dimensions) span = span_join(span, dimension->span);
    EACH_NODE (clause, declarator->clauses)
        span = span_join(span, (clause->operand ?: clause)->span);
    return declarator->initialiser ? span_join(span, declarator->initialiser->span) : span;
}

static void index_declaration(KernelIndexer *indexer, const Node *group, Surroundings around) {
    GPtrArray *members = group->type ? index_node(indexer, group->type, around) : NULL;
    EACH_NODE (each, group->declarators) {
        const Declaration *declaration = each->declaration;
        index_list(indexer, each->dimensions, around);
        index_list(indexer, each->clauses, around);
        if (each->initialiser) index_initialiser(indexer, each->initialiser, members, around);
        Span extent = group->declarators->next ? declarator_span(each) : group->span;
        define(indexer, each, written_declarator(indexer, group, each), extent, around)->members =
            members;
        bool has_storage =
            declaration->kind == DECLARED_VARIABLE || declaration->kind == DECLARED_TABLE;
        describe_members(indexer, members,
                         declaration->kind == DECLARED_TYPEDEF  ? declaration->type
                         : has_storage && declaration->variable ? declaration->variable->type
                                                                : NULL);
    }
}

// From the node's name up to `end`.
static Definition *define_as_written(KernelIndexer *indexer, const Node *node, const char *keyword,
                                     uint32_t end, Surroundings around) {
    Span span = {node->span.source, node->span.start, end};
    return define(indexer, node,
                  arena_printf(indexer->arena, "%s%s", keyword, span_excerpt(indexer->arena, span)),
                  span, around);
}

static void index_function(KernelIndexer *indexer, const Node *node, Surroundings around) {
    const Node *body = node->definition;
    Definition *function =
        define_as_written(indexer, node, node->is_inline ? "inline function " : "function ",
                          body->span.start, around);
    if (function->extent.source) {
        function->extent.end = body->end;
        around.parent = function;
    }
    index_children(indexer, node, scope_until(around, body->end));
}

// A loop over a named range is a use of that name, and so is its index.
static void index_binder(KernelIndexer *indexer, const Node *node, Surroundings around) {
    if (!node->declaration) return; // it is in a part of a filter that is never resolved
    const Declaration *named = node->operand ? NULL : node->declaration->shadowed;
    Definition *range =
        named && named->range ? g_hash_table_lookup(indexer->definitions, named) : NULL;
    index_children(indexer, node, around);
    if (!range) {
        define_as_written(indexer, node, "", (node->operand ?: node)->span.end, around);
        return;
    }
    g_hash_table_insert(indexer->definitions, node->declaration, range);
    refer(indexer, node->span, range);
}

// Statements

static void index_block(KernelIndexer *indexer, const Node *node, Surroundings around) {
    if (node->name) {
        Definition label = {DEFINES_LABEL,
                            node->name->text,
                            node->name->text,
                            "A named block",
                            node->span,
                            .extent = {node->span.source, node->span.start, node->end},
                            .parent = around.parent};
        around.parent = analysis_define(indexer->analysis, label);
    }
    index_children(indexer, node, scope_until(around, node->end));
}

static void index_import(KernelIndexer *indexer, const Node *node, Surroundings around) {
    const char *name = node->name->text;
    if (node->items) {
        const Source *module = node->items->span.source;
        g_hash_table_insert(indexer->modules, (char *)name,
                            analysis_define_file(indexer->analysis, name, module->path));
        around.scope_end = module->size;
        index_list(indexer, node->items, around);
    }
    refer(indexer, node->span, g_hash_table_lookup(indexer->modules, name));
}

static void index_loop(KernelIndexer *indexer, const Node *node, Surroundings around) {
    Span span = analysis_span(indexer->analysis,
                              node->kind == NODE_SUM && node->head ? node->head->span : node->span);
    if (span.source == indexer->analysis->source)
        g_hash_table_add(indexer->survey.loop_lines, GUINT_TO_POINTER(span_line(span)));
    index_children(indexer, node,
                   scope_until(around, node->kind == NODE_LOOP ? node->end : node->span.end));
}

// Returns the members of the node's type, or of the type that it is; or NULL.
static GPtrArray *index_node(KernelIndexer *indexer, const Node *node, Surroundings around) {
    switch (node->kind) {
    case NODE_NAME:
    case NODE_NAMED_TYPE: return index_use(indexer, node);
    case NODE_RECORD_TYPE: return index_record(indexer, node, around);
    case NODE_MEMBER:
        return index_member(indexer, node, index_node(indexer, node->operand, around));
    case NODE_INDEX:
        index_list(indexer, node->right, around);
        return index_node(indexer, node->left, around);
    case NODE_SCALAR_TYPE:
        return refer(indexer, node->span,
                     g_hash_table_lookup(indexer->builtins, scalar_info[node->scalar].name));
    case NODE_CALL:
        index_use(indexer, node);
        index_children(indexer, node, around);
        break;
    case NODE_DECLARATION: index_declaration(indexer, node, around); break;
    case NODE_FUNCTION: index_function(indexer, node, around); break;
    case NODE_BINDER: index_binder(indexer, node, around); break;
    case NODE_LET:
        index_children(indexer, node, around);
        define_as_written(indexer, node, "let ", node->operand->span.end, around);
        break;
    case NODE_ITERATOR:
        index_children(indexer, node, scope_until(around, node->body->span.end));
        define_as_written(indexer, node, "iterator ", node->body->span.end, around);
        break;
    case NODE_IMPORT: index_import(indexer, node, around); break;
    case NODE_BLOCK:
    case NODE_PARALLEL: index_block(indexer, node, around); break;
    case NODE_LOOP:
    case NODE_WHILE:
    case NODE_FOREVER:
    case NODE_DISPATCH:
    case NODE_SUM: index_loop(indexer, node, around); break;
    default: index_children(indexer, node, around);
    }
    return NULL;
}

static void add_builtin(KernelIndexer *indexer, DefinitionKind kind, const char *name,
                        const char *signature, const char *facts) {
    g_hash_table_insert(indexer->builtins, (char *)name,
                        analysis_define_builtin(indexer->analysis, kind, name, signature, facts));
}

static void add_builtins(KernelIndexer *indexer) {
    for (size_t i = 0; keyword_at(i); i++)
        add_builtin(indexer, DEFINES_KEYWORD, keyword_at(i), keyword_at(i), NULL);
    for (int op = 0; op < OPERATOR_COUNT; op++)
        if (operator_has(op, TRAIT_BUILTIN))
            add_builtin(indexer, DEFINES_FUNCTION, operator_spelling(op),
                        arena_printf(indexer->arena, "%s(a, b)", operator_spelling(op)),
                        "A builtin function");
    add_builtin(indexer, DEFINES_FUNCTION, CONTROL_BUILTIN, CONTROL_BUILTIN "(w)",
                "Sends a wv as a control wavelet");
    for (int i = 0; i < SCALAR_TYPE_COUNT; i++) {
        const ScalarInfo *info = &scalar_info[i];
        const char *what = !is_number(i)     ? "Raw bits"
                           : info->is_float  ? "A floating-point number"
                           : info->is_signed ? "A signed integer"
                                             : "An unsigned integer";
        add_builtin(
            indexer, DEFINES_TYPE, info->name, info->name,
            arena_printf(indexer->arena, "%s: %s", what, size_text(indexer->arena, info->words)));
    }
}

KernelSurvey index_kernel(Analysis *analysis, const Node *kernel, const Node *overlay) {
    Arena *arena = analysis->arena;
    KernelIndexer indexer = {analysis,
                             arena,
                             {arena_table(arena, NULL, NULL), arena_table(arena, NULL, NULL)},
                             arena_table(arena, NULL, NULL),
                             arena_table(arena, g_str_hash, g_str_equal),
                             arena_table(arena, g_str_hash, g_str_equal)};
    add_builtins(&indexer);
    index_list(&indexer, kernel->items, (Surroundings){kernel->span.source->size, true, NULL});
    if (overlay)
        index_list(&indexer, overlay->items,
                   (Surroundings){overlay->span.source->size, true, NULL});
    constant_release_caches();
    return indexer.survey;
}
