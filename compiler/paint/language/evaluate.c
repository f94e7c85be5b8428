// Runs a layout's statements. The first error ends the run.
#include "compiler/paint/language/builtins.h"
#include "compiler/paint/language/settings.h"
#include "lib/base/source.h"

#include <stdlib.h>

enum { MOST_CALLS_NOTED = 3 };

typedef struct LayoutFile {
    const PaintNode *statements;
    bool running;
} LayoutFile;

static bool evaluate(Evaluator *evaluator, const PaintNode *node, PaintValue *value);

static void warn_of_lost_region(Evaluator *evaluator, const PaintNode *call) {
    if (!evaluator_should_warn(evaluator, call->span)) return;
    diag_warning(evaluator->diagnostics, call->span, "the region that this makes is not used");
    const PaintNode *first = call->items.first;
    if (first && first->kind == NODE_NAME)
        diag_hint(evaluator->diagnostics, "to change '%s', write '%s : %s(...)'", first->text,
                  first->text, call->text);
}

static bool run_statements(Evaluator *evaluator, const PaintNode *statement, PaintValue *value) {
    *value = (PaintValue){.kind = VALUE_NOTHING};
    for (; statement; statement = statement->next) {
        if (!evaluate(evaluator, statement, value)) return false;
        if (statement->next && statement->kind == NODE_CALL && value->kind == VALUE_REGION)
            warn_of_lost_region(evaluator, statement);
    }
    return true;
}

static GHashTable *scope_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

static void bind_name(GHashTable *scope, const char *name, const PaintValue *value) {
    if (value->kind == VALUE_COLOR && !value->color->name) value->color->name = name;
    g_hash_table_insert(scope, (char *)name, g_memdup2(value, sizeof *value));
}

static void offer_keys(Suggestion *suggestion, GHashTable *table) {
    if (!table) return;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *key = NULL; g_hash_table_iter_next(&iterator, &key, NULL);)
        suggestion_offer(suggestion, key);
}

static bool is_hexadecimal(Span span) {
    return g_ascii_strncasecmp(span.source->text + span.start, "0x", 2) == 0;
}

static bool follows_two_slashes(Span span) {
    const char *text = span.source->text;
    uint32_t at = span.start;
    while (at && text[at - 1] == ' ') at--;
    return at >= 2 && text[at - 1] == '/' && text[at - 2] == '/';
}

static bool report_unknown_name(Evaluator *evaluator, const PaintNode *node) {
    Diagnostics *diagnostics = evaluator->diagnostics;
    const char *name = node->text;
    diag_error(diagnostics, node->span, "'%s' is not defined", name);
    Suggestion suggestion = {.wanted = name};
    offer_keys(&suggestion, evaluator->locals);
    offer_keys(&suggestion, evaluator->globals);
    if (builtin_find(name) || g_hash_table_contains(evaluator->functions, name))
        diag_hint(diagnostics, "to call it, write '%s(' with no space", name);
    else if (suggestion.best)
        diag_suggest(diagnostics, &suggestion);
    else if (follows_two_slashes(node->span))
        diag_hint(diagnostics, "'//' divides; a comment is written (* like this *)");
    else
        diag_hint(
            diagnostics,
            "define it with 'let', or give it as the setting %s=VALUE; a symbol is written '%s",
            name, name);
    return false;
}

static bool look_up(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    const PaintValue *found =
        evaluator->locals ? g_hash_table_lookup(evaluator->locals, node->text) : NULL;
    if (!found) g_hash_table_remove(evaluator->unread_settings, node->text);
    found = found ?: g_hash_table_lookup(evaluator->globals, node->text);
    const EvaluationObserver *observer = evaluator->painting->options->observer;
    if (!found && !(observer && observer->is_open_setting(observer->context, node->text)))
        return report_unknown_name(evaluator, node);
    *value = found ? *found : (PaintValue){.kind = VALUE_UNKNOWN};
    return true;
}

