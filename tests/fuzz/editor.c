// Any text, taken as each of the languages, is analysed, and every question about it is answered
// with ranges that lie in it.
#include "runtime/host/lsp/answers.h"
#include "runtime/host/lsp/positions.h"
#include "tests/fuzz/scratch.h"

static bool is_before(const json_t *first, const json_t *second, const Source *source) {
    return offset_from_position(source, first) <= offset_from_position(source, second);
}

// Some editors refuse a whole outline in which a range does not hold its name.
static void check_outline(const json_t *symbols, const Source *source) {
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const json_t *symbol = json_array_get(symbols, i);
        const json_t *whole = json_object_get(symbol, "range"),
                     *name = json_object_get(symbol, "selectionRange");
        g_assert(
            is_before(json_object_get(whole, "start"), json_object_get(name, "start"), source));
        g_assert(is_before(json_object_get(name, "end"), json_object_get(whole, "end"), source));
        check_outline(json_object_get(symbol, "children"), source);
    }
}

static void ask_about(const Workspace *workspace, const Analysis *analysis) {
    enum { PLACES = 4 };
    json_t *(*const answers[])(const Request *) = {answer_definition, answer_references,
                                                   answer_hover, answer_completion};
    const Source *source = analysis->source;
    for (guint i = 0; i < analysis->occurrences->len; i++) {
        Span span = g_array_index(analysis->occurrences, Occurrence, i).span;
        g_assert(span.start <= span.end && span.end <= span.source->size);
    }
    Request question = {workspace, .analysis = analysis};
    for (uint32_t place = 1; place <= PLACES; place++) {
        json_t *position = position_to_json(source, source->size * place / PLACES);
        question.offset = offset_from_position(source, position);
        json_decref(position);
        for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
            json_t *answer = answers[i](&question);
            g_assert(answer);
            json_decref(answer);
        }
    }
    json_t *outline = answer_outline(&question);
    check_outline(outline, source);
    json_decref(outline);
    json_decref(diagnostics_to_json(workspace, analysis));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const languages[] = {"tungsten", "paint", "yeti"};
    if (may_leave_folder(data, size)) return -1;
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    json_t *change = json_pack("{ss}", "text", text);
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        g_autoptr(Workspace) workspace = workspace_new();
        workspace->takes_markdown = workspace->takes_nested_outline = true;
        Document *document = workspace_open(workspace, "untitled:1", languages[i]);
        workspace_edit(workspace, document, change);
        workspace_analyse(workspace, document);
        ask_about(workspace, document->analysis);
    }
    json_decref(change);
    return 0;
}
