// Takes a Tungsten kernel through the front end, with or without values for its params.
#include "compiler/tungsten/compile.h"
#include "compiler/tungsten/front/check/check.h"
#include "compiler/tungsten/front/front.h"
#include "compiler/tungsten/front/parse/parse.h"
#include "compiler/tungsten/front/resolve.h"
#include "runtime/host/lsp/tungsten_names.h"

typedef struct Compilation {
    Analysis *analysis;
    const Source *root;
    CompileOptions options;
    GArray *settings;
    GPtrArray *open_params; // the declarators of those that nothing gives a value
    KernelSurvey survey;
} Compilation;

static CompileOptions options_with(const Compilation *compilation, const GArray *settings) {
    CompileOptions options = compilation->options;
    options.settings = (const Setting *)settings->data;
    options.setting_count = (int)settings->len;
    return options;
}

// For a kernel that no layout is known to bind: a socket gets any color, and a param stays open.
static void choose_settings(Compilation *compilation, const Node *list) {
    Analysis *analysis = compilation->analysis;
    const Project *project = analysis->project;
    for (const Node *node = list; node; node = node->next) {
        for (int i = 0; i < NODE_CHILDREN; i++) choose_settings(compilation, node->children[i]);
        if (node->kind != NODE_DECLARATION) continue;
        bool is_socket = node->declares == DECLARED_SOCKET;
        if (!is_socket && node->declares != DECLARED_PARAM) continue;
        EACH_NODE (each, node->declarators) {
            const Setting *given = setting_named(project->settings, each->name->text);
            Setting setting = given && (project->layout || !is_socket)
                                  ? *given
                                  : (Setting){.name = each->name->text};
            if (is_socket && !setting.value)
                setting.value = color_setting(analysis->arena, compilation->settings->len);
            if (setting.value)
                g_array_append_val(compilation->settings, setting);
            else if (!each->initialiser)
                g_ptr_array_add(compilation->open_params, each);
        }
    }
}

// Open params

static bool is_about_open_param(const Compilation *compilation, const Problem *problem) {
    EACH (Node, param, compilation->open_params)
        if (span_equal(analysis_span(compilation->analysis, param->span), problem->span))
            return true;
    return false;
}

// A problem at a declared name is about the whole declaration.
static bool mentions_unknown_constant(const Compilation *compilation, Span span) {
    EACH (Definition, definition, compilation->analysis->definitions)
        if (span_equal(definition->span, span) && definition->extent.source)
            span = definition->extent;
    const GArray *occurrences = compilation->analysis->occurrences;
    for (guint i = 0; i < occurrences->len; i++) {
        const Occurrence *occurrence = &g_array_index(occurrences, Occurrence, i);
        if (span_holds(span, occurrence->span.source, occurrence->span.start) &&
            g_hash_table_contains(compilation->survey.unknown, occurrence->definition))
            return true;
    }
    return false;
}

// With the values first, first + step, ... for the open params.
static GPtrArray *problems_with(const Compilation *compilation, int first, int step) {
    Analysis *analysis = compilation->analysis;
    GArray *settings = arena_array(analysis->arena, sizeof(Setting));
    g_array_append_vals(settings, compilation->settings->data, compilation->settings->len);
    EACH (Node, param, compilation->open_params) {
        Setting setting = {param->name->text, arena_printf(analysis->arena, "%d", first), NO_SPAN};
        g_array_append_val(settings, setting);
        first += step;
    }
    CompileOptions options = options_with(compilation, settings);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    program_free(program_from_source(compilation->root, &options, diagnostics));
    return analysis_problems(analysis, diagnostics);
}

// The checker says nothing of what depends on an open param, such as any use of `sp v[N]`. So we
// try two unlike sets of values, and believe an error that comes out the same under both.
static void add_errors_for_any_values(const Compilation *compilation) {
    GPtrArray *problems = compilation->analysis->problems,
              *first = problems_with(compilation, 1, 0), *second = NULL;
    EACH (Problem, problem, first) {
        if (problem->severity != SEVERITY_ERROR || problem_is_among(problem, problems) ||
            mentions_unknown_constant(compilation, problem->span))
            continue;
        if (!second) second = problems_with(compilation, 64, 1);
        if (problem_is_among(problem, second)) g_ptr_array_add(problems, problem);
    }
}

