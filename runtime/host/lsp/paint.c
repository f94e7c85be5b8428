// Evaluates a layout, for its errors and its values, and finds what each name in it means.
#include "compiler/paint/language/builtins.h"
#include "compiler/paint/language/syntax.h"
#include "runtime/host/lsp/analysis.h"

#include <inttypes.h>

enum { MOST_ITEMS_SHOWN = 8, MOST_NESTED_INCLUDES = 64 };

typedef struct LayoutIndexer {
    Analysis *analysis;
    Arena *arena;
    PaintOptions options;
    EvaluationObserver observer;
    GHashTable *values; // in words, by the address of a name's text: the first that it had there
    GHashTable *lets;   // the set of those that have been evaluated

    Painting *finder;                // of includes and kernels
    GHashTable *visited;             // the set of the Sources
    GHashTable *globals, *functions; // names to Definitions
    GHashTable *kernels;             // the same, or NULL for a name that is no kernel's
    GPtrArray *late_uses;            // of names that were not defined yet where they stand
    int includes;                    // under way
} LayoutIndexer;

// The body of a `define`.
typedef struct Body {
    GHashTable *locals;
    const Definition *function;
    uint32_t end;
} Body;

// Values

static void append_value(GString *out, const PaintValue *value, bool is_inner) {
    switch (value->kind) {
    case VALUE_INTEGER: g_string_append_printf(out, "%" PRId64, value->integer); break;
    case VALUE_REAL: g_string_append_printf(out, "%g", value->real); break;
    case VALUE_SYMBOL: g_string_append_printf(out, "'%s", value->text); break;
    case VALUE_STRING: g_string_append_printf(out, "\"%s\"", value->text); break;
    case VALUE_GEO: g_string_append_printf(out, "@%s", value->text); break;
    case VALUE_BANK: g_string_append_printf(out, "bank(%" PRId64 ")", value->integer); break;
    case VALUE_ROUTE: route_append(out, &value->pattern->route); break;
    case VALUE_COLOR:
        if (value->color->pin == UNPINNED)
            g_string_append(out, "color()");
        else
            g_string_append_printf(out, "color(%d)", value->color->pin);
        break;
    case VALUE_REGION: {
        Box box = value->region->box;
        g_string_append_printf(out,
                               "%" PRId64 " x %" PRId64 " PEs, from (%" PRId64 ", %" PRId64 ")",
                               box.right - box.left, box.bottom - box.top, box.left, box.top);
        break;
    }
    case VALUE_LIST:
    case VALUE_DICTIONARY: {
        uint32_t shown = is_inner ? 0 : MIN(value->count, MOST_ITEMS_SHOWN);
        g_string_append_c(out, '[');
        for (const PaintValue *item = value->items; item < value->items + shown; item++) {
            if (item > value->items) g_string_append_c(out, ' ');
            if (item->key) g_string_append_printf(out, "%s:", item->key);
            append_value(out, item, true);
        }
        g_string_append(out, shown < value->count ? "…]" : "]");
        break;
    }
    default: g_string_append(out, value_kind_name(value->kind));
    }
}

static const char *describe_value(Arena *arena, const PaintValue *value) {
    if (value->kind == VALUE_UNKNOWN)
        return "Its value depends on a setting that is not known here";
    g_autoptr(GString) out = g_string_new(value_kind_name(value->kind));
    out->str[0] = g_ascii_toupper(out->str[0]);
    append_value(g_string_append(out, ": "), value, false);
    return arena_strdup(arena, out->str);
}

static char *place_of(LayoutIndexer *indexer, const PaintNode *name) {
    Span span = analysis_span(indexer->analysis, name->span);
    return span.source ? span.source->text + span.start : NULL;
}

static void note_value(void *context, const PaintNode *node, const PaintValue *value) {
    LayoutIndexer *indexer = context;
    bool binds = node->kind == NODE_LET && g_hash_table_add(indexer->lets, (PaintNode *)node);
    if (node->kind == NODE_NAME && !g_hash_table_contains(indexer->values, place_of(indexer, node)))
        g_hash_table_insert(indexer->values, place_of(indexer, node),
                            (char *)describe_value(indexer->arena, value));
    for (const PaintNode *name = binds ? node->items.first : NULL; name; name = name->next)
        g_hash_table_insert(indexer->values, place_of(indexer, name),
                            (char *)describe_value(indexer->arena, value));
}

static const char *value_at(LayoutIndexer *indexer, const PaintNode *name) {
    return g_hash_table_lookup(indexer->values, place_of(indexer, name));
}

// Uses

static void index_statements(LayoutIndexer *indexer, const PaintNode *statement, const Body *body);