// What is made of an unknown value is unknown. Returns whether the result is.
static bool spread_unknown(const PaintValue *values, uint32_t count, PaintValue *result) {
    for (uint32_t i = 0; i < count; i++) {
        if (values[i].kind != VALUE_UNKNOWN) continue;
        *result = (PaintValue){.kind = VALUE_UNKNOWN};
        return true;
    }
    return false;
}

static bool evaluate_items(Evaluator *evaluator, PaintNodeList items, PaintValue *values) {
    for (const PaintNode *item = items.first; item; item = item->next)
        if (!evaluate(evaluator, item, values++)) return false;
    return true;
}

static bool names_are_distinct(Evaluator *evaluator, PaintNodeList names) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const PaintNode *name = names.first; name; name = name->next)
        if (!g_hash_table_add(seen, (char *)name->text))
            return diag_error(evaluator->diagnostics, name->span, "'%s' is given twice",
                              name->text);
    return evaluator_spend(evaluator, names.count, names.first ? names.first->span : NO_SPAN);
}

static bool collection(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    bool keyed = node->kind == NODE_DICTIONARY;
    PaintValue *items = ARENA_NEW(evaluator->arena, PaintValue, node->items.count);
    *value = (PaintValue){keyed ? VALUE_DICTIONARY : VALUE_LIST, node->items.count, .items = items};
    if ((keyed && !names_are_distinct(evaluator, node->items)) ||
        !evaluate_items(evaluator, node->items, items))
        return false;
    spread_unknown(items, node->items.count, value);
    return true;
}

static bool operate(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    // Negation multiplies by -1, which keeps the sign of a zero.
    bool negates = node->items.count == 1;
    PaintValue operands[2] = {[1] = {.kind = VALUE_INTEGER, .integer = -1}};
    return evaluate_items(evaluator, node->items, operands) &&
           (spread_unknown(operands, 2, value) ||
            arithmetic(evaluator, negates ? "*" : node->text, &operands[0], &operands[1],
                       node->span, value));
}

// Only the chosen value is evaluated.
static bool setif(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    if (node->items.count != 3)
        return diag_error(evaluator->diagnostics, node->span,
                          "setif takes a condition and two values");
    const PaintNode *condition = node->items.first;
    if (!evaluate(evaluator, condition, value)) return false;
    if (value->kind == VALUE_UNKNOWN) return true;
    return value_expect(evaluator, value, VALUE_INTEGER) &&
           evaluate(evaluator, value->integer ? condition->next : node->items.last, value);
}

static bool call_function(Evaluator *evaluator, const PaintNode *function, Call *call) {
    Diagnostics *diagnostics = evaluator->diagnostics;
    if (call->count != function->items.count) {
        diag_error(diagnostics, call->span, "%s takes %u argument%s, not %u", function->text,
                   function->items.count, function->items.count == 1 ? "" : "s", call->count);
        diag_note(diagnostics, function->span, "it is defined here");
        return false;
    }
    g_autoptr(GHashTable) locals = scope_new();
    const PaintValue *argument = call->arguments;
    for (const PaintNode *parameter = function->items.first; parameter; parameter = parameter->next)
        bind_name(locals, parameter->text, argument++);
    GHashTable *callers_locals = evaluator->locals;
    evaluator->locals = locals;
    if (!call->span.source->is_standard) evaluator->latest_user_call = call->span;
    bool done = run_statements(evaluator, function->body, &call->result);
    evaluator->locals = callers_locals;
    if (!done && evaluator->calls_noted++ < MOST_CALLS_NOTED)
        diag_note(diagnostics, call->span, "in this call of %s", function->text);
    return done;
}

static bool report_unknown_function(Evaluator *evaluator, const PaintNode *node) {
    diag_error(evaluator->diagnostics, node->span, "there is no function '%s'", node->text);
    Suggestion suggestion = {.wanted = node->text};
    offer_keys(&suggestion, evaluator->functions);
    builtin_offer_names(&suggestion);
    suggestion_offer(&suggestion, "setif");
    diag_suggest(evaluator->diagnostics, &suggestion);
    return false;
}

