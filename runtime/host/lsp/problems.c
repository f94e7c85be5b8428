// What the compiler has to say: problems as diagnostics, and remarks as inlay hints.
#include "runtime/host/lsp/answers.h"
#include "runtime/host/lsp/positions.h"

// Where to show a problem: in its own place, or at a note on it, or else where this file names the
// file that has it. NO_SPAN if it is another file's concern alone.
static Span anchor(const Analysis *analysis, const Problem *problem) {
    const Source *here = analysis->source, *there = problem->span.source;
    if (there == here) return problem->span;
    if (there && problem->severity != SEVERITY_ERROR) return NO_SPAN;
    EACH (Problem, note, problem->notes)
        if (note->span.source == here) return note->span;
    for (guint i = 0; there && i < analysis->occurrences->len; i++) {
        const Occurrence *use = &g_array_index(analysis->occurrences, Occurrence, i);
        if (use->span.source == here && g_strcmp0(use->definition->file, there->path) == 0)
            return use->span;
    }
    const Project *project = analysis->project;
    bool is_built =
        g_str_equal(project->root, here->path) || !g_strcmp0(project->overlay, here->path);
    return is_built ? whole_line(here, 1) : NO_SPAN;
}

static void add_related(const Workspace *workspace, json_t *related, const Problem *problem) {
    json_array_append_new(related, json_pack("{so so}", "location",
                                             workspace_locate(workspace, problem->span), "message",
                                             text_to_json(problem->wording)));
}

static json_t *problem_to_json(const Workspace *workspace, const Problem *problem, Span span) {
    enum { PROTOCOL_ERROR = 1, PROTOCOL_WARNING };
    g_autoptr(GString) message = g_string_new(NULL);
    json_t *related = json_array();
    if (problem->span.source && problem->span.source != span.source) {
        g_autofree char *file = g_filename_display_basename(problem->span.source->path);
        g_string_printf(message, "%s:%u: ", file, span_line(problem->span));
        add_related(workspace, related, problem);
    }
    g_string_append(message, problem->wording);
    EACH (Problem, note, problem->notes) {
        if (note->span.source)
            add_related(workspace, related, note);
        else
            g_string_append_printf(message, "\n%s", note->wording);
    }
    return json_pack("{so si ss so so}", "range", range_to_json(span), "severity",
                     problem->severity == SEVERITY_ERROR ? PROTOCOL_ERROR : PROTOCOL_WARNING,
                     "source", "tungsten", "message", text_to_json(message->str),
                     "relatedInformation", related);
}

json_t *diagnostics_to_json(const Workspace *workspace, const Analysis *analysis) {
    json_t *list = json_array();
    EACH (Problem, problem, analysis->problems) {
        Span span = anchor(analysis, problem);
        if (span.source) json_array_append_new(list, problem_to_json(workspace, problem, span));
    }
    return list;
}

static int compare_remarks(const void *first, const void *second) {
    return (int)(*(Remark *const *)first)->line - (int)(*(Remark *const *)second)->line;
}

json_t *hints_to_json(const Analysis *analysis) {
    const Source *source = analysis->source;
    json_t *list = json_array();
    g_ptr_array_sort(analysis->remarks, compare_remarks);
    EACH (Remark, remark, analysis->remarks) {
        json_t *position = position_to_json(source, whole_line(source, remark->line).end);
        json_t *text = text_to_json(remark->text);
        // Editors cut a long label short.
        json_array_append_new(list, json_pack("{so sO so sb}", "position", position, "label", text,
                                              "tooltip", text, "paddingLeft", true));
    }
    return list;
}

static double line_of(const json_t *holder, const char *key) {
    return json_number_value(json_object_get(json_object_get(holder, key), "line"));
}

json_t *hints_within(const json_t *hints, const json_t *range) {
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(hints); i++) {
        double line = line_of(json_array_get(hints, i), "position");
        if (!range || (line >= line_of(range, "start") && line <= line_of(range, "end")))
            json_array_append(list, json_array_get(hints, i));
    }
    return list;
}
