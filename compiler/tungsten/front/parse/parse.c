// Drives the scanner and the grammar over a kernel, and over each module that it imports.
#include "compiler/tungsten/front/parse/parser.h"

#include "compiler/tungsten/front/parse/grammar.tab.h"
#include "lib/base/files.h"
#include "lib/base/source.h"

enum { LONGEST_ATTRIBUTE = 200 };

void abandon_too_deep(Parser *parser, Span span) {
    if (parser->abandoned) return;
    parser->abandoned = true;
    diag_error(parser->kernel->diagnostics, span, "this is nested deeper than the limit of %d",
               MAX_NESTING);
    diag_hint(parser->kernel->diagnostics,
              "brackets, statements and chained operators all count; split it up");
}

Node *node_new(Parser *parser, NodeKind kind, Span span, Node *first, Node *second, Node *third) {
    Node *node = ARENA_NEW(parser->kernel->arena, Node, 1);
    *node = (Node){.kind = kind, .span = span, .children = {first, second, third}};
    unsigned deepest = 0;
    for (int i = 0; i < NODE_CHILDREN; i++)
        EACH_NODE (child, node->children[i]) deepest = MAX(deepest, child->depth);
    if (deepest >= MAX_NESTING) abandon_too_deep(parser, span);
    node->depth = MIN(deepest + 1, MAX_NESTING);
    return node;
}

Name *dotted_name(Parser *parser, Name *first, Name *second, Span span) {
    if (strlen(first->text) > LONGEST_ATTRIBUTE) {
        abandon_too_deep(parser, span);
        return first;
    }
    g_autofree char *text = g_strconcat(first->text, ".", second->text, NULL);
    return intern(parser->kernel, text);
}

// `#pragma family option value` is `[[family.option(value)]]`.
Node *pragma_attribute(Parser *parser, Node *words, Span span) {
    Name *name = words->name;
    Node *word = words->next;
    for (; word && word->next; word = word->next)
        name = dotted_name(parser, name, word->name, span);
    bool is_value =
        word && (word->kind == NODE_NUMBER || words->next != word ||
                 strcmp(word->name->text, "on") == 0 || strcmp(word->name->text, "off") == 0);
    Node *attribute = node_new(parser, NODE_ATTRIBUTE, span, is_value ? word : NULL, NULL, NULL);
    attribute->name = word && !is_value ? dotted_name(parser, name, word->name, span) : name;
    return attribute;
}

static Node *parse_file(Kernel *kernel, const Source *source) {
    g_autoptr(GArray) tokens =
        g_array_sized_new(false, false, sizeof(Token), MIN(source->size / 2, MAX_TOKENS) + 1);
    Parser parser = {.kernel = kernel, .source = source, .tokens = tokens, .opener = NO_TOKEN};
    int errors = kernel->diagnostics->errors;
    scan_source(&parser);
    // A character that was dropped would only cause more messages.
    if (kernel->diagnostics->errors == errors || kernel->recovers) tungsten_parse(&parser);
    return parser.items.first;
}

static void add_own_folders(const Parser *parser, GPtrArray *folders) {
    g_ptr_array_add(folders, g_path_get_dirname(parser->kernel->source->path));
    for (const char *const *path = parser->kernel->options->library_paths; path && *path; path++)
        g_ptr_array_add(folders, g_strdup(*path));
    if (parser->source != parser->kernel->source)
        g_ptr_array_add(folders, g_path_get_dirname(parser->source->path));
}

// A standard module imports only its like, whatever the kernel's own modules are called.
static GPtrArray *module_folders(const Parser *parser) {
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    if (!parser->source->is_standard) add_own_folders(parser, folders);
    g_ptr_array_add(folders, data_path("modules"));
    g_ptr_array_add(folders, NULL);
    return folders;
}

static char *find_module(const Parser *parser, const char *module, Span span) {
    g_autofree char *file = g_strconcat(module, ".w", NULL);
    g_autoptr(GPtrArray) folders = module_folders(parser);
    for (char **folder = (char **)folders->pdata; *folder; folder++) {
        g_autofree char *path =
            strcmp(*folder, ".") == 0 ? g_strdup(file) : g_build_filename(*folder, file, NULL);
        // A kernel called math.w can still import the standard `math`.
        if (strcmp(path, parser->kernel->source->path) == 0) continue;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) return g_steal_pointer(&path);
    }
    g_autofree char *searched = g_strjoinv(", ", (char **)folders->pdata);
    diag_error(parser->kernel->diagnostics, span, "cannot find the module %s", file);
    g_autofree char *own = g_path_get_basename(parser->kernel->source->path);
    diag_hint(parser->kernel->diagnostics, "looked in %s%s", searched,
              strcmp(own, file) == 0 ? "; the kernel itself cannot be imported" : "");
    return NULL;
}

static Node *parse_module(Parser *parser, Name *module, Span span) {
    Kernel *kernel = parser->kernel;
    if (kernel->import_depth == MAX_IMPORT_DEPTH) {
        diag_error(kernel->diagnostics, span, "imports are nested deeper than the limit of %d",
                   MAX_IMPORT_DEPTH);
        return NULL;
    }
    g_autofree char *path = find_module(parser, module->text, span);
    if (!path) return NULL;
    if (is_standard_path(path) && !g_hash_table_add(kernel->standard_imported, module)) return NULL;
    if (kernel->options->imports) g_ptr_array_add(kernel->options->imports, g_strdup(path));
    Source *source = source_open(path, kernel->options->unsaved, span, kernel->diagnostics);
    if (!source) return NULL;
    arena_own(kernel->arena, source, (GDestroyNotify)source_free);
    kernel->import_depth++;
    Node *items = parse_file(kernel, source);
    kernel->import_depth--;
    return items;
}

Node *parse_import(Parser *parser, Name *module, Span span) {
    bool is_repeat =
        !parser->source->is_standard && !g_hash_table_add(parser->kernel->imported, module);
    Node *items = is_repeat ? NULL : parse_module(parser, module, span);
    Node *import = node_new(parser, NODE_IMPORT, span, items, NULL, NULL);
    import->name = module;
    return import;
}

static Node *parse_all(Arena *arena, const Source *source, const CompileOptions *options,
                       Diagnostics *diagnostics, bool recovers) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) imported = g_hash_table_new(NULL, NULL);
    Kernel kernel = {.arena = arena,
                     .source = source,
                     .options = options,
                     .diagnostics = diagnostics,
                     .names = names,
                     .imported = imported,
                     .standard_imported = arena_table(arena, NULL, NULL),
                     .recovers = recovers};
    add_keywords(&kernel);
    Node *block = ARENA_NEW(arena, Node, 1);
    *block = (Node){
        .kind = NODE_BLOCK, .span = {.source = source}, .items = parse_file(&kernel, source)};
    return block;
}

Node *parse_kernel(Arena *arena, const Source *source, const CompileOptions *options,
                   Diagnostics *diagnostics) {
    int errors = diagnostics->errors;
    Node *block = parse_all(arena, source, options, diagnostics, false);
    return diagnostics->errors == errors ? block : NULL;
}

Node *parse_kernel_recovering(Arena *arena, const Source *source, const CompileOptions *options) {
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    return parse_all(arena, source, options, unreported, true);
}
