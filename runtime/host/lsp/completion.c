// What may be written at the cursor. The statement there is unfinished, and so is in no tree: what
// kind of name is wanted is read from the text before it.
#include "lib/base/files.h"
#include "runtime/host/lsp/answers.h"
#include "runtime/host/lsp/positions.h"

enum { MOST_SELECTORS = 64 }; // in `a.b[i].c`

static bool is_in_name(gunichar character) {
    if (character < 0x80) return g_ascii_isalnum(character) || character == '_';
    return !g_utf8_strchr("←∀∈∑∞", -1, character);
}

static const char *name_start(const char *text, const char *at) {
    while (at > text && is_in_name(g_utf8_get_char(g_utf8_prev_char(at))))
        at = g_utf8_prev_char(at);
    return at;
}

static const char *before_spaces(const char *text, const char *at) {
    while (at > text && g_ascii_isspace(at[-1])) at--;
    return at;
}

static const char *before_subscripts(const char *text, const char *at) {
    for (int open = 0; at > text && (open || at[-1] == ']'); at--)
        open += (at[-1] == ']') - (at[-1] == '[');
    return at;
}

// By name. A later definition hides an earlier one, and one in this file hides another file's.
static GHashTable *visible_names(const Request *request) {
    const Source *here = request->analysis->source;
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Definition, definition, request->analysis->definitions)
        if (definition->is_global && definition->scope.source != here)
            g_hash_table_insert(names, (char *)definition->name, definition);
    EACH (Definition, definition, request->analysis->definitions)
        if (span_holds(definition->scope, here, request->offset))
            g_hash_table_insert(names, (char *)definition->name, definition);
    return names;
}

// Of what stands before the dot; or NULL.
static const GPtrArray *members_before(GHashTable *names, const char *text, const char *dot,
                                       int selectors) {
    const char *end = before_subscripts(text, before_spaces(text, dot)),
               *start = name_start(text, end);
    g_autofree char *name = g_strndup(start, end - start);
    if (start == text || start[-1] != '.') {
        const Definition *root = g_hash_table_lookup(names, name);
        return root ? root->members : NULL;
    }
    const GPtrArray *outer =
        selectors < MOST_SELECTORS ? members_before(names, text, start - 1, selectors + 1) : NULL;
    if (!outer) return NULL;
    EACH (Definition, member, outer)
        if (g_str_equal(member->name, name)) return member->members;
    return NULL;
}

static void offer(json_t *items, const Definition *definition) {
    static const int kinds[] = {
#define X(kind, symbol, completion) completion,
        DEFINITION_KINDS(X)
#undef X
    };
    json_t *item =
        json_pack("{so si so}", "label", text_to_json(definition->name), "kind",
                  kinds[definition->kind], "detail", text_to_json(definition->signature));
    if (definition->facts)
        json_object_set_new(item, "documentation", text_to_json(definition->facts));
    json_array_append_new(items, item);
}

static void offer_files_in(json_t *items, const Project *project, const char *folder,
                           const char *suffix) {
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *paths = files_in(arena, folder, suffix);
    EACH (char, path, paths)
        if (!g_str_equal(path, project->path))
            offer(items, &(Definition){DEFINES_FILE, path_stem(arena, path), .signature = path});
}

static void offer_files(json_t *items, const Project *project, const char *suffix) {
    offer_files_in(items, project, project->folder, suffix);
    for (const char *const *folder = project->globals->library_paths; *folder; folder++)
        if (!g_str_equal(*folder, project->folder)) offer_files_in(items, project, *folder, suffix);
}

// Few keyboards have these, so each is found by a word.
static void offer_symbols(json_t *items) {
    static const char *const symbols[][2] = {{"forall", "∀"}, {"sum", "∑"}, {"infinity", "∞"}};
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        json_array_append_new(items,
                              json_pack("{ss++ ss ss}", "label", symbols[i][0], " ", symbols[i][1],
                                        "filterText", symbols[i][0], "insertText", symbols[i][1]));
}

static bool follows_import(const char *text, const char *at) {
    const char *end = before_spaces(text, at), *start = name_start(text, end);
    return end - start == strlen("import") && g_str_has_prefix(start, "import");
}

json_t *answer_completion(const Request *request) {
    const Analysis *analysis = request->analysis;
    const char *text = analysis->source->text, *start = name_start(text, text + request->offset);
    char before = start > text ? start[-1] : ' ';
    bool is_tungsten = analysis->language == LANGUAGE_TUNGSTEN;
    g_autoptr(GHashTable) names = visible_names(request);
    json_t *items = json_array();
    if (before == '.') {
        const GPtrArray *members = members_before(names, text, start - 1, 0);
        for (guint i = 0; members && i < members->len; i++) offer(items, members->pdata[i]);
    } else if (before == '\'') {
        if (analysis->language != LANGUAGE_PAINT) return items;
        offer_files(items, analysis->project, ".w");
        offer_files(items, analysis->project, ".yeti");
    } else if (is_tungsten && follows_import(text, start)) {
        g_autofree char *standard = data_path("modules");
        offer_files(items, analysis->project, ".w");
        offer_files_in(items, analysis->project, standard, ".w");
    } else {
        EACH (Definition, definition, analysis->definitions)
            if (g_hash_table_lookup(names, definition->name) == definition)
                offer(items, definition);
        if (is_tungsten) offer_symbols(items);
    }
    return items;
}