// Past the first `resolved` problems, one at an open param can only say that it has no value.
static void excuse_open_params(const Compilation *compilation, guint resolved) {
    GPtrArray *problems = compilation->analysis->problems;
    guint count = problems->len;
    for (guint i = count; i-- > resolved;)
        if (is_about_open_param(compilation, problems->pdata[i]))
            g_ptr_array_remove_index(problems, i);
    if (problems->len < count) add_errors_for_any_values(compilation);
}

// The back end

// A remark is `FILE:LINE: TEXT`. Those on other lines than a loop's are about calls and threads.
static void take_remarks(const Compilation *compilation, const char *listing) {
    Analysis *analysis = compilation->analysis;
    g_autofree char *path = g_utf8_make_valid(analysis->source->path, -1);
    g_auto(GStrv) remarks = listing_remarks(listing);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    size_t length = strlen(path);
    for (char **remark = remarks; *remark; remark++) {
        if (strncmp(*remark, path, length) != 0 || (*remark)[length] != ':') continue;
        char *text = NULL;
        uint32_t line = g_ascii_strtoull(*remark + length + 1, &text, 10);
        if (!g_hash_table_contains(compilation->survey.loop_lines, GUINT_TO_POINTER(line)) ||
            !g_hash_table_add(seen, *remark))
            continue;
        Remark kept = {line, arena_strdup(analysis->arena, text + strlen(": "))};
        g_ptr_array_add(analysis->remarks, arena_copy(analysis->arena, &kept, sizeof kept));
    }
}

static void finish(Analysis *analysis) {
    const Compilation *compilation = analysis->unfinished;
    CompileOptions options = options_with(compilation, compilation->settings);
    options.remarks = true;
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GString) listing = compile_tungsten(compilation->root, &options, diagnostics);
    analysis->problems = analysis_problems(analysis, diagnostics);
    if (listing) take_remarks(compilation, listing->str);
}

static Node *parse(const Compilation *compilation, const Source *source, Diagnostics *diagnostics) {
    Arena *arena = compilation->analysis->arena;
    if (!source) return NULL;
    return parse_kernel(arena, source, &compilation->options, diagnostics)
               ?: parse_kernel_recovering(arena, source, &compilation->options);
}

void analyse_tungsten(Analysis *analysis) {
    Arena *arena = analysis->arena;
    const Project *project = analysis->project;
    Compilation *compilation = ARENA_NEW(arena, Compilation, 1);
    *compilation =
        (Compilation){analysis, analysis_source(analysis, project->root) ?: analysis->source,
                      import_options(project), project->settings, .open_params = arena_list(arena)};
    if (project->overlay)
        compilation->options.overlay = analysis_source(analysis, project->overlay);

    Diagnostics *diagnostics = analysis_diagnostics(analysis);
    Node *kernel = parse(compilation, compilation->root, diagnostics);
    Node *overlay = parse(compilation, compilation->options.overlay, diagnostics);
    // A salvaged tree is checked only for its types: what it lacks would be taken for mistakes.
    bool is_whole = !diagnostics->errors;
    Diagnostics *later = is_whole ? diagnostics : analysis_diagnostics(analysis);
    resolve_names(arena, kernel, later);
    if (overlay) resolve_names(arena, overlay, later);
    guint resolved = diagnostics->messages->len;
    if (!project->is_complete) {
        compilation->settings = arena_array(arena, sizeof(Setting));
        choose_settings(compilation, kernel);
        choose_settings(compilation, overlay);
    }
    CompileOptions options = options_with(compilation, compilation->settings);
    check_program(arena, kernel, overlay, &options, later);

    compilation->survey = index_kernel(analysis, kernel, overlay);
    analysis->problems = analysis_problems(analysis, diagnostics);
    excuse_open_params(compilation, resolved);
    analysis->unfinished = compilation;
    if (!diagnostics->errors) analysis->finish = finish;
}
