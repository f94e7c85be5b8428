// Definition, references, hover and outline.
#include "runtime/host/lsp/answers.h"
#include "runtime/host/lsp/positions.h"

enum { MOST_COMMENT_LINES = 20 };

// What a request is about.
typedef struct Target {
    const Occurrence *occurrence;
    const Definition *definition; // NULL when there is no name there
    Project *project;             // these two are a kernel's, for a key in a layout
    Analysis *kernel;
} Target;

static void target_clear(Target *target) {
    analysis_free(target->kernel);
    project_free(target->project);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

static void follow_key(Target *target, GHashTable *texts) {
    const Definition *key = g_steal_pointer(&target->definition);
    target->project = project_find(key->file, false, texts);
    target->kernel = analyse(target->project, language_of(key->file));
    if (!target->kernel) return;
    EACH (Definition, definition, target->kernel->definitions)
        if (!target->definition &&
            (definition->kind == DEFINES_CONSTANT || definition->kind == DEFINES_CHANNEL) &&
            g_str_equal(definition->name, key->name))
            target->definition = definition;
}

// Between two names, the cursor is on the second.
static Target target_of(const Request *request) {
    const Analysis *analysis = request->analysis;
    Target target = {0};
    for (guint i = 0; i < analysis->occurrences->len; i++) {
        const Occurrence *each = &g_array_index(analysis->occurrences, Occurrence, i);
        if (span_holds(each->span, analysis->source, request->offset) &&
            (!target.occurrence || each->span.start > target.occurrence->span.start))
            target = (Target){each, .definition = each->definition};
    }
    if (target.definition && target.definition->kind == DEFINES_KEY)
        follow_key(&target, request->workspace->texts);
    return target;
}

json_t *answer_definition(const Request *request) {
    g_auto(Target) target = target_of(request);
    const Definition *definition = target.definition;
    if (!definition) return json_null();
    Span span = definition->span;
    if (definition->kind == DEFINES_FILE)
        span.source = g_hash_table_lookup(request->analysis->sources, definition->file);
    return span.source ? workspace_locate(request->workspace, span) : json_null();
}

// References

// Each analysis has its own definitions and sources.
static int compare_spans(const void *first, const void *second) {
    const Span *a = first, *b = second;
    int order = strcmp(a->source->path, b->source->path);
    return order ? order : (a->start > b->start) - (a->start < b->start);
}

static bool is_same(const Definition *used, const Definition *wanted) {
    if (used->kind == DEFINES_KEY)
        return wanted->span.source &&
               (wanted->kind == DEFINES_CONSTANT || wanted->kind == DEFINES_CHANNEL) &&
               wanted->extent.source && g_str_equal(used->file, wanted->span.source->path) &&
               g_str_equal(used->name, wanted->name);
    return used == wanted ||
           (used->span.source && wanted->span.source && used->span.start == wanted->span.start &&
            !compare_spans(&used->span, &wanted->span));
}

static void collect_uses(const Analysis *analysis, const Definition *definition, GArray *spans) {
    for (guint i = 0; analysis && i < analysis->occurrences->len; i++) {
        const Occurrence *each = &g_array_index(analysis->occurrences, Occurrence, i);
        if (is_same(each->definition, definition)) g_array_append_val(spans, each->span);
    }
}

json_t *answer_references(const Request *request) {
    g_auto(Target) target = target_of(request);
    if (!target.definition) return json_null();
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Span));
    collect_uses(target.kernel, target.definition, spans);
    EACH (Document, document, request->workspace->documents)
        if (!document->is_stale) collect_uses(document->analysis, target.definition, spans);
    g_array_sort(spans, compare_spans);

    const json_t *context = json_object_get(request->params, "context");
    const Span *declared = &target.definition->span, *first = (const Span *)spans->data;
    bool skips_declaration =
        declared->source && json_is_false(json_object_get(context, "includeDeclaration"));
    json_t *list = json_array();
    for (guint i = 0; i < spans->len; i++)
        if ((!i || compare_spans(&first[i - 1], &first[i])) &&
            !(skips_declaration && !compare_spans(&first[i], declared)))
            json_array_append_new(list, workspace_locate(request->workspace, first[i]));
    return list;
}