static bool call(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    const PaintNode *function = g_hash_table_lookup(evaluator->functions, node->text);
    if (!function && g_str_equal(node->text, "setif")) return setif(evaluator, node, value);
    const Builtin *builtin = function ? NULL : builtin_find(node->text);
    if (!function && !builtin) return report_unknown_function(evaluator, node);
    g_autofree PaintValue *arguments = g_new(PaintValue, node->items.count);
    Call made = {evaluator, node->span, node->items.count, .arguments = arguments};
    bool done = evaluate_items(evaluator, node->items, arguments) &&
                (function ? call_function(evaluator, function, &made)
                          : spread_unknown(arguments, made.count, &made.result) ||
                                builtin_call(builtin, &made));
    *value = made.result;
    return done;
}

// The right side is evaluated once for each name.
static bool let(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    for (const PaintNode *name = node->items.first; name; name = name->next) {
        if (!evaluate(evaluator, node->body, value)) return false;
        if (!evaluator->locals && !check_let_keeps_setting(evaluator, name, value)) return false;
        bind_name(evaluator->locals ?: evaluator->globals, name->text, value);
    }
    return true;
}

static bool parse(Evaluator *evaluator, Source *source, const PaintNode **statements) {
    if (!source || !paint_parse(arena_own(evaluator->arena, source, (GDestroyNotify)source_free),
                                evaluator->arena, statements, evaluator->diagnostics))
        return false;
    collect_used_names(evaluator->painting, *statements);
    return true;
}

static bool run_file(Evaluator *evaluator, const char *path, Span wanted_at, PaintValue *value) {
    g_autofree char *real_path = realpath(path, NULL);
    LayoutFile *file = g_hash_table_lookup(evaluator->files, real_path ?: path);
    if (!file) {
        file = ARENA_NEW(evaluator->arena, LayoutFile, 1);
        painting_add_input(evaluator->painting, path);
        Source *source = source_open(path, evaluator->painting->options->unsaved, wanted_at,
                                     evaluator->diagnostics);
        if (source) g_ptr_array_add(evaluator->painting->layout_files, source);
        if (!parse(evaluator, source, &file->statements)) return false;
        g_hash_table_insert(evaluator->files, arena_strdup(evaluator->arena, real_path ?: path),
                            file);
    }
    if (file->running)
        return diag_error(evaluator->diagnostics, wanted_at, "%s includes itself", path);
    file->running = true;
    bool done = run_statements(evaluator, file->statements, value);
    file->running = false;
    return done;
}

static bool include(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    enum { STEPS_TO_FIND_A_FILE = 100 };
    g_autofree char *path = find_include(evaluator->painting, node->text, node->span);
    return path && evaluator_spend(evaluator, STEPS_TO_FIND_A_FILE, node->span) &&
           run_file(evaluator, path, node->span, value);
}

static bool compute(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    switch (node->kind) {
    case NODE_INTEGER:
        *value = (PaintValue){VALUE_INTEGER, .is_mask = is_hexadecimal(node->span),
                              .integer = node->integer};
        return true;
    case NODE_REAL: *value = (PaintValue){VALUE_REAL, .real = node->real}; return true;
    case NODE_ROUTE: *value = (PaintValue){VALUE_ROUTE, .pattern = node->pattern}; return true;
    case NODE_STRING: *value = (PaintValue){VALUE_STRING, .text = node->text}; return true;
    case NODE_SYMBOL: *value = (PaintValue){VALUE_SYMBOL, .text = node->text}; return true;
    case NODE_GEO: *value = (PaintValue){VALUE_GEO, .text = node->text}; return true;
    case NODE_LINK: *value = (PaintValue){VALUE_LINK, .text = node->text}; return true;
    case NODE_NAME: return look_up(evaluator, node, value);
    case NODE_CALL: return call(evaluator, node, value);
    case NODE_OPERATOR: return operate(evaluator, node, value);
    case NODE_LIST:
    case NODE_DICTIONARY: return collection(evaluator, node, value);
    case NODE_PAIR: return evaluate(evaluator, node->body, value);
    case NODE_LET: return let(evaluator, node, value);
    case NODE_INCLUDE: return include(evaluator, node, value);
    case NODE_DEFINE:
        g_hash_table_insert(evaluator->functions, (char *)node->text, (PaintNode *)node);
        return names_are_distinct(evaluator, node->items);
    }
    g_assert_not_reached();
}

