#include "runtime/host/lsp/analysis.h"

#include "lib/base/files.h"
#include "lib/base/source.h"

enum { LONGEST_EXCERPT = 200 };

Language language_of(const char *path) {
    return g_str_has_suffix(path, ".w")       ? LANGUAGE_TUNGSTEN
           : g_str_has_suffix(path, ".paint") ? LANGUAGE_PAINT
           : g_str_has_suffix(path, ".yeti")  ? LANGUAGE_YETI
                                              : LANGUAGE_NONE;
}

Analysis *analyse(const Project *project, Language language) {
    static void (*const front_ends[])(Analysis *) = {[LANGUAGE_TUNGSTEN] = analyse_tungsten,
                                                     [LANGUAGE_PAINT] = analyse_paint,
                                                     [LANGUAGE_YETI] = analyse_yeti};
    Arena *arena = arena_new();
    g_autoptr(Analysis) analysis = ARENA_NEW(arena, Analysis, 1);
    *analysis = (Analysis){.arena = arena,
                           .language = language,
                           .project = project,
                           .sources = arena_table(arena, g_str_hash, g_str_equal),
                           .aliases = arena_table(arena, NULL, NULL),
                           .definitions = arena_list(arena),
                           .problems = arena_list(arena),
                           .remarks = arena_list(arena),
                           .occurrences = arena_array(arena, sizeof(Occurrence))};
    analysis->source = analysis_source(analysis, project->path);
    if (!analysis->source) return NULL;
    if (analysis->source->size <= MAX_SOURCE_BYTES) {
        front_ends[language](analysis);
    } else {
        Diagnostics *diagnostics = analysis_diagnostics(analysis);
        diag_error(diagnostics, NO_SPAN, "this file is larger than the limit of %d bytes",
                   MAX_SOURCE_BYTES);
        analysis->problems = analysis_problems(analysis, diagnostics);
    }
    return g_steal_pointer(&analysis);
}

void analysis_free(Analysis *analysis) {
    if (analysis) arena_free(analysis->arena);
}

Diagnostics *analysis_diagnostics(Analysis *analysis) {
    return arena_own(analysis->arena, diagnostics_new(), (GDestroyNotify)diagnostics_free);
}

const Source *analysis_source(Analysis *analysis, const char *path) {
    char *whole = arena_own(analysis->arena, canonical_path(path), g_free);
    void *source = NULL;
    if (g_hash_table_lookup_extended(analysis->sources, whole, NULL, &source)) return source;
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    source = source_open(whole, analysis->project->globals->unsaved, NO_SPAN, unreported);
    g_hash_table_insert(analysis->sources, whole, source);
    return arena_own(analysis->arena, source, (GDestroyNotify)source_free);
}

Span analysis_span(Analysis *analysis, Span span) {
    void *own = NULL;
    if (span.source && !g_hash_table_lookup_extended(analysis->aliases, span.source, NULL, &own)) {
        own = (Source *)analysis_source(analysis, span.source->path);
        // The file may have been written between the two readings.
        if (own && ((Source *)own)->size != span.source->size) own = NULL;
        g_hash_table_insert(analysis->aliases, (Source *)span.source, own);
    }
    return own ? (Span){own, span.start, span.end} : NO_SPAN;
}

// Names

void analysis_refer(Analysis *analysis, Span span, const Definition *definition,
                    const char *facts) {
    Occurrence occurrence = {analysis_span(analysis, span), definition, facts};
    if (definition && occurrence.span.source) g_array_append_val(analysis->occurrences, occurrence);
}

Definition *analysis_define(Analysis *analysis, Definition model) {
    model.span = analysis_span(analysis, model.span);
    model.extent = analysis_span(analysis, model.extent);
    model.scope = analysis_span(analysis, model.scope);
    Definition *definition = arena_copy(analysis->arena, &model, sizeof model);
    g_ptr_array_add(analysis->definitions, definition);
    analysis_refer(analysis, model.span, definition, NULL);
    return definition;
}

Definition *analysis_define_builtin(Analysis *analysis, DefinitionKind kind, const char *name,
                                    const char *signature, const char *facts) {
    return analysis_define(analysis, (Definition){kind, name, signature, facts, .is_global = true});
}

Definition *analysis_define_file(Analysis *analysis, const char *name, const char *path) {
    const Source *source = analysis_source(analysis, path);
    return source ? analysis_define(analysis, (Definition){DEFINES_FILE, name, source->path,
                                                           .file = source->path})
                  : NULL;
}

const char *analysis_trace_setting(Analysis *analysis, const Definition *definition) {
    const Project *project = analysis->project;
    const Setting *setting = setting_named(project->settings, definition->name);
    if (!setting || !setting->value || !setting->span.source) return NULL;
    Span key = span_of_name(setting->span, setting->name);
    if (g_str_has_prefix(key.source->text + key.start, setting->name))
        analysis_refer(analysis, key, definition, NULL);
    g_autofree char *file = g_filename_display_basename(project->layout ?: key.source->path);
    int row = project->globals->row + 1;
    return project->layout && project->globals->row_count
               ? arena_printf(analysis->arena, "from %s, with row %d of test.rc", file, row)
               : arena_printf(analysis->arena, "from %s", file);
}

// Problems

GPtrArray *analysis_problems(Analysis *analysis, const Diagnostics *diagnostics) {
    GPtrArray *problems = arena_list(analysis->arena), *notes = NULL;
    for (guint i = 0; i < diagnostics->parts->len; i++) {
        const MessagePart *part = &g_array_index(diagnostics->parts, MessagePart, i);
        const Source *source = part->path ? analysis_source(analysis, part->path) : NULL;
        Problem *problem = ARENA_NEW(analysis->arena, Problem, 1);
        *problem =
            (Problem){part->severity, .wording = arena_strdup(analysis->arena, part->wording)};
        if (source)
            problem->span =
                (Span){source, MIN(part->start, source->size), MIN(part->end, source->size)};
        if (part->severity <= SEVERITY_WARNING) {
            notes = problem->notes = arena_list(analysis->arena);
            g_ptr_array_add(problems, problem);
        } else if (notes) {
            g_ptr_array_add(notes, problem);
        }
    }
    return problems;
}

bool problem_is_among(const Problem *problem, const GPtrArray *problems) {
    EACH (Problem, other, problems)
        if (span_equal(other->span, problem->span) && g_str_equal(other->wording, problem->wording))
            return true;
    return false;
}

// Words

const char *span_excerpt(Arena *arena, Span span) {
    g_autoptr(GString) out = g_string_new(NULL);
    const char *at = span.source->text + span.start, *end = span.source->text + span.end;
    for (; at < end && out->len < LONGEST_EXCERPT; at = g_utf8_next_char(at)) {
        if (!g_ascii_isspace(*at))
            g_string_append_unichar(out, g_utf8_get_char(at));
        else if (at + 1 < end && !g_ascii_isspace(at[1]))
            g_string_append_c(out, ' ');
    }
    return arena_printf(arena, "%s%s", out->str, at < end ? "…" : "");
}

const char *size_text(Arena *arena, uint32_t words) {
    return arena_printf(arena, "%u word%s (%u bytes)", words, words == 1 ? "" : "s", 2 * words);
}