// Returns whether the name is defined.
static bool index_use(LayoutIndexer *indexer, const PaintNode *node, const Body *body) {
    bool calls = node->kind == NODE_CALL;
    const Definition *local = body && !calls ? g_hash_table_lookup(body->locals, node->text) : NULL;
    const Definition *found =
        local ?: g_hash_table_lookup(calls ? indexer->functions : indexer->globals, node->text);
    // A node's span takes in any parentheses around it.
    Span span = node->span;
    const char *text = span.source->text, *name = memmem(text + span.start, span.end - span.start,
                                                         node->text, strlen(node->text));
    span.start = name - text;
    analysis_refer(indexer->analysis, span_of_name(span, node->text), found,
                   calls ? NULL : value_at(indexer, node));
    return found;
}

static const Definition *kernel_named(LayoutIndexer *indexer, const PaintNode *name) {
    void *kernel = NULL;
    if (g_hash_table_lookup_extended(indexer->kernels, name->text, NULL, &kernel)) return kernel;
    g_autofree char *path = find_kernel(indexer->finder, name->text, name->span);
    kernel = path ? analysis_define_file(indexer->analysis, name->text, path) : NULL;
    g_hash_table_insert(indexer->kernels, (char *)name->text, kernel);
    return kernel;
}

// As in code(), so in any function that wraps it: a kernel's name comes just before its keys.
static void index_kernels(LayoutIndexer *indexer, const PaintNode *call) {
    bool attaches = g_str_equal(call->text, "code") || g_str_equal(call->text, "codeunion");
    for (const PaintNode *name = call->items.first; name; name = name->next) {
        const PaintNode *keys =
            name->next && name->next->kind == NODE_DICTIONARY ? name->next : NULL;
        if ((name->kind != NODE_SYMBOL && name->kind != NODE_STRING) || !(attaches || keys))
            continue;
        const Definition *kernel = kernel_named(indexer, name);
        analysis_refer(indexer->analysis, name->span, kernel, NULL);
        for (const PaintNode *pair = kernel && keys ? keys->items.first : NULL; pair;
             pair = pair->next) {
            Definition key = {DEFINES_KEY, pair->text, pair->text, .file = kernel->file};
            analysis_refer(indexer->analysis, span_of_name(pair->span, pair->text),
                           analysis_define(indexer->analysis, key), NULL);
        }
    }
}

// Without recursion: a chain of operators may be very deep.
static void index_expression(LayoutIndexer *indexer, const PaintNode *expression,
                             const Body *body) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_ptr_array_add(nodes, (PaintNode *)expression);
    EACH (PaintNode, node, nodes) {
        if ((node->kind == NODE_NAME || node->kind == NODE_CALL) && !index_use(indexer, node, body))
            g_ptr_array_add(indexer->late_uses, node);
        if (node->kind == NODE_CALL) index_kernels(indexer, node);
        if (node->kind == NODE_PAIR) g_ptr_array_add(nodes, node->body);
        for (PaintNode *item = node->items.first; item; item = item->next)
            g_ptr_array_add(nodes, item);
    }
}

// Definitions

static void define_variable(LayoutIndexer *indexer, const PaintNode *name, const char *signature,
                            Span extent, const Body *body) {
    const Source *source = name->span.source;
    Definition variable = {
        DEFINES_VARIABLE,
        name->text,
        signature,
        value_at(indexer, name),
        name->span,
        extent,
        .scope = {source, MAX(name->span.end, extent.end), body ? body->end : source->size},
        .is_global = !body,
        .parent = body ? body->function : NULL};
    g_hash_table_insert(body ? body->locals : indexer->globals, (char *)name->text,
                        analysis_define(indexer->analysis, variable));
}

// `r : f(a)` changes r, and is only a use of it.
static void index_let(LayoutIndexer *indexer, const PaintNode *node, const Body *body) {
    index_expression(indexer, node->body, body);
    if (node->items.first && node->items.first->span.start == node->span.start) return;
    const char *signature = span_excerpt(indexer->arena, node->span);
    for (const PaintNode *name = node->items.first; name; name = name->next)
        define_variable(indexer, name, signature, node->span, body);
}

static void index_define(LayoutIndexer *indexer, const PaintNode *node, const Body *outer) {
    g_autoptr(GString) signature = g_string_new(NULL);
    g_string_printf(signature, "define %s(", node->text);
    for (const PaintNode *name = node->items.first; name; name = name->next)
        g_string_append_printf(signature, "%s%s", name->text, name->next ? " " : "");
    const Source *source = node->span.source;
    Definition model = {DEFINES_FUNCTION,
                        node->text,
                        arena_printf(indexer->arena, "%s)", signature->str),
                        .span = span_of_name(node->span, node->text),
                        .extent = {source, node->span.start, node->end},
                        .scope = {source, 0, source->size},
                        .is_global = true,
                        .parent = outer ? outer->function : NULL};
    g_autoptr(GHashTable) locals = g_hash_table_new(g_str_hash, g_str_equal);
    Body body = {locals, analysis_define(indexer->analysis, model), node->end};
    g_hash_table_insert(indexer->functions, (char *)node->text, (Definition *)body.function);
    for (const PaintNode *name = node->items.first; name; name = name->next)
        define_variable(indexer, name, name->text, NO_SPAN, &body);
    index_statements(indexer, node->body, &body);
}

