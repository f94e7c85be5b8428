#include "runtime/host/lsp/workspace.h"

#include "lib/base/files.h"
#include "lib/base/source.h"
#include "runtime/host/lsp/positions.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void document_free(void *data) {
    Document *document = data;
    background_cancel(&document->background);
    analysis_free(document->analysis);
    project_free(document->project);
    json_decref(document->published);
    json_decref(document->hints);
    json_decref(document->waiting);
    g_free(document->uri);
    g_free(document->path);
    g_free(document);
}

Workspace *workspace_new(void) {
    Workspace *workspace = g_new0(Workspace, 1);
    workspace->documents = g_ptr_array_new_with_free_func(document_free);
    workspace->texts =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)source_free);
    return workspace;
}

void workspace_free(Workspace *workspace) {
    g_ptr_array_unref(workspace->documents);
    g_hash_table_unref(workspace->texts);
    g_free(workspace);
}

// A document that is no file, such as one that was never saved, gets a path with nothing beside it.
static char *path_from_uri(const char *uri) {
    g_autofree char *file = g_filename_from_uri(uri, NULL, NULL);
    if (file) return canonical_path(file);
    g_autofree char *name = g_uri_escape_string(uri, NULL, true);
    return g_strconcat("/dev/null/unsaved-", name, NULL);
}

static Document *document_at(const Workspace *workspace, const char *path) {
    EACH (Document, document, workspace->documents)
        if (g_str_equal(document->path, path)) return document;
    return NULL;
}

Document *workspace_find(const Workspace *workspace, const char *uri) {
    g_autofree char *path = path_from_uri(uri);
    return document_at(workspace, path);
}

// Positions in the editor's text must hold in ours, so no character is dropped but a line's CR.
static void set_text(Workspace *workspace, Document *document, GString *text) {
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_prepend_c(g_string_erase(text, 0, strlen(BYTE_ORDER_MARK)), ' ');
    for (size_t i = 0; i < text->len; i++)
        if (!text->str[i]) text->str[i] = '\x1a'; // ASCII's substitute, which is as stray as a NUL
    g_autoptr(Diagnostics) unreported = diagnostics_new();
    Source *source = source_from_text(document->path, text->str, text->len, unreported);
    g_hash_table_replace(workspace->texts, source->path, source);
    document->is_stale = true;
    g_clear_pointer(&document->published, json_decref);
}

static void outdate(Document *document) {
    document->is_stale = true;
    g_clear_pointer(&document->analysis, analysis_free);
    g_clear_pointer(&document->project, project_free);
}

static void outdate_readers(Workspace *workspace, const Document *changed) {
    EACH (Document, document, workspace->documents)
        if (document != changed && document->analysis &&
            (g_hash_table_contains(document->analysis->sources, changed->path) ||
             g_hash_table_contains(document->project->inputs, changed->path)))
            outdate(document);
}

void workspace_forget(Workspace *workspace) {
    EACH (Document, document, workspace->documents) outdate(document);
}

Document *workspace_open(Workspace *workspace, const char *uri, const char *language_id) {
    Document *document = workspace_find(workspace, uri);
    if (document) return document;
    document = g_new0(Document, 1);
    *document = (Document){g_strdup(uri), path_from_uri(uri), .waiting = json_array()};
    g_autofree char *suffix =
        g_strconcat(".", g_str_equal(language_id, "tungsten") ? "w" : language_id, NULL);
    document->language = language_of(document->path) ?: language_of(suffix);
    g_ptr_array_add(workspace->documents, document);
    g_autoptr(GString) nothing = g_string_new(NULL);
    set_text(workspace, document, nothing);
    return document;
}

void workspace_close(Workspace *workspace, Document *document) {
    outdate_readers(workspace, document);
    g_hash_table_remove(workspace->texts, document->path);
    g_ptr_array_remove(workspace->documents, document);
}

void workspace_edit(Workspace *workspace, Document *document, const json_t *change) {
    const json_t *range = json_object_get(change, "range"),
                 *given = json_object_get(change, "text");
    if (!json_is_string(given)) return;
    const Source *old = g_hash_table_lookup(workspace->texts, document->path);
    uint32_t start = 0, end = old->size;
    if (json_is_object(range)) {
        start = offset_from_position(old, json_object_get(range, "start"));
        end = offset_from_position(old, json_object_get(range, "end"));
    }
    g_autoptr(GString) text = g_string_new_len(old->text, MIN(start, end));
    g_string_append_len(text, json_string_value(given), (gssize)json_string_length(given));
    g_string_append(text, old->text + MAX(start, end));
    set_text(workspace, document, text);
    outdate_readers(workspace, document);
}

bool document_needs_analysis(const Document *document) {
    return document->language && (document->is_stale || project_is_outdated(document->project));
}

void workspace_analyse(Workspace *workspace, Document *document) {
    g_clear_pointer(&document->analysis, analysis_free);
    if (document->project && project_is_outdated(document->project)) outdate(document);
    if (!document->project)
        document->project =
            project_find(document->path, document->language == LANGUAGE_PAINT, workspace->texts);
    document->analysis = analyse(document->project, document->language);
    document->is_stale = false;
}

json_t *workspace_locate(const Workspace *workspace, Span span) {
    const Document *document = document_at(workspace, span.source->path);
    g_autofree char *uri =
        document ? g_strdup(document->uri) : g_filename_to_uri(span.source->path, NULL, NULL);
    return json_pack("{ss so}", "uri", uri, "range", range_to_json(span));
}