// Hover

static bool is_comment(Span line) {
    const char *text = line.source->text + line.start;
    text += strspn(text, " \t");
    return g_str_has_prefix(text, "//") || g_str_has_prefix(text, "/*") ||
           g_str_has_prefix(text, "(*");
}

// The comment lines just above a declaration.
static void append_comments(GString *out, const Definition *definition) {
    const Source *source = definition->extent.source;
    if (!source) return;
    uint32_t last = span_line(definition->span), line = last;
    while (line > 1 && last - line < MOST_COMMENT_LINES && is_comment(whole_line(source, line - 1)))
        line--;
    g_autoptr(Arena) scratch = arena_new();
    for (; line < last; line++)
        g_string_append_printf(out, "%s\n", span_excerpt(scratch, whole_line(source, line)));
}

// Users' text stays text: it cannot close the fence, nor be taken for markup after it.
static void append_markdown(GString *out, const char *language, const char *code,
                            const char *prose) {
    size_t longest = 2;
    for (const char *at = code; *at; at++) longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    g_string_append_printf(out, "%s%s\n%s\n%s\n", fence, language, code, fence);
    for (const char *at = prose; *at; at++) {
        bool may_link = at[0] == ']' && at[1] == '(';
        if (may_link || strchr("\\`*_<&~#", *at)) g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

json_t *answer_hover(const Request *request) {
    static const char *const languages[] = {
        [LANGUAGE_TUNGSTEN] = "tungsten", [LANGUAGE_PAINT] = "paint", [LANGUAGE_YETI] = "yeti"};
    g_auto(Target) target = target_of(request);
    const Definition *definition = target.definition;
    if (!definition) return json_null();
    g_autoptr(GString) code = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    append_comments(code, definition);
    g_string_append(code, definition->signature);
    const char *facts = target.occurrence->facts ?: definition->facts ?: "";
    bool is_markdown = request->workspace->takes_markdown;
    if (is_markdown)
        append_markdown(text, languages[(target.kernel ?: request->analysis)->language], code->str,
                        facts);
    else
        g_string_printf(text, "%s\n\n%s", code->str, facts);
    return json_pack("{s{ss so} so}", "contents", "kind", is_markdown ? "markdown" : "plaintext",
                     "value", text_to_json(g_strchomp(text->str)), "range",
                     range_to_json(target.occurrence->span));
}

// Outline

json_t *answer_outline(const Request *request) {
    static const int kinds[] = {
#define X(kind, symbol, completion) symbol,
        DEFINITION_KINDS(X)
#undef X
    };
    json_t *list = json_array();
    g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL); // by Definition
    EACH (Definition, definition, request->analysis->definitions) {
        if (definition->extent.source != request->analysis->source) continue;
        json_t *symbol = json_pack("{so si}", "name", text_to_json(definition->name), "kind",
                                   kinds[definition->kind]);
        json_t *parent = g_hash_table_lookup(symbols, definition->parent), *siblings = list;
        g_hash_table_insert(symbols, definition, symbol);
        if (request->workspace->takes_nested_outline) {
            json_object_set_new(symbol, "detail", text_to_json(definition->signature));
            json_object_set_new(symbol, "range", range_to_json(definition->extent));
            json_object_set_new(symbol, "selectionRange", range_to_json(definition->span));
            json_object_set_new(symbol, "children", json_array());
            if (parent) siblings = json_object_get(parent, "children");
        } else {
            json_object_set_new(symbol, "location",
                                workspace_locate(request->workspace, definition->extent));
            if (parent) json_object_set(symbol, "containerName", json_object_get(parent, "name"));
        }
        json_array_append_new(siblings, symbol);
    }
    return list;
}