static void index_file(LayoutIndexer *indexer, const Source *source) {
    if (!source || indexer->includes == MOST_NESTED_INCLUDES ||
        !g_hash_table_add(indexer->visited, (Source *)source))
        return;
    indexer->includes++;
    index_statements(indexer, paint_parse_recovering(source, indexer->arena), NULL);
    indexer->includes--;
}

static void index_include(LayoutIndexer *indexer, const PaintNode *node) {
    g_autofree char *path = find_include(indexer->finder, node->text, node->span);
    if (!path) return;
    analysis_refer(indexer->analysis, node->span,
                   analysis_define_file(indexer->analysis, node->text, path), NULL);
    index_file(indexer, analysis_source(indexer->analysis, path));
}

static void index_statements(LayoutIndexer *indexer, const PaintNode *statement, const Body *body) {
    for (; statement; statement = statement->next) {
        switch (statement->kind) {
        case NODE_LET: index_let(indexer, statement, body); break;
        case NODE_DEFINE: index_define(indexer, statement, body); break;
        case NODE_INCLUDE: index_include(indexer, statement); break;
        default: index_expression(indexer, statement, body);
        }
    }
}

static void add_builtin(LayoutIndexer *indexer, const char *name, const char *usage) {
    g_hash_table_insert(indexer->functions, (char *)name,
                        analysis_define_builtin(indexer->analysis, DEFINES_FUNCTION, name, usage,
                                                "A builtin function"));
}

static void add_setting(LayoutIndexer *indexer, Setting setting) {
    Definition model = {DEFINES_CONSTANT,
                        setting.name,
                        setting.value
                            ? arena_printf(indexer->arena, "%s = %s", setting.name, setting.value)
                            : setting.name,
                        "A setting",
                        setting.span,
                        .is_global = true};
    g_hash_table_insert(indexer->globals, (char *)setting.name,
                        analysis_define(indexer->analysis, model));
}

static void index_layout(LayoutIndexer *indexer) {
    static const char *const keywords[] = {"let", "define", "include", "CENTER", NULL};
    Analysis *analysis = indexer->analysis;
    const Globals *globals = analysis->project->globals;
    for (size_t i = 0; keywords[i]; i++)
        analysis_define_builtin(analysis, DEFINES_KEYWORD, keywords[i], keywords[i], NULL);
    for (size_t i = 0; builtin_at(i); i++)
        add_builtin(indexer, builtin_at(i)->name, builtin_at(i)->usage);
    add_builtin(indexer, "setif", "setif(condition then otherwise)");
    for (guint i = 0; i < globals->settings->len; i++)
        add_setting(indexer, g_array_index(globals->settings, Setting, i));
    index_file(indexer, analysis_source(analysis, analysis->project->root));
    index_file(indexer, analysis->source);
    EACH (PaintNode, node, indexer->late_uses) {
        if (node->kind == NODE_NAME && !g_hash_table_contains(indexer->globals, node->text) &&
            !g_strv_contains(keywords, node->text) && globals_leave_open(globals, node->text))
            add_setting(indexer, (Setting){.name = node->text});
        index_use(indexer, node, NULL);
    }
}

// Painting

static bool is_open_setting(void *context, const char *name) {
    return globals_leave_open(((const LayoutIndexer *)context)->analysis->project->globals, name);
}

static Painting *begin_painting(LayoutIndexer *indexer) {
    Painting *painting = painting_new(&indexer->options, analysis_diagnostics(indexer->analysis));
    return arena_own(indexer->arena, painting, (GDestroyNotify)painting_free);
}

static void finish(Analysis *analysis) {
    Painting *painting = begin_painting(analysis->unfinished);
    painting_run(painting, analysis->project->root);
    analysis->problems = analysis_problems(analysis, painting->diagnostics);
}

void analyse_paint(Analysis *analysis) {
    Arena *arena = analysis->arena;
    LayoutIndexer *indexer = analysis->unfinished = ARENA_NEW(arena, LayoutIndexer, 1);
    *indexer = (LayoutIndexer){analysis,
                               arena,
                               *analysis->project->globals->options,
                               {is_open_setting, note_value, indexer},
                               .values = arena_table(arena, NULL, NULL),
                               .lets = arena_table(arena, NULL, NULL),
                               .visited = arena_table(arena, NULL, NULL),
                               .globals = arena_table(arena, g_str_hash, g_str_equal),
                               .functions = arena_table(arena, g_str_hash, g_str_equal),
                               .kernels = arena_table(arena, g_str_hash, g_str_equal),
                               .late_uses = arena_list(arena)};
    indexer->options.observer = &indexer->observer;
    Painting *painting = begin_painting(indexer);
    if (evaluate_layout(painting, analysis->project->root) && flatten_regions(painting))
        analysis->finish = finish;
    analysis->problems = analysis_problems(analysis, painting->diagnostics);
    indexer->finder = begin_painting(indexer);
    index_layout(indexer);
}