static bool evaluate(Evaluator *evaluator, const PaintNode *node, PaintValue *value) {
    *value = (PaintValue){.kind = VALUE_NOTHING};
    if (evaluator->depth == MAX_EVALUATION_DEPTH)
        return diag_error(evaluator->diagnostics, node->span,
                          "calls, includes and operators are nested past the limit of %d",
                          MAX_EVALUATION_DEPTH);
    evaluator->depth++;
    bool done = evaluator_spend(evaluator, 1, node->span) && compute(evaluator, node, value);
    evaluator->depth--;
    value->span = node->span;
    value->key = node->kind == NODE_PAIR ? node->text : NULL;
    const EvaluationObserver *observer = evaluator->painting->options->observer;
    if (done && observer && observer->evaluated)
        observer->evaluated(observer->context, node, value);
    return done;
}

// A setting's value is Paint source. An empty one, as from an unset make variable, defines nothing.
static bool apply_setting(Evaluator *evaluator, const char *setting) {
    KernelArgument given;
    if (!setting_split(evaluator->painting, setting, &given)) return false;
    g_autofree char *label = g_strdup_printf("<set %s>", given.key);
    Source *source =
        source_from_text(label, given.text, strlen(given.text), evaluator->diagnostics);
    const PaintNode *statements = NULL;
    PaintValue value;
    if (!parse(evaluator, source, &statements)) return false;
    g_ptr_array_add(evaluator->painting->setting_texts, source);
    if (!statements) return true;
    if (!setting_is_one_value(given.key, statements, evaluator->diagnostics) ||
        !evaluate(evaluator, statements, &value))
        return false;
    bind_name(evaluator->globals, given.key, &value);
    g_hash_table_add(evaluator->unread_settings, (char *)given.key);
    return true;
}

static bool take_root(Evaluator *evaluator, const char *path, const PaintValue *value) {
    if (value->kind == VALUE_REGION) {
        evaluator->painting->root = value->region;
        return true;
    }
    if (evaluator->painting->options->observer &&
        (value->kind == VALUE_UNKNOWN || value->kind == VALUE_NOTHING))
        return false;
    Span end = value->span.source ? value->span
                                  : (Span){.source = evaluator->painting->layout_files->pdata[0]};
    diag_error(evaluator->diagnostics, end, "the value of %s is %s, not a region", path,
               value_kind_name(value->kind));
    diag_hint(evaluator->diagnostics, "end the file with the region to build");
    return false;
}

bool evaluate_layout(Painting *painting, const char *path) {
    g_autoptr(GHashTable) globals = scope_new();
    Arena *arena = painting->arena;
    Evaluator evaluator = {.painting = painting,
                           .arena = arena,
                           .diagnostics = painting->diagnostics,
                           .globals = globals,
                           .unread_settings = arena_table(arena, g_str_hash, g_str_equal),
                           .functions = arena_table(arena, g_str_hash, g_str_equal),
                           .files = arena_table(arena, g_str_hash, g_str_equal),
                           .warned = arena_table(arena, NULL, NULL)};
    bind_name(globals, "CENTER", &(PaintValue){.kind = VALUE_PORT});
    for (const char *const *setting = painting->options->settings; setting && *setting; setting++)
        if (!apply_setting(&evaluator, *setting)) return false;
    PaintValue value;
    return run_file(&evaluator, path, NO_SPAN, &value) && take_root(&evaluator, path, &value);
}
